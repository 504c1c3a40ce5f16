//! What an output lacks of its input, and how a caller learns of it.

mod still;

use serde::{Deserialize, Serialize};
pub use still::StillLoss;

/// Follows the work on one file.
pub trait Observer: Send + Sync {
    /// Called whenever data is read.
    fn heartbeat(&self) {}

    fn report(&self, _: Loss) {}
}

/// Ignores everything.
impl Observer for () {}

/// Something that the output lacks, or may lack, although the work goes on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Loss {
    #[error("Dropped: {0}, which may show the unfiltered image.")]
    HiddenImage(String),
    #[error(
        "Dropped: the place of the recording, or data that may hold it. --keep-location keeps that."
    )]
    Location,
    /// What the described fault has made unplayable.
    #[error("{0} The output has what can be played.")]
    Salvaged(String),
    #[error("{0}")]
    Still(StillLoss),
    /// The durations are in seconds.
    #[error("The file may be truncated: it states {stated:.1} s, but ends after {found:.1} s.")]
    MaybeTruncated { stated: f64, found: f64 },

    // MP4 and MOV
    #[error("Dropped: a second recording after the first, which players ignore.")]
    SecondMovie,
    #[error("Dropped: the empty video track {0}.")]
    EmptyVideoTrack(u64),
    #[error("Dropped: the streaming hints of track {0}.")]
    StreamingHints(u64),
    #[error("Dropped: the end of a fragment that the next one overlaps.")]
    OverlappedFragment,
    #[error("A fragment goes back in time. It now follows the one before.")]
    FragmentOutOfOrder,
    #[error("Dropped: Dolby Vision.")]
    DolbyVision,
    /// An unknown box of the sample entry, by its quoted type.
    #[error("Dropped: the video's extension {0}.")]
    VideoExtension(String),

    // Matroska and WebM
    #[error("Dropped: a second recording after the first; --salvage filters both.")]
    SecondSegment,
    #[error("Dropped: a joined recording whose tracks differ from the first one's.")]
    SegmentWithOtherTracks,
    #[error("Dropped: the block additions of each frame, such as an alpha channel or HDR10+.")]
    BlockAdditions,
    #[error("Dropped: the video's extension, such as Dolby Vision or HDR10+.")]
    BlockAdditionMapping,

    // AVI
    #[error("The header states {stated} frames, but the index and the data have {found}.")]
    FewerFrames { stated: u64, found: u64 },
    #[error("Dropped: the field order, which neither the new stream nor AVI can signal.")]
    FieldOrder,
    #[error("Dropped: colour tags that neither the new stream nor AVI can signal.")]
    ColorTags,
}
