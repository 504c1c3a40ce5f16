//! Removes attachments and tags that may contain an image, or that describe the old frames.
//! On request, also removes where, when, with what and by whom the file was recorded.

use anyhow::Result;

use super::ebml::Element;
use super::id;
use crate::file::Source;
use crate::{hidden_images, location, xiph};

const FONT_SIGNATURES: [&[u8]; 7] = [
    b"\0\x01\0\0",
    b"OTTO",
    b"true",
    b"ttcf",
    b"wOFF",
    b"wOF2",
    b"%!PS-AdobeFont",
];
const STATISTICS: [&str; 4] = ["BPS", "NUMBER_OF_BYTES", "ENCODER", "_STATISTICS_"];

/// `videos` are the UIDs of the video tracks. Returns `None` if nothing is left, since an empty
/// element is invalid.
pub fn sanitize(header: Element, videos: &[u64], source: &Source) -> Result<Option<Element>> {
    let sanitized = match header.id {
        id::TAGS if source.strip_metadata => return Ok(None),
        id::INFO if source.strip_metadata => header.rewrite(|field| {
            Ok(match field.id {
                id::TIMESTAMP_SCALE | id::DURATION => Some(field),
                // These two are mandatory.
                id::MUXING_APP | id::WRITING_APP => Some(Element::new(field.id, "rustpostfx")),
                _ => None,
            })
        })?,
        id::ATTACHMENTS => header.filtered(|file| {
            let name = file.text(id::FILE_NAME)?;
            let media_type = file.text(id::FILE_MEDIA_TYPE)?;
            let data = file.child(id::FILE_DATA)?.body;
            Ok(may_keep_attachment(&name, &media_type, &data, source))
        })?,
        id::TAGS => header.rewrite(|tag| sanitize_tag(&tag, videos, source))?,
        id::TRACKS => header,
        _ if hidden_images::contains_image(&header.body) => without_images(&header, source)?,
        _ => header,
    };
    Ok((!sanitized.body.is_empty()).then_some(sanitized))
}

/// Removes the children that contain an image.
pub fn without_images(parent: &Element, source: &Source) -> Result<Element> {
    parent.filtered(|child| {
        let has_image = hidden_images::contains_image(&child.body);
        if has_image {
            source.report_image(format!("the element {:#x}", child.id));
        }
        Ok(!has_image)
    })
}

/// Removes cover art from the CodecPrivate of a track that is copied.
pub fn sanitize_copied(entry: &Element, source: &Source) -> Result<Element> {
    let sanitize = match &*entry.text(id::CODEC_ID)? {
        "A_FLAC" => xiph::sanitize_flac,
        "A_VORBIS" => xiph::sanitize_vorbis,
        _ => return Ok(entry.clone()),
    };
    entry.rewrite(|mut child| {
        if child.id == id::CODEC_PRIVATE {
            child.body = sanitize(&child.body, source).unwrap_or(child.body);
        }
        Ok(Some(child))
    })
}

/// Whether an attached file may stay in the output. If not, reports the loss.
pub fn may_keep_attachment(name: &str, media_type: &str, data: &[u8], source: &Source) -> bool {
    let name = format!("the attachment {name:?}");
    if media_type.starts_with("image/") {
        source.report_image(name);
        return false;
    }
    let is_font = FONT_SIGNATURES.iter().any(|start| data.starts_with(start));
    is_font
        || !source.strip_metadata
            && hidden_images::may_keep(data, name, &*source.observer)
            && location::may_keep(source, || location::is_in(data))
}

fn sanitize_tag(tag: &Element, videos: &[u64], source: &Source) -> Result<Option<Element>> {
    let target = tag.number(&[id::TARGETS, id::TAG_TRACK_UID])?;
    let is_about_video = target.is_some_and(|target| videos.contains(&target));
    let tag = tag.filtered(|entry| {
        if entry.id != id::SIMPLE_TAG {
            return Ok(true);
        }
        let name = entry.text(id::TAG_NAME)?;
        let is_outdated = is_about_video && STATISTICS.iter().any(|start| name.starts_with(start));
        Ok(!is_outdated
            && hidden_images::may_keep(&entry.body, format!("the tag {name:?}"), &*source.observer)
            && location::may_keep(source, || has_location(entry, 0)))
    })?;
    Ok(tag.find(&[id::SIMPLE_TAG])?.map(|_| tag))
}

/// Whether a simple tag, or one that is nested in it, holds a place.
fn has_location(entry: &Element, depth: usize) -> bool {
    const MAX_DEPTH: usize = 8;
    let is_place = |child: &Element| match child.id {
        id::TAG_NAME => location::is_tag(&child.body),
        id::SIMPLE_TAG => depth >= MAX_DEPTH || has_location(child, depth + 1),
        _ => location::is_in(&child.body),
    };
    entry.children().unwrap_or_default().iter().any(is_place)
}
