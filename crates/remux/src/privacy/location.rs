//! Finds the place of a recording in metadata, subtitles and data tracks, and leaves it out.

use std::sync::LazyLock;

use bytes::Bytes;
use memchr::memmem;
use regex::bytes::Regex;

use crate::Loss;
use crate::file::Source;

/// How tags, XMP, track logs and the telemetry of cameras and drones write a position.
const POSITION: &str = r#"(?xi-u)
      \blat(itude)? "? \s* [:=] \s* "? [-+NS\x20]* \d | gpslatitude | <latitude | <coordinates | gps \x20? \(
    # The header of a table.
    | \blat(itude)? ["\x20,;\t]{1,4} (lon|lng|long|longitude)\b
    # Two numbers in degrees, which are not both fractions of one.
    | (^|[^\d.]) 0*[1-9]\d{0,2}\.\d{4,} [-+,;/NSEW\x20\t\xc2\xb0]{1,8} \d{1,3}\.\d{4}
    | (^|[^\d.]) 0+\.\d{4,} [-+,;/NSEW\x20\t\xc2\xb0]{1,8} 0*[1-9]\d{0,2}\.\d{4}
    # Degrees and minutes.
    | \d \xc2\xb0 \x20? [\d.]{1,9} ('|\xe2\x80\xb2)
    # QuickTime and 3GPP.
    | \xa9xyz | loci\x00 | location\.iso6709
    # NMEA sentences.
    | g[pn](rmc|gga|gll),
    # GoPro and dashcams.
    | gps[059]
"#;

/// Parts of the names of tags and XMP properties that hold a place, in lower case. DJI writes "longtitude".
const NAME_PARTS: [&str; 7] = [
    "location",
    "gps",
    "latitude",
    "longitude",
    "longtitude",
    "altitude",
    "country",
];
/// Whole names, without a prefix such as `photoshop:`.
const NAMES: &[&str] = &[
    "city",
    "coordinates",
    "coverage",
    "geo",
    "geotag",
    "place",
    "provincestate",
    "state",
    "xyz",
];

/// Whether the data holds a position in a known notation.
pub fn is_in(data: &[u8]) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(POSITION).expect("the pattern is valid"));
    PATTERN.is_match(data)
}

/// Whether a tag with this name holds a place.
pub fn is_tag(name: &[u8]) -> bool {
    let name = String::from_utf8_lossy(name).to_lowercase();
    let last_part = name.rsplit([':', '.', '/']).next().unwrap_or_default();
    // FFmpeg appends a tag's language, as in "city-eng".
    let own_name = last_part.split('-').next().unwrap_or_default();
    NAME_PARTS.iter().any(|part| last_part.contains(part))
        || NAMES.contains(&own_name)
        || name.contains(".location")
        // It also names a nested tag after its parents, as in "location/name".
        || !name.contains(':') && name.split('/').rev().skip(1).take(8).any(|parent| is_tag(parent.as_bytes()))
}

/// Whether something may stay in the output. `has_location` is called only if that matters.
pub fn may_keep(source: &Source, has_location: impl FnOnce() -> bool) -> bool {
    let is_dropped = (source.strip_location || source.strip_metadata) && has_location();
    if is_dropped && !source.strip_metadata {
        source.report(Loss::Location);
    }
    !is_dropped
}

/// Returns the part of the metadata that may stay. XMP keeps its length and its other properties,
/// and other data is kept or dropped whole.
pub fn strip(data: Bytes, source: &Source) -> Option<Bytes> {
    if !source.strip_location {
        return Some(data);
    }
    let mut kept = data.to_vec();
    if let Some(start) = memmem::find(&data, b"<rdf:RDF") {
        blank_xmp_places(&mut kept[start..], source);
    }
    may_keep(source, || is_in(&kept)).then(|| kept.into())
}

/// Overwrites with spaces each element and attribute whose name is that of a place.
fn blank_xmp_places(xmp: &mut [u8], source: &Source) {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b":_-.".contains(byte);
    let mut start = 1;
    while start < xmp.len() {
        let length = xmp[start..].iter().take_while(is_in_name).count();
        let (name, rest) = xmp[start..].split_at(length);
        let is_element = xmp[start - 1] == b'<';
        let is_attribute = rest.trim_ascii_start().starts_with(b"=") && !name.starts_with(b"xmlns");
        let is_property = (is_element || is_attribute) && name.contains(&b':');
        if !is_property || may_keep(source, || is_tag(name)) {
            start += length + 1;
            continue;
        }
        let value_length = if is_element {
            element_end(name, rest)
        } else {
            attribute_end(rest)
        };
        // Damaged XMP loses all that follows.
        let end = start + length + value_length.unwrap_or(rest.len());
        xmp[start - usize::from(is_element)..end].fill(b' ');
        start = end;
    }
}

/// Where an element ends in the text that follows its name.
fn element_end(name: &[u8], rest: &[u8]) -> Option<usize> {
    let tag_end = memchr::memchr(b'>', rest)?;
    if rest[..tag_end].ends_with(b"/") {
        return Some(tag_end + 1);
    }
    let closing_tag = [b"</", name, b">"].concat();
    Some(memmem::find(rest, &closing_tag)? + closing_tag.len())
}

/// Where an attribute ends in the text that follows its name.
fn attribute_end(rest: &[u8]) -> Option<usize> {
    let opening = memchr::memchr2(b'"', b'\'', rest)?;
    let length = memchr::memchr(rest[opening], &rest[opening + 1..])?;
    Some(opening + length + 2)
}
