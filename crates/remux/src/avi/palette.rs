//! The colours of video with one byte for each pixel, which AVI stores apart from the frames.

use anyhow::{Result, ensure};
use bytes::Bytes;

use crate::StoredCodec;
use crate::fields::Fields;

/// The current colours of a stream.
pub struct Palette {
    /// Each as 0x00RRGGBB.
    colors: [u32; 256],
    is_uncompressed: bool,
}

impl Palette {
    /// `None` if the format has no palette.
    pub fn of(format: &StoredCodec) -> Option<Self> {
        if format.bits_per_pixel > 8 {
            return None;
        }
        // A file that states no colours is grey.
        let mut colors = std::array::from_fn(|index| index as u32 * 0x01_0101);
        for (color, &[blue, green, red, _]) in colors.iter_mut().zip(format.config.as_chunks().0) {
            *color = u32::from_be_bytes([0, red, green, blue]);
        }
        Some(Self {
            colors,
            is_uncompressed: format.fourcc == [0; 4] && format.bits_per_pixel == 8,
        })
    }

    /// Applies a chunk that has the first index, a count in which 0 means all, flags, and the colours.
    pub fn change(&mut self, chunk: &Bytes) -> Result<()> {
        let old = self.colors;
        let [first, count] = chunk.array(0)?;
        let entries = chunk.part(4, 4 * (usize::from(count.wrapping_sub(1)) + 1))?;
        let colors = self.colors[first.into()..].iter_mut();
        for (color, &[red, green, blue, _]) in colors.zip(entries.as_chunks().0) {
            *color = u32::from_be_bytes([0, red, green, blue]);
        }
        ensure!(
            self.is_uncompressed || self.colors == old,
            "The video changes its palette midway, which GStreamer's decoders cannot follow."
        );
        Ok(())
    }

    /// Appends the colours to an uncompressed frame, as GStreamer stores them. A decoder does that itself.
    pub fn complete(&self, frame: Bytes) -> Bytes {
        if !self.is_uncompressed {
            return frame;
        }
        let colors = self.colors.map(u32::to_ne_bytes);
        [&frame[..], colors.as_flattened()].concat().into()
    }
}
