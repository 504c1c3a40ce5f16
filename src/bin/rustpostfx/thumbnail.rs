//! Finds metadata that could give the unfiltered picture away.

use memchr::memmem;

use crate::monitor::Monitor;

/// JPEG and PNG, as they are and in the Base64 of XMP.
const SIGNATURES: [&[u8]; 4] = [b"\xff\xd8\xff", b"\x89PNG", b"/9j/", b"iVBORw0KGgo"];
/// Binary data or Base64 of this size has room for a picture in a maker's own format.
const ROOM_FOR_A_PICTURE: usize = 1024;
/// Text may come after a binary header.
const LONGEST_HEADER: usize = 64;

pub fn may_be_in(data: &[u8]) -> bool {
    let is_binary = || {
        let binary = (data.utf8_chunks()).map(|chunk| {
            let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
            let text = chunk.valid().trim_end_matches('\0');
            chunk.invalid().len() + text.bytes().filter(is_control).count()
        });
        binary.sum::<usize>() > LONGEST_HEADER
    };
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/\r\n".contains(byte);
    let mut words = data.split(|byte| !is_base64(byte));
    (SIGNATURES.iter()).any(|signature| memmem::find(data, signature).is_some())
        || (data.len() >= ROOM_FOR_A_PICTURE && is_binary())
        || words.any(|word| word.len() >= ROOM_FOR_A_PICTURE)
}

/// Whether `data` may be kept. If not, the user is told.
pub fn is_free_of(data: &[u8], name: impl std::fmt::Display, monitor: &Monitor) -> bool {
    let is_suspect = may_be_in(data);
    if is_suspect {
        report(name, monitor);
    }
    !is_suspect
}

pub fn report(name: impl std::fmt::Display, monitor: &Monitor) {
    monitor.left_out(format!("{name}, which may show the unfiltered picture"));
}
