//! What is to be done to one frame, decided from one copy of the settings.

use super::error::Error;
use super::properties::Settings;
use crate::effects::{self, Request};
use crate::frame::Size;
use crate::plan::{Bounds, Mask};

#[derive(Clone)]
pub struct Cue {
    pub effect: effects::Settings,
    /// `None` for the whole frame.
    pub mask: Option<Mask>,
    pub zero_copy: bool,
    pub disable_passthrough: bool,
}

impl Cue {
    /// For a frame of this `size`, of which a player shows the part `shown`. `detected` is `None`
    /// if there are too many boxes.
    pub fn new(
        settings: &Settings,
        detected: Option<&[Bounds]>,
        size: Size,
        shown: Bounds,
    ) -> Result<Self, Error> {
        if let Some(&name) = settings.not_numbers.first() {
            return Err(Error::NotANumber(name));
        }
        let listed = settings.regions.within(shown)?;
        let mask = match detected {
            None => Some(Mask::everywhere()),
            // A forgotten list hides too much, never too little.
            Some(_) if listed.is_empty() && settings.wanted().is_none() => None,
            Some(detected) => Some(settings.style.mask(&listed, detected, size)),
        };
        Ok(Self {
            effect: settings.effect.clone(),
            mask,
            zero_copy: settings.zero_copy,
            disable_passthrough: settings.disable_passthrough,
        })
    }

    pub fn request(&self, interlaced: bool) -> Request {
        Request {
            settings: self.effect.clone(),
            interlaced,
            masked: self.mask.is_some(),
        }
    }
}
