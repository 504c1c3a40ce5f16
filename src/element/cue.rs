//! What is to be done to one frame, decided from one copy of the settings.

use gst::ClockTime;

use super::error::Error;
use super::properties::Settings;
use super::roi::{Boxes, Wanted};
use crate::effects;
use crate::plan::Mask;

#[derive(Clone)]
pub struct Cue {
    pub effect: effects::Settings,
    /// `None` for the whole frame.
    pub mask: Option<Mask>,
    pub zero_copy: bool,
    pub disable_passthrough: bool,
}

impl Cue {
    pub fn new(
        settings: Settings,
        boxes: &mut Boxes,
        buffer: &gst::BufferRef,
        stream_time: Option<ClockTime>,
    ) -> Result<Self, Error> {
        let (listed, style, size) = (settings.regions.parsed?, settings.style, boxes.frame_size());
        let mask = match settings.roi_type.as_deref().and_then(Wanted::new) {
            Some(wanted) => {
                let hold = ClockTime::from_mseconds(settings.roi_hold_ms.into());
                Some(match boxes.advance(buffer, stream_time, &wanted, hold) {
                    Some(detected) => style.mask(&listed, &detected, size),
                    None => Mask::everywhere(),
                })
            }
            // A forgotten list hides too much, never too little.
            None if listed.is_empty() => None,
            None => Some(style.mask(&listed, &[], size)),
        };
        Ok(Self {
            effect: settings.effect,
            mask,
            zero_copy: settings.zero_copy,
            disable_passthrough: settings.disable_passthrough,
        })
    }
}
