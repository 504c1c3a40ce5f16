//! How a filtered video differs from its input, apart from the effect.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum VideoLoss {
    #[error("The video is now {codec}: {reason}.")]
    Codec { codec: String, reason: String },
    #[error("The pixel format is now {new}: {taker} does not take this {old} video.")]
    PixelFormat {
        old: String,
        new: String,
        taker: String,
    },
    #[error("The colour range or matrix is converted: {encoder} cannot signal the old one.")]
    ColorsConverted { encoder: String },
    #[error("Dropped: the chroma location, which the new stream cannot signal.")]
    ChromaLocation,
    #[error("Dropped: the rotation or mirroring inside the video stream.")]
    StreamOrientation,
    #[error("Dropped: the HDR metadata inside the video stream.")]
    HdrMetadata,
    #[error("Dropped: the closed captions inside the video.")]
    Captions,
    #[error("The video is now rotated by the nearest multiple of 90°.")]
    ObliqueRotation,
    #[error(
        "The video changes its size midway. All frames now have the largest, {width}x{height}, and regions refer to that size."
    )]
    SizeChanges { width: u32, height: u32 },
    #[error(
        "The video changes its primaries or transfer midway. These are not converted: all frames are now tagged as the first."
    )]
    ColorsChange,
    #[error("The video changes its pixel format midway. All frames now have that of the first.")]
    PixelFormatChanges,
    #[error(
        "The video changes its pixel aspect ratio midway. All frames now have that of the first."
    )]
    PixelAspectChanges,
    #[error("Only a part of the video is interlaced. All frames are now coded as the first.")]
    InterlacingChanges,
    #[error("The field order changes midway, which not every encoder follows.")]
    FieldOrderChanges,
    #[error(
        "The video begins between key frames, so its first frames are incomplete, as in a player."
    )]
    IncompleteStart,
    #[error(
        "Dropped: the first {skipped} of the {all} frames, which depend on frames before the start of the file."
    )]
    UndecodableStart { skipped: u64, all: u64 },
    #[error("The decoder found damage in some frames.")]
    Damage,
    #[error("{packets} packets gave no frame. They are single fields, or damaged.")]
    UnpairedFields { packets: u64 },
    #[error("The frame rate is now constant, so some frames are repeated.")]
    RepeatedFrames,
    #[error(
        "Dropped: some frames, which come too fast for this container's constant rate. MP4 and MKV keep their times."
    )]
    CrowdedFrames,
    #[error("Dropped: some frames, since GIF has at most 50 a second.")]
    GifRate,
}
