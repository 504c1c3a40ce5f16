//! Runs any plan on the processor. It knows no effect and no GStreamer.
//!
//! A plan becomes a graph of stages, each of which computes one channel, a few rows at a time. A
//! thread takes a band (a range of output rows) and pulls its rows through that graph. Every stage
//! keeps only the rows that the next still needs in a ring buffer, so they stay in cache. The
//! commonest plans have a shorter way, in `fixed_point`.

mod area;
mod bands;
mod engine;
mod error;
mod fixed_point;
mod graph;
mod lower;
mod node;
mod opacity;
mod pack;
mod packing;
mod partition;
mod pass;
mod processor;
mod program;
mod ring;
mod stages;
mod strip;
#[cfg(test)]
mod tests;

pub use engine::Engine;
pub use error::Error;
pub use processor::Cpu;
