//! The entry of a video track.

use anyhow::{Result, bail};
use bytes::Bytes;

use super::ebml::Element;
use super::id;
use crate::container::{Coding, Frame, avi, codec};
use crate::monitor::Monitor;
use crate::orientation::Orientation;

const PRORES_MARK: &[u8] = b"icpf";

pub fn is_video(entry: &Element) -> Result<bool> {
    Ok(entry.number(&[id::TRACK_TYPE])? == Some(1))
}

/// Whether it is video, sound, subtitles, buttons, control or metadata. Others may hold pictures.
pub fn is_of_known_kind(entry: &Element) -> Result<bool> {
    let kind = entry.number(&[id::TRACK_TYPE])?;
    Ok(matches!(kind, Some(1 | 2 | 0x11 | 0x12 | 0x20 | 0x21)))
}

pub fn orientation(entry: &Element) -> Result<Orientation> {
    let angle = |id| {
        entry
            .real(&[id::VIDEO, id::PROJECTION, id])
            .map(f64::to_radians)
    };
    let ((sine, cosine), mirror) = (angle(id::POSE_ROLL)?.sin_cos(), angle(id::POSE_YAW)?.cos());
    Ok(Orientation::from_matrix([
        cosine * mirror,
        -sine * mirror,
        sine,
        cosine,
    ]))
}

/// Gives a stored frame back what the file leaves out at its start.
pub fn restorer(entry: &Element) -> Result<impl Fn(&[u8]) -> Bytes + use<>> {
    let start = stripped_bytes(entry)?;
    let name = entry.find(&[id::CODEC_ID])?;
    let is_prores = (name.zip(codec::PRORES.matroska))
        .is_some_and(|(name, prores)| name.body.starts_with(prores.as_bytes()));
    Ok(move |stored: &[u8]| {
        let frame = [&start, stored].concat();
        match is_prores && !has_prores_header(&frame) {
            true => [&(frame.len() as u32 + 8).to_be_bytes(), PRORES_MARK, &frame].concat(),
            false => frame,
        }
        .into()
    })
}

pub fn as_stored(coding: &Coding, mut frame: Frame) -> Frame {
    if *coding.codec == codec::PRORES && has_prores_header(&frame.data) {
        frame.data = frame.data.slice(8..);
    }
    frame
}

/// Its size and a mark, which Matroska does not store.
fn has_prores_header(frame: &[u8]) -> bool {
    frame.get(4..8) == Some(PRORES_MARK)
}

fn stripped_bytes(entry: &Element) -> Result<Bytes> {
    const HEADER_STRIPPING: u64 = 3;
    let Some(encoding) = entry.find(&[id::CONTENT_ENCODINGS, id::CONTENT_ENCODING])? else {
        return Ok(Bytes::new());
    };
    match encoding.find(&[id::CONTENT_COMPRESSION])? {
        Some(compression)
            if compression.number(&[id::COMPRESSION_ALGORITHM])? == Some(HEADER_STRIPPING) =>
        {
            let settings = compression.find(&[id::COMPRESSION_SETTINGS])?;
            Ok(settings.map(|settings| settings.body).unwrap_or_default())
        }
        Some(_) => bail!("The container compresses the video again, which is not supported."),
        None => bail!("The video is encrypted."),
    }
}

pub fn describe(old: &Element, coding: &Coding, monitor: &Monitor) -> Result<Element> {
    let (name, private) = match coding.codec.matroska {
        Some(name) if *coding.codec == codec::VP9 => (name, Bytes::new()),
        Some(name) if *coding.codec == codec::PRORES => {
            let variant = old
                .find(&[id::CODEC_PRIVATE])?
                .filter(|_| coding.keeps_codec);
            let usual = coding.codec.mov.map(|name| Bytes::from_static(name));
            (
                name,
                variant
                    .map(|variant| variant.body)
                    .or(usual)
                    .unwrap_or_default(),
            )
        }
        Some(name) => (name, coding.config.clone()),
        None => {
            let side = |id| anyhow::Ok(old.number(&[id::VIDEO, id])?.unwrap_or(0) as u32);
            let size = [side(id::PIXEL_WIDTH)?, side(id::PIXEL_HEIGHT)?];
            ("V_MS/VFW/FOURCC", avi::bitmap_header(size, None, coding)?)
        }
    };
    let mut children = Vec::new();
    for child in old.children()? {
        match child.id {
            id::CODEC_ID => {
                children.push(Element::new(id::CODEC_ID, name));
                children.extend(
                    (!private.is_empty()).then(|| Element::new(id::CODEC_PRIVATE, private.clone())),
                );
            }
            id::CODEC_PRIVATE
            | id::CODEC_NAME
            | id::CONTENT_ENCODINGS
            | id::MAX_BLOCK_ADDITION_ID => {}
            id::BLOCK_ADDITION_MAPPING => {
                monitor.left_out("the video's extension, such as Dolby Vision or HDR10+")
            }
            id::VIDEO => children.push(child.rewrite(|field| {
                Ok(match field.id {
                    id::ALPHA_MODE | id::UNCOMPRESSED_FOURCC => None,
                    id::COLOUR if !coding.keeps_colors => None,
                    id::COLOUR if !coding.keeps_samples => Some(field.rewrite(|tag| {
                        Ok((!id::DEPTH_AND_CHROMA.contains(&tag.id)).then_some(tag))
                    })?),
                    _ => Some(field),
                })
            })?),
            _ => children.push(child),
        }
    }
    Ok(Element::parent(id::TRACK_ENTRY, &children))
}
