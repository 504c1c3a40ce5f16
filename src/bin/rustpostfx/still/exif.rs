//! Exif data, written anew so that no thumbnail stays in it.

use std::io::Cursor;

use exif::experimental::Writer;
use exif::{Field, In, Reader, Tag, Value};

use crate::monitor::Monitor;
use crate::thumbnail;
use crate::view::Orientation;

/// What stands before the data in a JPEG file.
pub const SIGNATURE: &[u8] = b"Exif\0\0";

/// What may be kept of `data`, and the orientation that it states.
pub fn sift(data: &[u8], monitor: &Monitor) -> (Option<Vec<u8>>, Orientation) {
    let read = (Reader::new().continue_on_error(true).read_raw(data.into()))
        .or_else(|error| error.distill_partial_result(|_| monitor.left_out("damaged Exif fields")));
    let Ok(exif) = read else {
        monitor.left_out("the Exif data, which is damaged");
        return (None, Orientation::default());
    };
    let mut writer = Writer::new();
    exif.fields()
        .filter(|field| is_harmless(field, monitor))
        .for_each(|field| writer.push_field(field));
    let mut kept = Cursor::new(Vec::new());
    // It refuses to write no fields at all.
    let kept = writer
        .write(&mut kept, exif.little_endian())
        .is_ok()
        .then(|| kept.into_inner());
    let orientation =
        (exif.get_field(Tag::Orientation, In::PRIMARY)).and_then(|field| field.value.get_uint(0));
    (kept, Orientation::from_exif(orientation.unwrap_or(1)))
}

fn is_harmless(field: &Field, monitor: &Monitor) -> bool {
    let name = format!("the Exif field {}", field.tag);
    match &field.value {
        _ if field.ifd_num != In::PRIMARY => thumbnail::report("the Exif thumbnail", monitor),
        // It points into the old file, often at a preview.
        _ if field.tag == Tag::MakerNote => thumbnail::report(name, monitor),
        Value::Unknown(..) => monitor.left_out(name),
        // Windows keeps titles, comments and authors in UTF-16.
        Value::Byte(data) if (0x9c9b..=0x9c9f).contains(&field.tag.number()) => {
            if !thumbnail::is_in(data) {
                return true;
            }
            thumbnail::report(name, monitor);
        }
        Value::Byte(data) | Value::Undefined(data, _) => {
            return thumbnail::is_free_of(data, name, monitor);
        }
        Value::Ascii(lines) => return thumbnail::is_free_of(&lines.concat(), name, monitor),
        _ => return true,
    }
    false
}
