//! Tracks as a caller sees them, whatever their container.

pub mod bitmap_header;
pub mod checks;
pub mod clock;
pub mod remuxer;
pub mod summary;
pub mod video;
