//! The conversions on the CPU before and after a frame is filtered.

use std::sync::Arc;

use frame::Layout;
use gst_video::VideoInfo;
use parking_lot::Mutex;

use super::{Converter, Purpose};
use crate::elements::error::Error;

/// Frames in flight use it from the thread that pushes them.
pub type SharedConverter = Arc<Mutex<Converter>>;

pub struct Converters {
    /// From the input to the working format.
    pub before: Option<Converter>,
    /// From the working format to the output.
    pub after: Option<SharedConverter>,
}

impl Converters {
    /// `engine_converts` says that the engine's result already has the output's format.
    pub fn new(
        [input, working, output]: [&VideoInfo; 3],
        layout: &Layout,
        engine_converts: bool,
    ) -> Result<Self, Error> {
        let if_needed = |from, to, purpose| {
            let converter = || Converter::new(from, layout, to, purpose);
            Converter::is_needed(from, to).then(converter).transpose()
        };
        let after = match (engine_converts, Converter::is_needed(input, output)) {
            (true, _) => None,
            // The working format may be the output's, and yet hold codes of the input's depth.
            (false, true) if layout.stream_sample.bits < layout.format.sample.bits => {
                Some(Converter::new(working, layout, output, Purpose::Output)?)
            }
            (false, true) => if_needed(working, output, Purpose::Output)?,
            (false, false) => if_needed(working, output, Purpose::RoundTrip)?,
        };
        Ok(Self {
            before: if_needed(input, working, Purpose::RoundTrip)?,
            after: after.map(|after| Arc::new(Mutex::new(after))),
        })
    }
}
