//! The pipeline's clock, as an element sees it.

use gst::prelude::*;

/// `None` unless the element is playing: while it is paused, its base time is out of date.
pub fn running_time(element: &impl IsA<gst::Element>) -> Option<gst::ClockTime> {
    (element.current_state() == gst::State::Playing).then(|| element.current_running_time())?
}
