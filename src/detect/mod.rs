//! Finds faces in frames, and follows them from frame to frame.

mod detector;
mod face;
mod model;
mod onnx;
mod sample;
#[cfg(feature = "command")]
mod sequence;
#[cfg(all(test, feature = "command"))]
mod tests;
mod tiles;
mod tracker;
#[cfg(feature = "command")]
mod tracks;

pub use detector::{Detector, MIN_SIZES, Settings, THRESHOLDS};
#[cfg(feature = "command")]
pub use face::Edges;
pub use face::Face;
pub use model::{Error, YUNET, default_model_path};
pub(crate) use sample::{Frame, Orientation};
#[cfg(feature = "command")]
pub use sequence::Sequence;
pub(crate) use tracker::Tracker;
#[cfg(feature = "command")]
pub use tracks::{EXTENSION, LOOK_AROUND, MARGIN, Track, TrackBuilder};
