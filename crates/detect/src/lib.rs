//! Finds faces in frames, and follows them from frame to frame.

mod detector;
mod face;
mod model;
mod onnx;
mod sample;
mod sequence;
#[cfg(test)]
mod tests;
mod tiles;
mod tracker;
mod tracks;

pub use detector::{Detector, MIN_SIZES, Settings, THRESHOLDS};
pub use face::{Edges, Face};
pub use model::{Error, YUNET, default_model_path};
pub use sample::Frame;
pub use sequence::Sequence;
pub use tracker::Tracker;
pub use tracks::{EXTENSION, LOOK_AROUND, MARGIN, Track, TrackBuilder};
