//! MPEG-2 video and MPEG-4 part 2. Comments name the fields that are skipped.

use frame::ColorTags;
use memchr::memmem;

use super::bits::Bits;
use super::headers::Headers;
use crate::FieldOrder;

pub fn read_mpeg2(packet: &[u8], headers: &mut Headers) -> Option<()> {
    const PICTURE: [u8; 4] = [0, 0, 1, 0];
    const EXTENSION: [u8; 4] = [0, 0, 1, 0xb5];
    const SEQUENCE: u32 = 1;
    const SEQUENCE_DISPLAY: u32 = 2;
    const PICTURE_CODING: u32 = 8;
    const TOP_FIELD: u32 = 1;
    const FRAME_PICTURE: u32 = 3;
    let left_chroma = ColorTags {
        chroma_location: Some(0),
        ..ColorTags::default()
    };
    if let Some(start) = memmem::find(packet, &PICTURE) {
        // Skip `temporal_reference` and read `picture_coding_type`.
        let kind = Bits::new(&packet[start + PICTURE.len()..]).read(10 + 3)? & 7;
        headers.is_key = (kind == 1).then_some(true);
        headers.is_bidirectional = kind == 3;
    }
    for start in memmem::find_iter(packet, &EXTENSION) {
        let mut bits = Bits::new(&packet[start + EXTENSION.len()..]);
        match bits.read(4)? {
            SEQUENCE => headers.color = Some(left_chroma.with_range(false)),
            // Skip `video_format` and test the `colour_description` flag.
            SEQUENCE_DISPLAY if bits.read(4)? & 1 == 1 => {
                headers.color = Some(ColorTags::from_codes(bits.bytes()?).or(headers.color?))
            }
            PICTURE_CODING => {
                bits.read(16 + 2)?; // Ranges of motion vectors, precision
                let structure = bits.read(2)?;
                let is_top_first = bits.flag()? || structure == TOP_FIELD;
                headers.may_be_field = structure != FRAME_PICTURE;
                headers.field_order = Some(if is_top_first {
                    FieldOrder::TopFirst
                } else {
                    FieldOrder::BottomFirst
                });
                break;
            }
            _ => {}
        }
    }
    Some(())
}

/// What earlier packets of an MPEG-4 stream say about later ones.
#[derive(Default)]
pub struct Mpeg4 {
    time_bits: u32,
    /// With packed B-frames, DivX and Xvid put two frames in one packet, and a later placeholder
    /// packet stands for the second.
    awaits_placeholder: bool,
}

impl Mpeg4 {
    pub fn read(&mut self, packet: &[u8], headers: &mut Headers) -> Option<()> {
        const VIDEO_OBJECT_PLANE: u32 = 0xb6;
        let mut frames = 0;
        for start in memmem::find_iter(packet, &[0, 0, 1]) {
            let bits = &mut Bits::new(&packet[start + 3..]);
            match bits.read(8)? {
                0x20..=0x2f => self.time_bits = read_time_bits(bits)?,
                VIDEO_OBJECT_PLANE => {
                    let kind = bits.read(2)?;
                    if frames == 0 {
                        headers.is_key = Some(kind == 0);
                        headers.is_bidirectional = kind == 2;
                    }
                    frames += u32::from(self.is_coded(bits).unwrap_or(false));
                }
                _ => {}
            }
        }
        let is_placeholder = frames == 0 && std::mem::take(&mut self.awaits_placeholder);
        headers.may_be_hidden = frames == 0 && !is_placeholder;
        headers.is_bidirectional |= is_placeholder;
        self.awaits_placeholder |= frames > 1;
        Some(())
    }

    fn is_coded(&self, bits: &mut Bits) -> Option<bool> {
        while bits.flag()? {} // Seconds
        bits.read(1 + self.time_bits + 1)?;
        bits.flag()
    }
}

/// Reads the bit width of `vop_time_increment` from a video object layer header.
fn read_time_bits(bits: &mut Bits) -> Option<u32> {
    const EXTENDED_ASPECT_RATIO: u32 = 15;
    bits.read(1 + 8)?; // Random access, object type
    bits.skip_optional(7)?; // Version, priority
    if bits.read(4)? == EXTENDED_ASPECT_RATIO {
        bits.read(16)?;
    }
    if bits.skip_optional(3)? {
        bits.skip_optional(79)?; // Buffer model
    }
    bits.read(2 + 1)?; // Shape, marker
    Some(bits.read(16)?.saturating_sub(1).max(1).ilog2() + 1)
}
