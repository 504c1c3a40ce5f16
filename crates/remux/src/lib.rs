//! Remuxes a file: replaces the frames of its video tracks and copies everything else. Does not use
//! GStreamer.
//!
//! GStreamer's demuxers and muxers cannot do that: they lose MP4 chapters, edit lists, fonts and
//! track flags, and they rewrite or refuse many kinds of subtitles and audio.

mod avi;
pub mod bitstream;
mod checks;
mod clock;
pub mod codec;
mod container;
mod fields;
pub mod file;
pub mod hidden_images;
mod lacing;
pub mod location;
mod loss;
mod matroska;
mod mp4;
pub mod still;
mod summary;
mod video;
mod xiph;
mod zlib;

use anyhow::Result;
pub use checks::check_duration;
pub use clock::Clock;
pub use container::Container;
pub use loss::{Loss, Observer};
pub use matroska::{alpha_track, live, may_keep_attachment, salvaged_stream};
pub use summary::{TrackKind, TrackSummary};
pub use video::{
    CodecParameters, Description, FieldOrder, Format, Frame, Overview, Packets, Remuxer,
    Replacement, Timing, VideoTrack,
};
pub use xiph::sanitize_vorbis;

use crate::file::Source;

impl Container {
    /// Reads the structure of the whole file, so that a truncated file fails here.
    pub fn open(self, source: Source) -> Result<Box<dyn Remuxer>> {
        Ok(match self {
            Self::Mp4 | Self::Mov => Box::new(mp4::Mp4::open(source, self)?),
            Self::Matroska | Self::WebM => Box::new(matroska::Matroska::open(source)?),
            Self::Avi => Box::new(avi::Avi::open(source)?),
        })
    }

    /// Reads only the headers, so a fault later in the file shows only when its packets are read.
    pub fn overview(self, source: &Source) -> Result<Overview> {
        let videos = match self {
            Self::Mp4 | Self::Mov => return mp4::Mp4::read_index(source.clone(), self)?.overview(),
            Self::Matroska | Self::WebM => matroska::videos(source)?,
            Self::Avi => avi::videos(source)?,
        };
        Ok(Overview {
            videos,
            ..Overview::default()
        })
    }
}
