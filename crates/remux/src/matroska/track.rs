//! Reads and rewrites a TrackEntry.

use anyhow::Result;
use bytes::Bytes;

use super::ebml::Element;
use super::{id, video};
use crate::fields::Fields;
use crate::track::bitmap_header;
use crate::track::checks::check_track_count;
use crate::{CodecParameters, Description, Frame, Loss, Observer, StoredCodec, TrackKind, codec};

// Values of TrackType.
pub const VIDEO: u64 = 1;
const AUDIO: u64 = 2;
const SUBTITLES: u64 = 0x11;
const BUTTONS: u64 = 0x12;
const CONTROL: u64 = 0x20;
const METADATA: u64 = 0x21;

pub const PRORES_FRAME_ID: &[u8] = b"icpf";
/// With this codec ID, CodecPrivate holds a BITMAPINFOHEADER as in AVI.
const VFW_CODEC_ID: &str = "V_MS/VFW/FOURCC";

/// Returns no entries unless `header` is the list of tracks.
pub fn entries(header: &Element) -> Result<Vec<Element>> {
    if header.id != id::TRACKS {
        return Ok(Vec::new());
    }
    let mut entries = header.children()?;
    entries.retain(|entry| entry.id == id::TRACK_ENTRY);
    check_track_count(entries.len())?;
    Ok(entries)
}

pub fn number(entry: &Element) -> Result<u64> {
    Ok(entry.child(id::TRACK_NUMBER)?.as_number())
}

/// Returns `None` for any other kind, such as a logo, which may contain images.
pub fn kind(entry: &Element) -> Result<Option<TrackKind>> {
    Ok(match entry.child(id::TRACK_TYPE)?.as_number() {
        VIDEO => Some(TrackKind::Video),
        AUDIO => Some(TrackKind::Audio),
        SUBTITLES => Some(TrackKind::Subtitles),
        BUTTONS | CONTROL | METADATA => Some(TrackKind::Data),
        _ => None,
    })
}

pub fn read_description(entry: &Element) -> Result<Description> {
    const QUICKTIME_FOURCC: usize = 4;
    let private = entry.child(id::CODEC_PRIVATE)?.body;
    let video = entry.child(id::VIDEO)?;
    let format = match &*entry.text(id::CODEC_ID)? {
        VFW_CODEC_ID => bitmap_header::read(&private).ok(),
        "V_QUICKTIME" => Some(StoredCodec {
            fourcc: private.array(QUICKTIME_FOURCC).unwrap_or_default(),
            size: video::size(&video)?,
            bits_per_pixel: 24,
            config: Bytes::new(),
        }),
        _ => None,
    };
    Ok(Description {
        format,
        ..video::read(&video)?
    })
}

/// Returns the entry for the re-encoded track.
pub fn describe(old: &Element, new: &CodecParameters, observer: &dyn Observer) -> Result<Element> {
    let private = codec_private(old, new)?;
    let mut children = Vec::new();
    for child in old.children()? {
        match child.id {
            id::CODEC_ID => {
                let name = new.codec.matroska.unwrap_or(VFW_CODEC_ID);
                children.push(Element::new(id::CODEC_ID, name));
                if !private.is_empty() {
                    children.push(Element::new(id::CODEC_PRIVATE, private.clone()));
                }
            }
            id::CODEC_PRIVATE
            | id::CODEC_NAME
            | id::CONTENT_ENCODINGS
            | id::MAX_BLOCK_ADDITION_ID => {}
            id::BLOCK_ADDITION_MAPPING => observer.report(Loss::BlockAdditionMapping),
            id::VIDEO => children.push(video::replaced(&child, new)?),
            _ => children.push(child),
        }
    }
    Ok(Element::parent(id::TRACK_ENTRY, &children))
}

fn codec_private(old: &Element, new: &CodecParameters) -> Result<Bytes> {
    if new.codec.matroska.is_none() {
        let size = new.size.unwrap_or(video::size(&old.child(id::VIDEO)?)?);
        bitmap_header::build(size, None, new)
    } else if *new.codec == codec::PRORES {
        // It is the FourCC of the ProRes variant.
        let variant = old.find(&[id::CODEC_PRIVATE])?.filter(|_| new.keeps_codec);
        let usual = Bytes::from_iter(new.codec.mov.into_iter().flatten().copied());
        Ok(variant.map_or(usual, |variant| variant.body))
    } else if *new.codec == codec::VP9 {
        Ok(Bytes::new())
    } else {
        Ok(new.config.clone())
    }
}

pub fn strip_prores_header(parameters: &CodecParameters, mut frame: Frame) -> Frame {
    if *parameters.codec == codec::PRORES && has_prores_header(&frame.data) {
        frame.data = frame.data.slice(8..);
    }
    frame
}

/// A ProRes frame begins with its size and `icpf`, which Matroska does not store.
pub fn has_prores_header(frame: &[u8]) -> bool {
    frame.get(4..8) == Some(PRORES_FRAME_ID)
}
