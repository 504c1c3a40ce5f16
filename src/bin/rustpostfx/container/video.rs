//! A video track as its container describes it, and what replaces it.

use std::fs::File;

use anyhow::Result;
use bytes::Bytes;

use super::codec::{Codec, FourCc};
use crate::color::ColorTags;
use crate::display::DisplayTransform;
use crate::file::Output;

pub struct VideoTrack {
    /// Its number in the container.
    pub id: u64,
    pub frames: u64,
    pub description: Description,
    /// A minimal file with only this track's headers. A GStreamer demuxer derives the caps from it
    /// without parsing the index of the real file.
    pub excerpt: Bytes,
    /// In the order of decoding.
    pub packets: Box<dyn Iterator<Item = Result<(Timing, Bytes)>> + Send>,
}

/// What the container states. The stream itself may state more.
#[derive(Clone, Default)]
pub struct Description {
    pub transform: DisplayTransform,
    pub color: ColorTags,
    pub field_order: Option<FieldOrder>,
    /// Whether it is played in several pieces, as an edit list can say.
    pub has_multiple_edits: bool,
    pub format: Option<Format>,
}

/// A codec that is named by four characters, and what its decoder needs.
#[derive(Clone)]
pub struct Format {
    pub fourcc: FourCc,
    pub size: [u32; 2],
    pub bits_per_pixel: u16,
    pub config: Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldOrder {
    TopFirst,
    BottomFirst,
}

impl FieldOrder {
    /// QuickTime and Matroska share these codes. The higher ones are for interleaved fields.
    pub fn from_code(code: u64) -> Option<Self> {
        match code {
            1 | 9 => Some(Self::TopFirst),
            6 | 14 => Some(Self::BottomFirst),
            _ => None,
        }
    }

    pub fn code(self) -> u8 {
        match self {
            Self::TopFirst => 9,
            Self::BottomFirst => 14,
        }
    }
}

/// When a frame is shown, in its track's own units, so that nothing is ever rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timing {
    pub time: i64,
    /// Only where the container states one for this frame.
    pub duration: Option<u64>,
}

impl Timing {
    pub fn at(time: i64) -> Self {
        Self {
            time,
            duration: None,
        }
    }
}

pub struct Replacement {
    pub parameters: CodecParameters,
    /// In the order of decoding. Frames that could not be shown before may be missing.
    pub frames: Box<dyn Iterator<Item = Result<Frame>>>,
}

pub struct Frame {
    pub timing: Timing,
    pub is_key: bool,
    pub data: Bytes,
}

/// What a container must say about new frames. Where a field is `None`, what it said still holds.
pub struct CodecParameters {
    pub codec: &'static Codec,
    /// What a decoder needs before the first frame.
    pub config: Bytes,
    pub bits_per_pixel: u16,
    pub keeps_codec: bool,
    /// Whether depth, chroma and alpha are as before.
    pub keeps_pixel_format: bool,
    pub color: Option<ColorTags>,
    pub field_order: Option<FieldOrder>,
    pub size: Option<[u32; 2]>,
}

pub trait Remuxer {
    fn videos(&self) -> Result<Vec<VideoTrack>>;

    /// Takes a replacement for each of [`Self::videos`], in their order.
    fn write(&self, replacements: Vec<Replacement>, output: &mut Output) -> Result<()>;
}

impl dyn Remuxer {
    pub fn save(&self, replacements: Vec<Replacement>, file: &File) -> Result<()> {
        let mut output = Output::new(file)?;
        self.write(replacements, &mut output)?;
        output.finish()
    }
}
