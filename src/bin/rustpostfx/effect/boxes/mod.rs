//! Which boxes a frame has: those of `--region`, those of a box file, and those that were found.
//! They are in pixels of the frame as it is displayed.

mod anchor;
mod file;
mod keeping;
mod log;
mod position;
mod region;
mod rows;
mod tracks;

pub use anchor::Anchor;
pub use file::{find_in_folder, read};
pub use keeping::Keeping;
pub use log::{BoxLog, BoxSource};
pub use position::{Position, TIME_TOLERANCE};
pub use region::Region;
pub use rows::{HEADER, MAX_ID, format_row};
pub use tracks::{BoxTracks, KeyFrame, Origin, TrackBox};
