//! Removes cover art, and on request all comments, from the headers of FLAC and Vorbis audio.

use anyhow::{Context, Result};
use bytes::Bytes;

use super::{hidden_images, location};
use crate::fields::Fields;
use crate::file::Source;
use crate::lacing;

const COVER_ART: &str = "cover art or other data in the audio header";

/// `header` is four bytes, either `fLaC` or a box's version and flags, followed by metadata blocks.
pub fn sanitize_flac(header: &Bytes, source: &Source) -> Result<Bytes> {
    const IS_LAST: u8 = 0x80;
    const STREAM_INFO: u8 = 0;
    const PADDING: u8 = 1;
    const SEEK_TABLE: u8 = 3;
    const COMMENTS: u8 = 4;
    const CUE_SHEET: u8 = 5;
    const PICTURE: u8 = 6;
    let mut kept = header.part(0, 4)?.to_vec();
    let mut rest = header.after(4)?;
    let mut last_block = None;
    while let Some(kind) = rest.first().map(|first| first & !IS_LAST) {
        let body = rest.part(4, rest.number(1, 3)? as usize)?;
        rest = rest.after(4 + body.len())?;
        let body = match kind {
            STREAM_INFO | SEEK_TABLE | CUE_SHEET => body,
            COMMENTS => sanitize_comments(&body, source)?,
            // Padding can hold what an editor meant to delete.
            PADDING => continue,
            _ if kind != PICTURE && !hidden_images::may_contain_image(&body) => body,
            _ => {
                source.report_image(COVER_ART);
                continue;
            }
        };
        last_block = Some(kept.len());
        kept.extend((u32::from(kind) << 24 | body.len() as u32).to_be_bytes());
        kept.extend(body);
    }
    if let Some(start) = last_block {
        kept[start] |= IS_LAST;
    }
    Ok(kept.into())
}

/// `header` is the three Vorbis header packets in Xiph lacing.
pub fn sanitize_vorbis(header: &Bytes, source: &Source) -> Result<Bytes> {
    const SIGNATURE: usize = 7;
    const FRAMING_BIT: [u8; 1] = [1];
    let mut rest = header.get(1..).unwrap_or_default();
    let mut read_size = || lacing::read(&mut rest).context("The Vorbis header is truncated.");
    let identification_size = read_size()?;
    let comments_size = read_size()?;
    let packets = header.after(header.len() - rest.len())?;
    let identification = packets.part(0, identification_size)?;
    let old = packets.part(identification_size, comments_size)?;
    let comments = sanitize_comments(&old.after(SIGNATURE)?, source)?;
    let comments = [&old[..SIGNATURE], &comments, &FRAMING_BIT].concat();
    let mut new = vec![2];
    new.extend(lacing::encode(identification.len()).chain(lacing::encode(comments.len())));
    let setup = packets.after(identification_size + comments_size)?;
    new.extend([&identification[..], &comments, &setup].concat());
    Ok(new.into())
}

/// `list` is a Vorbis comment block: a vendor string, a count and the comments. Each string has a
/// length prefix.
fn sanitize_comments(list: &Bytes, source: &Source) -> Result<Bytes> {
    let text = |at: usize| list.part(at, (list.little_word(at)? as usize).saturating_add(4));
    let encoder = text(0)?;
    let mut position = encoder.len() + 4;
    let mut kept = Vec::new();
    for _ in 0..list.little_word(encoder.len())? {
        let comment = text(position)?;
        position += comment.len();
        let name = comment[4..].split(|&byte| byte == b'=').next();
        let name = name.unwrap_or_default().to_ascii_uppercase();
        let has_location = || location::is_tag(&name) || location::is_in(&comment);
        if source.strip_metadata || !location::may_keep(source, has_location) {
            continue;
        }
        if name.starts_with(b"METADATA_BLOCK_PICTURE") || name.starts_with(b"COVERART") {
            source.report_image(COVER_ART);
        } else if hidden_images::may_keep(&comment, COVER_ART, &*source.observer) {
            kept.push(comment);
        }
    }
    let count = (kept.len() as u32).to_le_bytes();
    Ok([&encoder[..], &count, &kept.concat()].concat().into())
}
