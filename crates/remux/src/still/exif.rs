//! Rewrites Exif data without its thumbnails, and on request with only what a viewer needs.

use std::io::Cursor;

use anyhow::{Result, ensure};
use bytes::Bytes;
use exif::experimental::Writer;
use exif::{Context, Exif, Field, In, Reader, Tag, Value};
use frame::{Orientation, Size};

use super::pixels::report;
use crate::file::Source;
use crate::{StillLoss, hidden_images, location};

/// The prefix of the Exif data in a JPEG APP1 segment. Some writers copy it to other formats.
pub const SIGNATURE: &[u8] = b"Exif\0\0";

/// The fields that say how an image is displayed.
const DISPLAY_TAGS: [Tag; 9] = [
    Tag::Orientation,
    Tag::XResolution,
    Tag::YResolution,
    Tag::ResolutionUnit,
    Tag::ColorSpace,
    Tag::Gamma,
    Tag::WhitePoint,
    Tag::PrimaryChromaticities,
    Tag::InteroperabilityIndex,
];

/// Reads the fields that are intact.
fn parse(data: &[u8], source: &Source) -> Option<Exif> {
    let data = data.strip_prefix(SIGNATURE).unwrap_or(data);
    let read = Reader::new().continue_on_error(true).read_raw(data.into());
    let report_damage = |_| report(StillLoss::DamagedExifFields, source);
    read.or_else(|error| error.distill_partial_result(report_damage))
        .ok()
}

fn number(exif: &Exif, tag: Tag) -> Option<u32> {
    exif.get_field(tag, In::PRIMARY)?.value.get_uint(0)
}

pub fn orientation(data: Option<&Bytes>) -> Orientation {
    let exif = data.and_then(|data| parse(data, &Source::new("")));
    let value = exif.and_then(|exif| number(&exif, Tag::Orientation));
    Orientation::from_exif(value.unwrap_or(1))
}

/// Warns of what a TIFF file has beside its first image. Refuses a raw photo, in which that image
/// is only a preview.
pub fn inspect_tiff(file: &[u8], source: &Source) -> Result<()> {
    const DNG_VERSION: Tag = Tag(Context::Tiff, 0xc612);
    let Some(exif) = parse(file, &Source::new("")) else {
        return Ok(());
    };
    ensure!(
        number(&exif, DNG_VERSION).is_none(),
        "It is a raw photo, which cannot be read."
    );
    if exif.fields().any(|field| field.ifd_num != In::PRIMARY) {
        report(StillLoss::TiffPages, source);
    }
    let is_descriptive =
        |field: &Field| matches!(field.value, Value::Ascii(_)) && field.tag != Tag::Software;
    if !source.strip_metadata && exif.fields().any(is_descriptive) {
        report(StillLoss::TiffTags, source);
    }
    Ok(())
}

/// Returns the Exif data without anything that may contain an image. `upright_size` is that of
/// pixels which have been turned, so that a viewer must not turn them again.
pub fn sanitize(data: &[u8], upright_size: Option<Size>, source: &Source) -> Option<Vec<u8>> {
    let Some(exif) = parse(data, source) else {
        report(StillLoss::DamagedExif, source);
        return None;
    };
    let mut fields: Vec<Field> = exif
        .fields()
        .filter(|field| !source.strip_metadata || DISPLAY_TAGS.contains(&field.tag))
        .filter(|field| may_keep(field, source))
        .filter(|field| location::may_keep(source, || has_location(field)))
        .cloned()
        .collect();
    let mut writer = Writer::new();
    for field in &mut fields {
        match (field.tag, upright_size) {
            (Tag::Orientation, Some(_)) => field.value = Value::Short(vec![1]),
            (Tag::PixelXDimension | Tag::ImageWidth, Some([width, _])) => {
                field.value = Value::Long(vec![width])
            }
            (Tag::PixelYDimension | Tag::ImageLength, Some([_, height])) => {
                field.value = Value::Long(vec![height])
            }
            _ => {}
        }
        writer.push_field(field);
    }
    let mut kept = Cursor::new(Vec::new());
    // The writer fails if no field is left.
    writer.write(&mut kept, exif.little_endian()).ok()?;
    Some(kept.into_inner())
}

fn has_location(field: &Field) -> bool {
    // XMP, IPTC and Photoshop's resources, which TIFF and some cameras keep in a field.
    const OTHER_METADATA: [u16; 3] = [0x02bc, 0x83bb, 0x8649];
    match &field.value {
        _ if field.tag.context() == Context::Gps => true,
        _ if OTHER_METADATA.contains(&field.tag.number()) => true,
        Value::Byte(data) | Value::Undefined(data, _) => location::is_in(data),
        Value::Ascii(lines) => location::is_in(&lines.concat()),
        _ => false,
    }
}

fn may_keep(field: &Field, source: &Source) -> bool {
    let observer = &*source.observer;
    let name = format!("the Exif field {}", field.tag);
    match &field.value {
        _ if field.ifd_num != In::PRIMARY => {
            hidden_images::report_dropped("the Exif thumbnail", observer)
        }
        // A maker note has offsets into the old file, often to a preview image.
        _ if field.tag == Tag::MakerNote => hidden_images::report_dropped(name, observer),
        Value::Unknown(..) => report(StillLoss::ExifField(field.tag.to_string()), source),
        // Windows keeps titles, comments and authors in UTF-16.
        Value::Byte(data) if (0x9c9b..=0x9c9f).contains(&field.tag.number()) => {
            if !hidden_images::contains_image(data) {
                return true;
            }
            hidden_images::report_dropped(name, observer);
        }
        Value::Byte(data) | Value::Undefined(data, _) => {
            return hidden_images::may_keep(data, name, observer);
        }
        Value::Ascii(lines) => return hidden_images::may_keep(&lines.concat(), name, observer),
        _ => return true,
    }
    false
}
