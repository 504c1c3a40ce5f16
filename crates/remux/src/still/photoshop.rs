//! Photoshop's image resources, which hold IPTC's authors and captions beside thumbnails.

use std::ops::RangeInclusive;

use crate::file::Source;
use crate::{Observer, hidden_images, location};

const RESOURCE: &[u8] = b"8BIM";
const IPTC: u16 = 0x404;
const THUMBNAILS: [u16; 2] = [0x409, 0x40c];
/// Copies of the Exif and XMP data, which may hold a place.
const OTHER_METADATA: RangeInclusive<u16> = 0x422..=0x424;
/// The fields of IPTC's second record for a location's code and name, city, district, state and country.
const IPTC_PLACES: [u8; 7] = [26, 27, 90, 92, 95, 100, 101];
const IPTC_MARKER: u8 = 0x1c;

/// Removes images, and on request places, from a list of resources, or from bare IPTC data.
pub fn sanitize(mut rest: &[u8], source: &Source) -> Vec<u8> {
    let observer = &*source.observer;
    if rest.first() == Some(&IPTC_MARKER) {
        return sanitize_iptc(rest, source);
    }
    let mut kept = Vec::new();
    while let Some((header, id, data)) = take_resource(&mut rest) {
        let name = format!("the Photoshop resource {id}");
        let data = match id {
            IPTC => sanitize_iptc(data, source),
            _ if THUMBNAILS.contains(&id) => {
                hidden_images::report_dropped("the Photoshop thumbnail", observer);
                continue;
            }
            _ if !location::may_keep(source, || OTHER_METADATA.contains(&id)) => continue,
            _ if hidden_images::may_keep(data, name, observer) => data.into(),
            _ => continue,
        };
        let size = (data.len() as u32).to_be_bytes();
        kept.extend([header, &size, &data, &[0][..data.len() % 2]].concat());
    }
    report_rest(rest, "Photoshop", observer);
    kept
}

/// Returns a resource's header up to the size field, its ID and its data. The name and the data are
/// padded to even sizes.
fn take_resource<'a>(rest: &mut &'a [u8]) -> Option<(&'a [u8], u16, &'a [u8])> {
    let &[high, low, name_length] = rest.strip_prefix(RESOURCE)?.first_chunk()?;
    let (header, after) =
        rest.split_at_checked(6 + (1 + usize::from(name_length)).next_multiple_of(2))?;
    let (size, after) = after.split_first_chunk()?;
    let (data, after) = after.split_at_checked(u32::from_be_bytes(*size) as usize)?;
    *rest = after.get(data.len() % 2..).unwrap_or_default();
    Some((header, u16::from_be_bytes([high, low]), data))
}

fn sanitize_iptc(mut rest: &[u8], source: &Source) -> Vec<u8> {
    const HEADER: usize = 5;
    let observer = &*source.observer;
    let mut kept = Vec::new();
    // A size with its highest bit set begins data of over 32 KiB, which no text field may have.
    while let &[IPTC_MARKER, record, number, high @ ..0x80, low, ..] = rest
        && let Some(field) = rest.split_off(..HEADER + usize::from(u16::from_be_bytes([high, low])))
    {
        let name = format!("the IPTC field {record}:{number}");
        let is_place = || record == 2 && IPTC_PLACES.contains(&number) || location::is_in(field);
        if hidden_images::may_keep(&field[HEADER..], name, observer)
            && location::may_keep(source, is_place)
        {
            kept.extend(field);
        }
    }
    report_rest(rest, "IPTC", observer);
    kept
}

fn report_rest(rest: &[u8], kind: &str, observer: &dyn Observer) {
    if rest.iter().any(|&byte| byte != 0) {
        hidden_images::report_dropped(format!("unreadable {kind} data"), observer);
    }
}
