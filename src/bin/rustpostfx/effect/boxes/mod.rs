//! Which boxes a frame has: those of `--region`, and those of a box file. Does not use GStreamer.

mod file;
mod position;
mod region;
mod rows;
mod tracks;

pub use file::{find_in_folder, read, read_cached};
pub use position::{Edges, Position, scaled};
pub use region::Region;
pub use tracks::Tracks;
