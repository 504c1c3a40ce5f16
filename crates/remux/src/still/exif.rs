//! Rewrites Exif data without its thumbnails, and on request with only what a viewer needs.

use std::io::Cursor;

use exif::experimental::Writer;
use exif::{Context, Field, In, Reader, Tag, Value};
use frame::Orientation;

use crate::file::Source;
use crate::{Observer, hidden_images, location};

/// The prefix of the Exif data in a JPEG APP1 segment.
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

/// Warns of what a TIFF file has beside its first image.
pub fn report_tiff_losses(file: &[u8], source: &Source) {
    let Ok(exif) = Reader::new().read_raw(file.into()) else {
        return;
    };
    if exif.fields().any(|field| field.ifd_num != In::PRIMARY) {
        (source.observer).still_dropped("all pages and thumbnails after the first image");
    }
    let is_descriptive =
        |field: &Field| matches!(field.value, Value::Ascii(_)) && field.tag != Tag::Software;
    if !source.strip_metadata && exif.fields().any(is_descriptive) {
        (source.observer).still_dropped("the TIFF tags, such as place, time, device and author");
    }
}

/// Returns the Exif data without anything that may contain an image, and its orientation.
pub fn sanitize(data: &[u8], source: &Source) -> (Option<Vec<u8>>, Orientation) {
    let observer = &*source.observer;
    let read = (Reader::new().continue_on_error(true).read_raw(data.into())).or_else(|error| {
        error.distill_partial_result(|_| observer.still_dropped("damaged Exif fields"))
    });
    let Ok(exif) = read else {
        observer.still_dropped("the Exif data, which is damaged");
        return (None, Orientation::default());
    };
    let mut writer = Writer::new();
    exif.fields()
        .filter(|field| !source.strip_metadata || DISPLAY_TAGS.contains(&field.tag))
        .filter(|field| may_keep(field, observer))
        .filter(|field| location::may_keep(source, || has_location(field)))
        .for_each(|field| writer.push_field(field));
    let mut kept = Cursor::new(Vec::new());
    // The writer fails if no field is left.
    let kept = writer
        .write(&mut kept, exif.little_endian())
        .is_ok()
        .then(|| kept.into_inner());
    let orientation =
        (exif.get_field(Tag::Orientation, In::PRIMARY)).and_then(|field| field.value.get_uint(0));
    (kept, Orientation::from_exif(orientation.unwrap_or(1)))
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

fn may_keep(field: &Field, observer: &dyn Observer) -> bool {
    let name = format!("the Exif field {}", field.tag);
    match &field.value {
        _ if field.ifd_num != In::PRIMARY => {
            hidden_images::report_dropped("the Exif thumbnail", observer)
        }
        // A maker note has offsets into the old file, often to a preview image.
        _ if field.tag == Tag::MakerNote => hidden_images::report_dropped(name, observer),
        Value::Unknown(..) => observer.still_dropped(name),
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
