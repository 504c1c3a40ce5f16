//! Finds faces in frames, and follows them from frame to frame. It does not use GStreamer.
//!
//! A [`Detector`] runs a network on the tiles of a [`SearchedFrame`], at several scales, and returns
//! candidates, each a [`Face`]. For a live stream, a [`Tracker`] says which of them are faces, and
//! gives each its id. A file is seen whole: a [`Sequence`] searches its frames at less cost, and a
//! [`TrackBuilder`] makes a [`FaceTrack`] of each face, with boxes also where the face was missed.

mod decode;
mod detector;
mod hub;
mod model;
mod onnx;
mod sample;
mod sequence;
#[cfg(test)]
mod tests;
mod tiles;
mod tracker;
mod tracks;

pub use decode::Face;
pub use detector::{Detector, MIN_SIZES, SearchSettings, THRESHOLDS};
pub use hub::{YUNET_SHA256, default_model_path, yunet_url};
pub use model::Error;
pub use sample::SearchedFrame;
pub use sequence::Sequence;
pub use tracker::{Label, Tracker};
pub use tracks::{EXTENSION, FaceTrack, LOOK_AROUND, MARGIN, TrackBuilder, TrackedBox};
