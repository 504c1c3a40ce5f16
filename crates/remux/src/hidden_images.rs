//! Finds embedded images, such as thumbnails, that could reveal the unfiltered content.

use std::fmt::Display;

use bytes::Bytes;
use memchr::memmem;

use crate::Observer;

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
    let is_binary = || {
        let binary = (data.utf8_chunks()).map(|chunk| {
            let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
            let text = chunk.valid().trim_end_matches('\0');
            chunk.invalid().len() + text.bytes().filter(is_control).count()
        });
        binary.sum::<usize>() > MAX_BINARY_HEADER
    };
    // XML breaks its lines with "&#xA;".
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/\r\n&#;".contains(byte);
    let mut words = data.split(|byte| !is_base64(byte));
    (SIGNATURES.iter()).any(|signature| memmem::find(data, signature).is_some())
        || (data.len() >= MIN_IMAGE_SIZE && is_binary())
        || words.any(|word| word.len() >= MIN_IMAGE_SIZE)
}

/// The test for audio and other coded data. It needs more than a short signature, which would occur
/// there by chance.
pub fn contains_image<'a>(data: &'a [u8]) -> bool {
    const MAX_SEGMENTS_BEFORE_FRAME: usize = 32;
    // Quiet 16-bit audio is full of bytes that look like JPEG markers, but no frame header follows
    // them.
    let is_jpeg = |start: usize| {
        let next = |rest: &&'a [u8]| match **rest {
            [0xff, 0xc4..=0xfe, high, low, ..] => {
                rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..)
            }
            _ => None,
        };
        let segments = std::iter::successors(Some(&data[start + 2..]), next);
        matches!(
            segments.take(MAX_SEGMENTS_BEFORE_FRAME).last(),
            Some(
                [0xff, 0xc0..=0xc2, 0, 11, 8, _, _, _, _, 1, ..]
                    | [0xff, 0xc0..=0xc2, 0, 17, 8, _, _, _, _, 3, ..]
            )
        )
    };
    let long_signatures: [&[u8]; 3] = [b"\x89PNG\r\n\x1a\n", b"/9j/4AAQ", b"iVBORw0KGgo"];
    memmem::find_iter(data, JPEG).any(is_jpeg)
        || (long_signatures.iter()).any(|signature| memmem::find(data, signature).is_some())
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
        let start = if may_contain_image(value) {
            value.len() - 1
        } else {
            0
        };
        kept.extend(&value[start..]);
    }
    may_keep(&kept, &name, observer).then(|| {
        report_dropped(format!("a part of {name}"), observer);
        kept.into()
    })
}

pub fn report_dropped(name: impl Display, observer: &dyn Observer) {
    observer.report(crate::Loss::HiddenImage(name.to_string()));
}
