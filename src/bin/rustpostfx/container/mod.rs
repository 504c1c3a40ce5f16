//! Copies a film with new frames in its video tracks, and all else as it was. Knows no GStreamer.
//!
//! GStreamer's demuxers and muxers cannot do that: they lose MP4 chapters, edit lists, fonts and
//! track flags, and they rewrite or refuse many kinds of subtitles and audio.

mod avi;
pub mod codec;
mod fields;
mod matroska;
mod mp4;
mod video;
mod xiph;

use std::fs::File;

use anyhow::{Result, bail, ensure};

use crate::file::{Output, Source};
use crate::monitor::Monitor;
use crate::thumbnail;
pub use video::{Coding, Description, FieldOrder, Format, Frame, Replacement, Timing, VideoTrack};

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

    /// Reads only headers, so the frames may not be counted.
    pub fn first_video(self, source: &Source) -> Result<Option<VideoTrack>> {
        match self {
            Self::Mp4 | Self::Mov => {
                let videos = mp4::Mp4::read_index(source.clone(), self)?.videos()?;
                Ok(videos.into_iter().next())
            }
            Self::Matroska | Self::WebM => matroska::first_video(source),
            Self::Avi => avi::first_video(source),
        }
    }
}

fn report_trailer(monitor: &Monitor) {
    thumbnail::report("data after the end of the film", monitor);
}

fn report_track_with_picture(id: impl std::fmt::Display, monitor: &Monitor) {
    thumbnail::report(format!("track {id} with an image in its data"), monitor);
}

fn check_track_count(count: usize) -> Result<()> {
    const MOST_TRACKS: usize = 1000;
    ensure!(
        count <= MOST_TRACKS,
        "The file has {count} tracks, which is past the limit of {MOST_TRACKS}."
    );
    Ok(())
}

/// For a file that is written as it is recorded, and so has no sizes that a cut would break.
fn check_duration(stated_seconds: f64, found_seconds: f64, monitor: &Monitor) -> Result<()> {
    let finding = format!("it states {stated_seconds:.1} s, but ends after {found_seconds:.1} s.");
    // Writers differ in whether they count the last packet, and a late start.
    match stated_seconds - found_seconds {
        0.5.. => bail!("The file is cut short: {finding}"),
        0.1.. => monitor.warn(format!("The file may be cut short: {finding}")),
        _ => {}
    }
    Ok(())
}

pub trait Film {
    fn videos(&self) -> Result<Vec<VideoTrack>>;

    /// Takes a replacement for each of [`Self::videos`], in their order.
    fn write(&self, replacements: Vec<Replacement>, output: &mut Output) -> Result<()>;
}

impl dyn Film {
    pub fn save(&self, replacements: Vec<Replacement>, file: &File) -> Result<()> {
        let mut output = Output::new(file)?;
        self.write(replacements, &mut output)?;
        output.finish()
    }
}
