//! Runs any plan on the processor. It knows no effect and no GStreamer.
//!
//! A plan becomes a graph of stages, each of which makes one channel, a few rows at a time. A
//! thread takes a band of the output and pulls its rows through that graph. Every stage keeps only
//! the rows that the next still needs, so they stay in cache.

mod band;
mod cells;
mod division;
mod engine;
mod error;
mod graph;
mod lower;
mod opacity;
mod packing;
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
