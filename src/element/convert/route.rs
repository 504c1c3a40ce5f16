//! The conversions that a stream's frames meet on the CPU.

use std::sync::Arc;

use gst_video::VideoInfo;
use parking_lot::Mutex;

use super::{Converter, Purpose};
use crate::element::error::Error;

/// Frames in flight use it from the thread that delivers them.
pub type SharedConverter = Arc<Mutex<Converter>>;

pub struct Route {
    /// From the input to the working format.
    pub before: Option<Converter>,
    /// From that to the output.
    pub after: Option<SharedConverter>,
}

impl Route {
    /// `is_delivered` says that the engine's result already has the output's format.
    pub fn new(
        [input, working, output]: [&VideoInfo; 3],
        is_delivered: bool,
    ) -> Result<Self, Error> {
        let after = match (is_delivered, Converter::is_needed(input, output)) {
            (true, _) => None,
            (false, true) => if_needed(working, output, Purpose::Delivery)?,
            (false, false) => if_needed(working, output, Purpose::RoundTrip)?,
        };
        Ok(Self {
            before: if_needed(input, working, Purpose::RoundTrip)?,
            after: after.map(|after| Arc::new(Mutex::new(after))),
        })
    }
}

fn if_needed(
    from: &VideoInfo,
    to: &VideoInfo,
    purpose: Purpose,
) -> Result<Option<Converter>, Error> {
    (Converter::is_needed(from, to).then(|| Converter::new(from, to, purpose))).transpose()
}
