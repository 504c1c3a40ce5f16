//! Finds faces in frames, and follows them from frame to frame. It does not use GStreamer.
//!
//! A [`Schedule`] sees the frames in order, notices cuts, and gives each a [`Plan`]. A [`Detector`]
//! then searches the frames, several at a time if need be, by running the network of a [`Model`] on
//! their tiles. A [`Tracker`] takes the [`Findings`] in order again, decides which are faces, and
//! returns each frame's [`TrackedFace`]s, with boxes also where a face was missed.

mod models;
mod network;
mod picture;
mod sample;
mod search;
mod track;

use std::path::PathBuf;

pub use models::{CENTERFACE, HubFile, Model, YUNET};
pub use sample::SearchedFrame;
pub use search::{Detector, Findings, MIN_SIZES, Plan, Schedule, SearchSettings, THRESHOLDS};
pub use track::{LOOK_AROUND, MARGIN, TrackedFace, Tracker};

/// Why no faces could be looked for.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The face model {0:?} cannot be used: {1}.")]
    Model(PathBuf, String),

    #[error("The face detector failed: {0}.")]
    Inference(String),

    #[error("The face detector's threads could not be started: {0}.")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}
