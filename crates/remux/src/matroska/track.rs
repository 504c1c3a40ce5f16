//! Reads and rewrites a TrackEntry.

use anyhow::{Context, Result, bail};
use bytes::Bytes;

use super::ebml::Element;
use super::{id, video};
use crate::fields::Fields;
use crate::{CodecParameters, Description, Format, Frame, Observer, avi, codec, zlib};

pub const VIDEO: u64 = 1;
pub const AUDIO: u64 = 2;
pub const SUBTITLES: u64 = 0x11;
const PRORES_FRAME_ID: &[u8] = b"icpf";
/// With this codec ID, CodecPrivate holds a BITMAPINFOHEADER as in AVI.
const VFW_CODEC_ID: &str = "V_MS/VFW/FOURCC";

pub fn number(entry: &Element) -> Result<u64> {
    Ok(entry.number(&[id::TRACK_NUMBER])?.unwrap_or(0))
}

pub fn is_video(entry: &Element) -> Result<bool> {
    Ok(kind(entry)? == VIDEO)
}

/// Whether the track is video, audio, subtitles, buttons, control or metadata. Other kinds may
/// contain images.
pub fn is_of_known_kind(entry: &Element) -> Result<bool> {
    Ok(matches!(
        kind(entry)?,
        VIDEO | AUDIO | SUBTITLES | 0x12 | 0x20 | 0x21
    ))
}

/// Returns what must be equal in two lists of tracks for their blocks to be interchangeable.
pub fn codecs(list: &Element) -> Result<Vec<Option<Bytes>>> {
    let mut values = Vec::new();
    for entry in list.children()? {
        for id in [
            id::TRACK_NUMBER,
            id::TRACK_TYPE,
            id::CODEC_ID,
            id::CODEC_PRIVATE,
        ] {
            values.push(entry.find(&[id])?.map(|found| found.body));
        }
    }
    Ok(values)
}

pub fn kind(entry: &Element) -> Result<u64> {
    Ok(entry.number(&[id::TRACK_TYPE])?.unwrap_or(0))
}

pub fn read_description(entry: &Element) -> Result<Description> {
    const QUICKTIME_FOURCC: usize = 4;
    let private = (entry.find(&[id::CODEC_PRIVATE])?).map_or(Bytes::new(), |found| found.body);
    let video = video::of(entry)?;
    let format = match &*entry.text(id::CODEC_ID)? {
        VFW_CODEC_ID => avi::read_bitmap_header(&private).ok(),
        "V_QUICKTIME" => Some(Format {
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

/// Returns a function that undoes a frame's ContentCompression, and restores a ProRes header.
pub fn frame_decoder(entry: &Element) -> Result<impl Fn(&[u8]) -> Result<Bytes> + use<>> {
    let compression = Compression::of(entry)?;
    let is_prores = Some(&*entry.text(id::CODEC_ID)?) == codec::PRORES.matroska;
    Ok(move |stored: &[u8]| {
        let frame = match &compression {
            Compression::HeaderStripping(start) => [start, stored].concat(),
            Compression::Zlib => zlib::decompress_frame(stored)?,
        };
        Ok(match is_prores && !has_prores_header(&frame) {
            true => [
                &(frame.len() as u32 + 8).to_be_bytes(),
                PRORES_FRAME_ID,
                &frame,
            ]
            .concat(),
            false => frame,
        }
        .into())
    })
}

pub fn strip_prores_header(parameters: &CodecParameters, mut frame: Frame) -> Frame {
    if *parameters.codec == codec::PRORES && has_prores_header(&frame.data) {
        frame.data = frame.data.slice(8..);
    }
    frame
}

/// A ProRes frame begins with its size and `icpf`, which Matroska does not store.
fn has_prores_header(frame: &[u8]) -> bool {
    frame.get(4..8) == Some(PRORES_FRAME_ID)
}

enum Compression {
    /// These bytes, which may be none, were removed from the start of every frame.
    HeaderStripping(Bytes),
    Zlib,
}

impl Compression {
    fn of(entry: &Element) -> Result<Self> {
        const FRAMES: u64 = 1;
        let mut found = Vec::new();
        let list = entry.find(&[id::CONTENT_ENCODINGS])?;
        for encoding in list.map_or(Ok(Vec::new()), |list| list.children())? {
            if encoding.number(&[id::CONTENT_SCOPE])?.unwrap_or(FRAMES) & FRAMES != 0 {
                let compression = encoding.find(&[id::CONTENT_COMPRESSION])?;
                found.push(compression.context("The video is encrypted.")?);
            }
        }
        let Some(compression) = found.pop() else {
            return Ok(Self::HeaderStripping(Bytes::new()));
        };
        let settings = compression.find(&[id::COMPRESSION_SETTINGS])?;
        match compression.number(&[id::COMPRESSION_ALGORITHM])? {
            None | Some(0) if found.is_empty() => Ok(Self::Zlib),
            Some(3) if found.is_empty() => Ok(Self::HeaderStripping(
                settings.map(|settings| settings.body).unwrap_or_default(),
            )),
            _ => bail!(
                "The container compresses the video with bzip2, LZO or twice, which is not supported."
            ),
        }
    }
}

pub fn describe(
    old: &Element,
    parameters: &CodecParameters,
    observer: &dyn Observer,
) -> Result<Element> {
    let (name, private) = match parameters.codec.matroska {
        Some(name) if *parameters.codec == codec::VP9 => (name, Bytes::new()),
        Some(name) if *parameters.codec == codec::PRORES => {
            let variant = old
                .find(&[id::CODEC_PRIVATE])?
                .filter(|_| parameters.keeps_codec);
            let usual = parameters.codec.mov.map(|name| Bytes::from_static(name));
            (
                name,
                variant
                    .map(|variant| variant.body)
                    .or(usual)
                    .unwrap_or_default(),
            )
        }
        Some(name) => (name, parameters.config.clone()),
        None => {
            let size = parameters.size.unwrap_or(video::size(&video::of(old)?)?);
            (VFW_CODEC_ID, avi::bitmap_header(size, None, parameters)?)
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
                observer.warn_dropped("the video's extension, such as Dolby Vision or HDR10+")
            }
            id::VIDEO => children.push(video::replaced(&child, parameters)?),
            _ => children.push(child),
        }
    }
    Ok(Element::parent(id::TRACK_ENTRY, &children))
}
