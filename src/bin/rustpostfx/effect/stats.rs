//! Reads the element's `stats` property.

use gst::prelude::*;

/// What the element has run on so far.
pub struct Stats(gst::Structure);

impl Stats {
    pub fn of(element: &gst::Element) -> Self {
        Self(element.property("stats"))
    }

    pub fn adapter(&self) -> &str {
        self.0.get("adapter").unwrap_or_default()
    }

    pub fn backend(&self) -> &str {
        self.0.get("backend").unwrap_or_default()
    }

    /// The strength in use, in the modes that may choose one.
    pub fn strength(&self) -> Option<f64> {
        self.0.get("strength").ok()
    }

    pub fn is_zero_copy(&self) -> bool {
        let has_frames = |field| self.0.get::<u64>(field).is_ok_and(|frames| frames > 0);
        has_frames("zero-copy-in") && has_frames("zero-copy-out")
    }
}
