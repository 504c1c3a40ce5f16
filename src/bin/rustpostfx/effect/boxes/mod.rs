//! Which boxes a frame has: those of `--region`, and those of a box file. They are in pixels of the
//! frame as it is displayed.

mod file;
mod keeping;
mod position;
mod region;
mod rows;
mod tracks;

pub use file::{find_in_folder, read, read_cached};
pub use keeping::Keeping;
pub use position::Position;
pub use region::Region;
pub use rows::MAX_ID;
pub use tracks::{BoxTracks, KeyFrame};
