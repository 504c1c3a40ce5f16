//! What is to be done to one frame, decided from one copy of the settings.

use std::borrow::Cow;

use frame::Layout;

use super::properties::Settings;
use super::schedule::FrameTimes;
use crate::effects::{self, PlanParams};
use crate::elements::error::Error;
use crate::plan::Mask;

#[derive(Clone)]
pub struct FrameParams {
    pub times: FrameTimes,
    pub effect: effects::Settings,
    /// `None` for the whole frame.
    pub mask: Option<Mask>,
    pub zero_copy: bool,
    pub disable_passthrough: bool,
    /// Whether the next frame can be submitted before this one is done.
    pub may_overlap: bool,
    /// The most threads that the CPU backend may use for this frame.
    pub max_threads: usize,
}

impl FrameParams {
    pub fn new(settings: &Settings, times: FrameTimes, mask: Option<Mask>) -> Result<Self, Error> {
        settings.check()?;
        Ok(Self {
            times,
            effect: settings.effect.clone(),
            mask,
            zero_copy: settings.zero_copy,
            disable_passthrough: settings.disable_passthrough,
            may_overlap: false,
            max_threads: usize::MAX,
        })
    }

    pub fn plan_params(&self, interlaced: bool, force_plan: bool) -> PlanParams {
        let (settings, masked) = (self.effect.clone(), self.mask.is_some());
        PlanParams {
            settings,
            interlaced,
            masked,
            force_plan,
            is_for_cpu: false,
        }
    }

    pub fn mask_or_full(&self) -> Cow<'_, Mask> {
        self.mask
            .as_ref()
            .map_or_else(|| Cow::Owned(Mask::full()), Cow::Borrowed)
    }

    pub fn has_empty_mask(&self) -> bool {
        self.mask.as_ref().is_some_and(Mask::is_empty)
    }

    pub fn allow_passthrough(&self, layout: &Layout) -> bool {
        let has_no_plan = || effects::plan(&self.plan_params(false, false), layout).is_none();
        !self.disable_passthrough && (self.has_empty_mask() || has_no_plan())
    }
}
