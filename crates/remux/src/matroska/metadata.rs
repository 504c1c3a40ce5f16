//! Removes attachments and tags that may contain an image, or that describe the old frames.
//! On request, also removes where, when, with what and by whom the file was recorded.

use anyhow::Result;

use super::ebml::Element;
use super::id;
use crate::file::Source;
use crate::{Observer, hidden_images, location, xiph};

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
    let observer = &*source.observer;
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
        id::ATTACHMENTS => header.rewrite(|file| Ok(may_keep(&file, source)?.then_some(file)))?,
        id::TAGS => header.rewrite(|tag| sanitize_tag(&tag, videos, source))?,
        id::TRACKS => header,
        _ if hidden_images::contains_image(&header.body) => without_images(&header, observer)?,
        _ => header,
    };
    Ok((!sanitized.body.is_empty()).then_some(sanitized))
}

/// Removes the children that contain an image.
pub fn without_images(parent: &Element, observer: &dyn Observer) -> Result<Element> {
    parent.rewrite(|child| {
        let has_image = hidden_images::contains_image(&child.body);
        if has_image {
            hidden_images::report_dropped(format!("the element {:#x}", child.id), observer);
        }
        Ok((!has_image).then_some(child))
    })
}

/// Removes cover art from the CodecPrivate of a track that is copied.
pub fn sanitize_copied(entry: &Element, source: &Source) -> Result<Element> {
    let sanitize = match &*entry.text(id::CODEC_ID)? {
        "A_FLAC" => xiph::sanitize_flac,
        "A_VORBIS" => xiph::sanitize_vorbis,
        _ => return Ok(entry.clone()),
    };
    entry.rewrite(|child| {
        let sanitized = (child.id == id::CODEC_PRIVATE).then(|| sanitize(&child.body, source).ok());
        Ok(Some(Element::new(
            child.id,
            sanitized.flatten().unwrap_or(child.body),
        )))
    })
}

fn may_keep(file: &Element, source: &Source) -> Result<bool> {
    let data = file.find(&[id::FILE_DATA])?.map(|data| data.body);
    Ok(may_keep_attachment(
        &file.text(id::FILE_NAME)?,
        &file.text(id::FILE_MEDIA_TYPE)?,
        &data.unwrap_or_default(),
        source,
    ))
}

/// Whether an attached file may stay in the output. If not, reports the loss.
pub fn may_keep_attachment(name: &str, media_type: &str, data: &[u8], source: &Source) -> bool {
    let observer = &*source.observer;
    let name = format!("the attachment {name:?}");
    if media_type.starts_with("image/") {
        hidden_images::report_dropped(name, observer);
        return false;
    }
    let is_font = FONT_SIGNATURES.iter().any(|start| data.starts_with(start));
    is_font
        || !source.strip_metadata
            && hidden_images::may_keep(data, name, observer)
            && location::may_keep(source, || location::is_in(data))
}

fn sanitize_tag(tag: &Element, videos: &[u64], source: &Source) -> Result<Option<Element>> {
    let target = tag.number(&[id::TARGETS, id::TAG_TRACK_UID])?;
    let is_about_video = target.is_some_and(|target| videos.contains(&target));
    let tag = tag.rewrite(|entry| {
        if entry.id != id::SIMPLE_TAG {
            return Ok(Some(entry));
        }
        let name = entry.text(id::TAG_NAME)?;
        let is_outdated = is_about_video && STATISTICS.iter().any(|start| name.starts_with(start));
        let is_kept = !is_outdated
            && hidden_images::may_keep(&entry.body, format!("the tag {name:?}"), &*source.observer)
            && location::may_keep(source, || has_location(&entry, 0));
        Ok(is_kept.then_some(entry))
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
