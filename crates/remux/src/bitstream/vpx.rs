//! The uncompressed headers of VP8 and VP9 frames.

use frame::{ColorTags, RGB_MATRIX};

use super::bits::{BitWriter, Bits};
use super::headers::Headers;

/// The matrix that each of VP9's colour spaces stands for.
const MATRICES: [u8; 8] = [2, 5, 1, 6, 7, 9, 2, RGB_MATRIX];
const RGB: u32 = 7;

pub fn read_vp8(packet: &[u8], headers: &mut Headers) -> Option<()> {
    const IS_SHOWN: u8 = 0x10;
    headers.may_be_hidden = packet.first()? & IS_SHOWN == 0;
    Some(())
}

pub fn read_vp9(packet: &[u8], headers: &mut Headers) -> Option<()> {
    let mut bits = Bits::new(packet);
    let FrameKind { is_shown, is_key } = read_up_to_color(&mut bits)?;
    // A superframe begins with hidden frames, but ends with one that is shown.
    let is_superframe = packet.last()? & 0xe0 == 0xc0 && packet.last()? & 7 > 0;
    headers.may_be_hidden = !is_shown && !is_superframe;
    if is_key {
        let space = bits.read(3)?;
        let tags = ColorTags::from_matrix(MATRICES[space as usize]);
        headers.color = Some(tags.with_range(space == RGB || bits.flag()?));
    }
    Some(())
}

struct FrameKind {
    is_shown: bool,
    /// Only key frames have a colour space.
    is_key: bool,
}

fn read_up_to_color(bits: &mut Bits) -> Option<FrameKind> {
    bits.read(2)?; // Frame marker
    let profile = bits.read(1)? + 2 * bits.read(1)?;
    bits.read((profile == 3).into())?;
    let repeats_a_frame = bits.flag()?;
    let is_key = !repeats_a_frame && !bits.flag()?;
    let is_shown = repeats_a_frame || bits.flag()?;
    if is_key {
        bits.read(1 + 24 + u32::from(profile >= 2))?; // Resilience, sync code, bit depth
    }
    Some(FrameKind { is_shown, is_key })
}

pub fn write_vp9(packet: &[u8], color: ColorTags) -> Option<Vec<u8>> {
    let mut bits = Bits::new(packet);
    let is_key = read_up_to_color(&mut bits)?.is_key;
    let start = bits.position;
    // An RGB header has different fields, so the colour space cannot be changed to or from RGB.
    if !is_key || bits.read(3)? == RGB {
        return None;
    }
    let is_wanted = |&matrix: &u8| Some(matrix) == color.matrix;
    let space = MATRICES[..RGB as usize].iter().position(is_wanted);
    let end = (start + 4).next_multiple_of(8);
    let header = BitWriter::default()
        .copy(packet, 0..start)
        .write(space.unwrap_or(0) as u32, 3)
        .write(color.is_full(), 1)
        .copy(packet, start + 4..end)
        .finish();
    Some([&header, packet.get(end / 8..)?].concat())
}
