//! What a cut or a conversion loses of the tracks and tags around its video.

use serde::{Deserialize, Serialize};

/// A `track` is a name such as "audio track 2 (ac3)", and a `format` is the output's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum PackagingLoss {
    #[error("Dropped: {track}, which cannot be written to {format}.")]
    UnwritableTrack { track: String, format: String },
    #[error("Dropped: {track}, which has nothing within the output's times.")]
    EmptyTrack { track: String },
    #[error("Dropped: a track that is empty at the start of the file, and may begin later.")]
    LateTrack,
    #[error("Dropped: any sound, subtitles and tags, since {format} holds only video.")]
    AllButVideo { format: String },
    #[error("The {track} is encoded again: {cause}.")]
    SoundEncoded { track: String, cause: EncodingCause },
    #[error("The {track} ends at {end} s and not at {due} s, so it is incomplete or out of step.")]
    SoundLength { track: String, end: f64, due: f64 },
    #[error(
        "Dropped: the sound of the last frames, which FFmpeg cannot read. To keep it, first filter the whole file into its own format."
    )]
    UnreadSound,
    #[error("Dropped: damaged parts of the sound or the subtitles, which cannot be decoded.")]
    Damage,
    #[error("Dropped: the sound before the first frame, since {format} starts both at once.")]
    EarlySound { format: String },
    #[error("The {old} channels of {track} are reduced to {new}.")]
    Channels { track: String, old: u32, new: u32 },
    #[error("Dropped: the styles and positions of {track}.")]
    SubtitleStyles { track: String },
    #[error("Dropped: the {property} of {track}.")]
    Property { track: String, property: String },
    #[error("Dropped: these tags, on the way to {format}: {}.", names.join(", "))]
    Tags { names: Vec<String>, format: String },
    #[error("Dropped: {lost} of the {all} chapters.")]
    Chapters { lost: usize, all: usize },
    #[error("Dropped: {0}, which only a whole Matroska file keeps.")]
    MatroskaDetail(String),
}

/// Why sound is not copied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum EncodingCause {
    #[error("{format} does not take it as it is")]
    Codec { format: String },
    #[error("{format} needs it to start with the video, and to have no gaps")]
    Gaps { format: String },
    #[error("a copy would not follow its edit list")]
    EditList,
    #[error("it changes its channels or its rate midway")]
    Changes,
    #[error("it holds metadata that must not be kept")]
    Metadata,
}
