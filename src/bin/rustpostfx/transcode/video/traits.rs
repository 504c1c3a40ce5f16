//! Compares pixel formats by what they can hold.

use gst_video::{VideoFormat, VideoFormatInfo};

/// The properties of a pixel format that do not depend on its memory layout.
#[derive(Clone, Copy, PartialEq)]
pub struct FormatTraits {
    pub depth: u32,
    /// The log2 of the chroma subsampling on each axis. `None` for grey.
    pub subsampling: Option<[u32; 2]>,
    pub has_alpha: bool,
    pub is_rgb: bool,
}

impl FormatTraits {
    pub fn of(format: VideoFormat) -> Self {
        let info = VideoFormatInfo::from_format(format);
        Self {
            depth: info.depth()[0],
            subsampling: (!info.is_gray()).then(|| [info.w_sub()[1], info.h_sub()[1]]),
            has_alpha: info.has_alpha() && !info.has_palette(),
            is_rgb: info.is_rgb(),
        }
    }

    pub fn is_gray(self) -> bool {
        self.subsampling.is_none()
    }

    /// Returns what a conversion to `other` loses, with the most serious loss first.
    pub fn loss(self, other: Self) -> [u32; 4] {
        let chroma = self
            .subsampling
            .zip(other.subsampling)
            .map_or(0, |([x, y], [other_x, other_y])| {
                other_x.saturating_sub(x) + other_y.saturating_sub(y)
            });
        let color = !self.is_gray() && other.is_gray();
        let alpha = self.has_alpha && !other.has_alpha;
        [
            color.into(),
            alpha.into(),
            self.depth.saturating_sub(other.depth),
            chroma,
        ]
    }
}
