//! Finds embedded images, such as thumbnails, that could reveal the unfiltered content.

use std::fmt::Display;

use bytes::Bytes;
use memchr::memmem;

use crate::{Loss, Observer};

const JPEG: &[u8] = b"\xff\xd8\xff";
/// The signatures of JPEG and PNG, raw and in Base64, and of GIF and WebP.
const SIGNATURES: [&[u8]; 6] = [
    JPEG,
    b"\x89PNG",
    b"/9j/",
    b"iVBORw0KGgo",
    b"GIF89a",
    b"WEBPVP8",
];
/// Binary data or Base64 of this size could hold an image in a proprietary format.
const MIN_IMAGE_SIZE: usize = 1024;
/// Data still counts as text if it has at most this many binary bytes, as in a header.
const MAX_BINARY_HEADER: usize = 64;

/// The test for metadata, where anything that cannot be understood counts as an image.
pub fn may_contain_image(data: &[u8]) -> bool {
    // XML breaks its lines with "&#xA;".
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/\r\n&#;".contains(byte);
    let mut words = data.split(|byte| !is_base64(byte));
    contains_any(data, &SIGNATURES)
        || (data.len() >= MIN_IMAGE_SIZE && count_binary_bytes(data) > MAX_BINARY_HEADER)
        || words.any(|word| word.len() >= MIN_IMAGE_SIZE)
}

/// The test for audio and other coded data. It needs more than a short signature, which would occur
/// there by chance.
pub fn contains_image(data: &[u8]) -> bool {
    memmem::find_iter(data, JPEG).any(|start| has_jpeg_frame(&data[start + 2..]))
        || contains_any(data, &[b"\x89PNG\r\n\x1a\n", b"/9j/4AAQ", b"iVBORw0KGgo"])
}

fn contains_any(data: &[u8], signatures: &[&[u8]]) -> bool {
    let is_found = |signature: &&[u8]| memmem::find(data, signature).is_some();
    signatures.iter().any(is_found)
}

fn count_binary_bytes(data: &[u8]) -> usize {
    let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    let counts = data.utf8_chunks().map(|chunk| {
        let text = chunk.valid().trim_end_matches('\0');
        chunk.invalid().len() + text.bytes().filter(is_control).count()
    });
    counts.sum()
}

/// Whether JPEG segments lead to a frame header. Quiet 16-bit audio is full of bytes that look like
/// markers, but no frame header follows them.
fn has_jpeg_frame(mut segments: &[u8]) -> bool {
    const MAX_SEGMENTS: usize = 32;
    for _ in 0..MAX_SEGMENTS {
        match *segments {
            [0xff, 0xc0..=0xc2, 0, 11, 8, _, _, _, _, 1, ..]
            | [0xff, 0xc0..=0xc2, 0, 17, 8, _, _, _, _, 3, ..] => return true,
            [0xff, 0xc4..=0xfe, high, low, ..] => {
                let size = 2 + usize::from(u16::from_be_bytes([high, low]));
                segments = segments.get(size..).unwrap_or_default();
            }
            _ => break,
        }
    }
    false
}

/// Whether metadata may be kept. If not, warns that it is dropped.
pub fn may_keep(data: &[u8], name: impl Display, observer: &dyn Observer) -> bool {
    let is_suspect = may_contain_image(data);
    if is_suspect {
        report_dropped(name, observer);
    }
    !is_suspect
}

/// Returns the part of the metadata that may be kept. XMP loses only its suspect values, and other
/// data is kept or dropped whole.
pub fn strip_images(data: &Bytes, name: impl Display, observer: &dyn Observer) -> Option<Bytes> {
    let Some(start) = memmem::find(data, b"<rdf:RDF").filter(|_| may_contain_image(data)) else {
        return may_keep(data, name, observer).then(|| data.clone());
    };
    let mut kept = data[..start].to_vec();
    for value in data[start..].split_inclusive(|byte| b"<>\"'".contains(byte)) {
        if may_contain_image(value) {
            // The last byte is the delimiter.
            kept.extend(value.last());
        } else {
            kept.extend(value);
        }
    }
    may_keep(&kept, &name, observer).then(|| {
        report_dropped(format!("a part of {name}"), observer);
        kept.into()
    })
}

/// Reports that a part is dropped because it may show the unfiltered image.
pub fn report_dropped(name: impl Display, observer: &dyn Observer) {
    observer.report(Loss::HiddenImage(name.to_string()));
}
