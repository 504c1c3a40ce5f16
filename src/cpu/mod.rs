//! Runs any plan on the processor. It knows no effect and no GStreamer.
//!
//! A plan becomes a graph of stages, each of which computes one channel, a few rows at a time. A
//! thread takes a band (a range of output rows) and pulls its rows through that graph. Every stage
//! keeps only the rows that the next still needs in a ring buffer, so they stay in cache.
//!
//! Each channel has an encoding: bytes or 16-bit fixed point where those are accurate enough, and
//! otherwise floats. The last stage of each plane writes straight to the output.

mod area;
mod bands;
mod encoding;
mod engine;
mod error;
mod graph;
mod lower;
mod margins;
mod node;
mod opacity;
mod partition;
mod pass;
mod processor;
mod program;
mod ring;
mod row_cache;
mod stages;
mod strip;
mod target;
#[cfg(test)]
mod tests;
mod vectors;
mod writer;

pub use engine::Engine;
pub use error::Error;
pub use processor::Cpu;
