//! Finds faces, people and a followed subject in frames. It does not use GStreamer.
//!
//! A [`Schedule`] sees the frames in order, notices cuts, and gives each a [`Plan`]. A [`Detector`]
//! then searches the frames, several at a time if need be, by running the network of a [`Model`] on
//! their tiles. A [`Tracker`] takes the [`Findings`] in order again, decides which are faces, and
//! returns each frame's [`TrackedFace`]s, with boxes also where a face was missed.
//!
//! A [`Segmenter`] gives each frame a mask of its people, and a [`Follower`] follows a given box.

mod follow;
mod linear;
mod models;
mod network;
mod person;
mod picture;
mod sample;
mod search;
mod track;

use std::path::PathBuf;

pub use follow::{Cover, Follower, Pyramid, Trail, Transition, Transitions, Unfollowable};
pub use models::{CENTERFACE, HubFile, Model, Purpose, SELFIE_SEGMENTER, YUNET};
use network::Cause;
pub use person::Segmenter;
pub use sample::SearchedFrame;
pub use search::{Detector, Findings, MIN_SIZES, Plan, Schedule, SearchSettings, THRESHOLDS};
pub use track::{LOOK_AROUND, MARGIN, TrackedFace, Tracker};

/// Why a frame could not be searched.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The {0} model {1:?} cannot be used: {2}.")]
    Model(Purpose, PathBuf, Cause),

    #[error("The {0} model failed: {1}.")]
    Inference(Purpose, Cause),

    #[error("The face detector's threads could not be started: {0}.")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}
