//! A JPEG file with new pixels, and its old chroma subsampling and metadata.

use anyhow::{Context, Result};
use bytes::Bytes;
use img_parts::jpeg::{Jpeg, JpegSegment, markers};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use memchr::memmem;

use super::{DAMAGED, Filtered, exif};
use crate::monitor::Monitor;
use crate::orientation::Orientation;
use crate::quality::{JPEG_LEVELS, Quality};
use crate::thumbnail;

const EXIF: &[u8] = b"Exif\0\0";
const LARGEST_SEGMENT: usize = 65533;

pub fn rewrite(
    file: &Bytes,
    filtered: impl Filtered,
    quality: Quality,
    monitor: &Monitor,
) -> Result<Bytes> {
    let old = Jpeg::from_bytes(file.clone()).context(DAMAGED)?;
    check_end(file, &old, monitor)?;
    let is_frame =
        |segment: &&JpegSegment| matches!(segment.marker(), markers::SOF0..=markers::SOF3);
    let frame = old
        .segments()
        .iter()
        .find(is_frame)
        .context("This kind of JPEG is not supported.")?;
    // Three bytes for each: its name, its sampling and its table.
    let components = frame
        .contents()
        .get(6..)
        .unwrap_or_default()
        .as_chunks::<3>()
        .0;
    let is_cmyk = components.len() == 4;
    if is_cmyk {
        monitor.warn("The picture is now RGB, with no colour profile: CMYK cannot be filtered.");
    }
    let (metadata, orientation) = sift(&old, !is_cmyk, monitor);

    let picture = filtered(orientation)?;
    let mut encoded = Vec::new();
    let mut encoder = Encoder::new(&mut encoded, quality.level(JPEG_LEVELS));
    encoder.set_sampling_factor(sampling(components).unwrap_or_else(|| {
        monitor.warn("The picture now has full chroma: its old subsampling cannot be written.");
        SamplingFactor::F_1_1
    }));
    encoder.set_chroma_subsampling_method(jpeg_encoder::ChromaSubsamplingMethod::Average);
    let color = if picture.color().has_color() {
        ColorType::Rgb
    } else {
        ColorType::Luma
    };
    encoder.encode(
        picture.as_bytes(),
        picture.width().try_into()?,
        picture.height().try_into()?,
        color,
    )?;

    let mut new = Jpeg::from_bytes(encoded.into())?;
    new.remove_segments_by_marker(markers::APP0);
    new.segments_mut().splice(0..0, metadata);
    Ok(new.encoder().bytes())
}

/// The decoder would fill what is missing with grey.
fn check_end(file: &[u8], jpeg: &Jpeg, monitor: &Monitor) -> Result<()> {
    let scans = jpeg
        .segments()
        .last()
        .map_or(0, JpegSegment::len_with_entropy);
    let scans = &file[file.len().saturating_sub(scans)..];
    let end = memmem::find(scans, &[markers::P, markers::EOI])
        .with_context(|| format!("{DAMAGED}: it has no end mark."))?;
    if (scans[end + 2..].iter()).any(|byte| !matches!(byte, 0 | 0xff)) {
        thumbnail::report("data after the end of the picture", monitor);
    }
    Ok(())
}

fn sampling(components: &[[u8; 3]]) -> Option<SamplingFactor> {
    let [[_, luma, _], [_, chroma, _], _] = components else {
        return Some(SamplingFactor::F_1_1);
    };
    let ratio = |shift: u8| (luma >> shift & 15).checked_div(chroma >> shift & 15);
    SamplingFactor::from_factors(ratio(4)?, ratio(0)?)
}

fn sift(jpeg: &Jpeg, keeps_profile: bool, monitor: &Monitor) -> (Vec<JpegSegment>, Orientation) {
    let (mut kept, mut orientation) = (Vec::new(), None);
    for segment in jpeg.segments() {
        let (marker, contents) = (segment.marker(), &segment.contents()[..]);
        let label = contents
            .iter()
            .take_while(|c| c.is_ascii_graphic())
            .take(40);
        let name = format!(
            "the metadata \"{}\"",
            String::from_iter(label.copied().map(char::from))
        );
        let contents = match marker {
            // Its last two fields are the size of a thumbnail.
            markers::APP0 if contents.starts_with(b"JFIF\0") => {
                if contents.len() > 14 {
                    thumbnail::report("the JFIF thumbnail", monitor);
                }
                contents.get(..12).map(|fields| [fields, &[0, 0]].concat())
            }
            markers::APP1 if contents.starts_with(EXIF) => {
                let (data, stated) = exif::sift(&contents[EXIF.len()..], monitor);
                orientation.get_or_insert(stated);
                data.map(|data| [EXIF, &data].concat())
            }
            markers::APP2 if contents.starts_with(b"ICC_PROFILE\0") => {
                keeps_profile.then(|| contents.into())
            }
            // It says how the old samples were coded.
            markers::APP14 => None,
            markers::APP1 | markers::APP13 | markers::COM
                if !contents.starts_with(b"http://ns.adobe.com/xmp/extension") =>
            {
                thumbnail::is_free_of(contents, &name, monitor).then(|| contents.into())
            }
            markers::APP0..=markers::APP15 | markers::COM => {
                thumbnail::report(&name, monitor);
                None
            }
            _ => None,
        };
        match contents {
            Some(contents) if contents.len() > LARGEST_SEGMENT => monitor.left_out(name),
            _ => kept.extend(
                contents.map(|contents| JpegSegment::new_with_contents(marker, contents.into())),
            ),
        }
    }
    (kept, orientation.unwrap_or_default())
}
