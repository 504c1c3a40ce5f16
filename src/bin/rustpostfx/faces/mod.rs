//! Finds the faces of a file, for `--faces` and `rustpostfx faces`.

mod download;
mod flags;
mod found;
mod progress;
mod search;

pub use flags::{HideFlags, SearchFlags};
pub use found::Found;
pub use progress::with_progress_bar;
pub use search::Search;

pub fn describe_count(faces: usize) -> String {
    format!("{faces} {}", if faces == 1 { "face" } else { "faces" })
}
