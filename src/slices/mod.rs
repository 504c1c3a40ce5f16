//! The public interface for frames in plain slices. It runs the same plans on the same engines as
//! the element does, and knows no GStreamer.

mod error;
mod filter;
mod frame_info;
mod selection;

pub use error::Error;
pub use filter::Filter;
pub use frame_info::{Format, FrameInfo, YuvColors};
pub use selection::Selection;
