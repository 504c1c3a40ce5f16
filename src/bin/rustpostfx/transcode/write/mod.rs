//! Writes video tracks.

pub mod audio;
pub mod feed;
pub mod mux;
pub mod muxer_sink;
pub mod muxers;
pub mod others;
pub mod pacing;
pub mod tags;
