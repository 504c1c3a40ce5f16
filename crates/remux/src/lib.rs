//! Replaces the pixels of a video or an image, and keeps the rest of its file. It does not decode or
//! encode video, and does not use GStreamer, whose demuxers and muxers lose chapters, edit lists,
//! fonts and track flags.
//!
//! # A video's way
//!
//! 1. [`Container::recognize`] tells MP4, MOV, Matroska, WebM and AVI by their first bytes.
//! 2. [`Container::open`] reads the structure of a [`file::Source`] into a [`Remuxer`], and decides
//!    what may stay: nothing that could show the unfiltered image, and on request no metadata.
//! 3. [`Remuxer::videos`] gives each [`VideoTrack`], whose packets the caller decodes, filters and
//!    encodes into a [`Replacement`].
//! 4. [`Remuxer::save`] puts the new frames where the old ones were, and copies all else.
//! 5. [`Remuxer::summary`] says what the output must hold, so that the caller can check it.
//!
//! Whatever is left out reaches the source's [`Observer`] as a [`Loss`]. A damaged file gives an
//! error that names the fault. It never causes a panic, or an allocation out of proportion.
//!
//! # Modules
//!
//! | Modules | Job |
//! |---|---|
//! | `mp4`, `matroska`, `avi` | One [`Remuxer`] each |
//! | [`bitstream`] | The colour tags, orientation and HDR metadata inside the frames |
//! | [`still`] | Images |
//! | `privacy` | Finds [`hidden_images`] and the [`location`] of a recording |
//! | `track`, [`codec`] | The types that are the same in every container |
//! | [`mod@file`], `binary` | Reading and writing bytes, with every bound checked |

mod avi;
mod binary;
pub mod bitstream;
pub mod codec;
mod container;
pub mod file;
mod loss;
mod matroska;
mod mp4;
mod privacy;
pub mod still;
mod track;

use anyhow::Result;
use binary::{fields, lacing, zlib};
pub use container::Container;
use file::Source;
pub use loss::{Loss, Observer, StillLoss};
pub use matroska::{alpha_track, live, matroska_details, may_keep_attachment};
pub use mp4::set_mp4_languages;
use privacy::xiph;
pub use privacy::xiph::sanitize_vorbis;
pub use privacy::{hidden_images, location};
pub use track::checks::check_duration;
pub use track::clock::Clock;
pub use track::remuxer::Remuxer;
pub use track::summary::{TrackKind, TrackSummary};
pub use track::video::{
    CodecParameters, Description, FieldOrder, Frame, Packets, Replacement, StoredCodec, Timing,
    VideoTrack,
};

impl Container {
    /// Reads the structure of the whole file, so that a truncated file fails here.
    pub fn open(self, source: Source) -> Result<Box<dyn Remuxer>> {
        Ok(match self {
            Self::Mp4 | Self::Mov => Box::new(mp4::open(source, self)?),
            Self::Matroska | Self::WebM => Box::new(matroska::open(source)?),
            Self::Avi => Box::new(avi::open(source)?),
        })
    }

    /// Reads only the headers, so a fault later in the file shows only when its packets are read,
    /// and the frame counts may be 0.
    pub fn videos_unchecked(self, source: &Source) -> Result<Vec<VideoTrack>> {
        match self {
            Self::Mp4 | Self::Mov => mp4::videos(source, self),
            Self::Matroska | Self::WebM => matroska::videos(source),
            Self::Avi => avi::videos(source),
        }
    }
}
