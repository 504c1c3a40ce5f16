//! Removes cover art, and on request all comments, from the headers of FLAC and Vorbis audio.

use anyhow::{Context, Result};
use bytes::Bytes;

use super::fields::Fields;
use crate::file::Source;
use crate::{hidden_images, lacing, location};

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
    let (mut kept, mut rest, mut last) = (header.part(0, 4)?.to_vec(), header.after(4)?, None);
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
                hidden_images::report_dropped(COVER_ART, &*source.observer);
                continue;
            }
        };
        last = Some(kept.len());
        kept.extend((u32::from(kind) << 24 | body.len() as u32).to_be_bytes());
        kept.extend(body);
    }
    last.into_iter().for_each(|at| kept[at] |= IS_LAST);
    Ok(kept.into())
}

/// `header` is the three Vorbis header packets in Xiph lacing.
pub fn sanitize_vorbis(header: &Bytes, source: &Source) -> Result<Bytes> {
    const SIGNATURE: usize = 7;
    const FRAMING_BIT: [u8; 1] = [1];
    let mut rest = header.get(1..).unwrap_or_default();
    let mut size = || lacing::read(&mut rest).context("The Vorbis header is truncated.");
    let sizes = [size()?, size()?];
    let position = header.len() - rest.len();
    let identification = header.part(position, sizes[0])?;
    let old = header.part(position + sizes[0], sizes[1])?;
    let comments = sanitize_comments(&old.after(SIGNATURE)?, source)?;
    let comments = [&old[..SIGNATURE], &comments, &FRAMING_BIT].concat();
    let mut new = vec![2];
    new.extend(lacing::encode(identification.len()).chain(lacing::encode(comments.len())));
    let setup = header.after(position + sizes[0] + sizes[1])?;
    Ok([&new[..], &identification, &comments, &setup]
        .concat()
        .into())
}

/// `list` is a Vorbis comment block: a vendor string, a count and the comments. Each string has a
/// length prefix.
fn sanitize_comments(list: &Bytes, source: &Source) -> Result<Bytes> {
    let word = |at: usize| list.array(at).map(u32::from_le_bytes);
    let text = |at: usize| list.part(at, (word(at)? as usize).saturating_add(4));
    let encoder = text(0)?;
    let (mut kept, mut position) = (Vec::new(), encoder.len() + 4);
    for _ in 0..word(encoder.len())? {
        let comment = text(position)?;
        position += comment.len();
        let is_cover_art = |name: &[u8]| {
            (comment.get(4..4 + name.len())).is_some_and(|start| start.eq_ignore_ascii_case(name))
        };
        let name = comment[4..]
            .split(|&byte| byte == b'=')
            .next()
            .unwrap_or_default();
        let has_location = || location::is_tag(name) || location::is_in(&comment);
        if source.strip_metadata || !location::may_keep(source, has_location) {
            continue;
        } else if is_cover_art(b"METADATA_BLOCK_PICTURE") || is_cover_art(b"COVERART") {
            hidden_images::report_dropped(COVER_ART, &*source.observer);
        } else if hidden_images::may_keep(&comment, COVER_ART, &*source.observer) {
            kept.push(comment);
        }
    }
    let count = (kept.len() as u32).to_le_bytes();
    Ok([&encoder[..], &count, &kept.concat()].concat().into())
}
