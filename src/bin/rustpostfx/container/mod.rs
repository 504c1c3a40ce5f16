//! Copies a film with new frames in its video tracks, and all else as it was. Knows no GStreamer.
//!
//! GStreamer's demuxers and muxers cannot do that: they lose MP4 chapters, edit lists, fonts and
//! track flags, and they rewrite or refuse many kinds of subtitles and audio.

mod avi;
pub mod codec;
mod fields;
mod matroska;
mod mp4;

use std::fs::File;

use anyhow::Result;
use bytes::Bytes;

use crate::file::{Output, Source};
use crate::monitor::Monitor;
use crate::orientation::Orientation;
use crate::thumbnail;
use codec::Codec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Mp4,
    Mov,
    Matroska,
    WebM,
    Avi,
}

impl Container {
    pub fn recognize(start: &[u8]) -> Option<Self> {
        let has = |at: usize, text: &[u8]| start.get(at..at + text.len()) == Some(text);
        let old_quicktime = [b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot"];
        if has(0, b"RIFF") && has(8, b"AVI ") {
            Some(Self::Avi)
        } else if has(0, b"\x1a\x45\xdf\xa3") {
            let is_webm = start.windows(4).any(|text| text == b"webm");
            Some(if is_webm { Self::WebM } else { Self::Matroska })
        } else if has(4, b"ftypqt  ") || old_quicktime.iter().any(|kind| has(4, *kind)) {
            Some(Self::Mov)
        } else {
            has(4, b"ftyp").then_some(Self::Mp4)
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Mp4 => "MP4",
            Self::Mov => "MOV",
            Self::Matroska => "MKV",
            Self::WebM => "WebM",
            Self::Avi => "AVI",
        }
    }

    /// Reads the structure of the whole file, so that one that is cut short fails here.
    pub fn open(self, source: Source) -> Result<Box<dyn Film>> {
        Ok(match self {
            Self::Mp4 | Self::Mov => Box::new(mp4::Mp4::open(source, self)?),
            Self::Matroska | Self::WebM => Box::new(matroska::Matroska::open(source)?),
            Self::Avi => Box::new(avi::Avi::open(source)?),
        })
    }
}

fn report_trailer(monitor: &Monitor) {
    thumbnail::report("data after the end of the film", monitor);
}

pub trait Film {
    fn videos(&self) -> Result<Vec<VideoTrack>>;

    /// Takes a replacement for each of [`Self::videos`], in their order.
    fn write(&self, replacements: Vec<Replacement>, output: &mut Output) -> Result<()>;
}

impl dyn Film {
    pub fn save(&self, replacements: Vec<Replacement>, file: File) -> Result<()> {
        let mut output = Output::new(file);
        self.write(replacements, &mut output)?;
        output.finish()
    }
}

pub struct VideoTrack {
    /// Its number in the container.
    pub id: u64,
    pub frames: u64,
    pub orientation: Orientation,
    /// In the order of decoding.
    pub packets: Box<dyn Iterator<Item = Result<(Timing, Bytes)>> + Send>,
}

/// When a frame is shown, in its track's own units, so that nothing is ever rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timing {
    pub time: i64,
    /// Only where the container states one for this frame.
    pub duration: Option<u64>,
}

impl Timing {
    fn at(time: i64) -> Self {
        Self {
            time,
            duration: None,
        }
    }
}

pub struct Replacement {
    pub coding: Coding,
    /// In the order of decoding. Frames that could not be shown before may be missing.
    pub frames: Box<dyn Iterator<Item = Result<Frame>>>,
}

pub struct Frame {
    pub timing: Timing,
    pub is_key: bool,
    pub data: Bytes,
}

/// What a container must say about new frames.
pub struct Coding {
    pub codec: &'static Codec,
    /// What a decoder needs before the first frame.
    pub config: Bytes,
    pub bits_per_pixel: u16,
    pub keeps_codec: bool,
    /// Whether the old tags about range and matrix still hold.
    pub keeps_colors: bool,
    /// The same for depth, chroma and alpha.
    pub keeps_samples: bool,
}
