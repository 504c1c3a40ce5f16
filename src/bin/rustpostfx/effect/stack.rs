//! The effects of a run in their order, and what they share.

use std::sync::{Arc, OnceLock};
use std::thread::available_parallelism;

use anyhow::Result;
use frame::Size;
use gst::prelude::*;

use super::properties::{Properties, PropertyValue};
use super::settings::{Effect, FoundBoxes};
use crate::pipeline::Pipeline;

/// What one core filters in the time that a GPU takes to open.
const PIXELS_PER_CORE: u64 = 200_000_000;
/// More cores than these hardly speed up a job of a few seconds.
const MAX_CORES: usize = 8;

/// Each effect gets the result of the one before it.
#[derive(Clone, Default)]
pub struct Stack {
    pub effects: Vec<Effect>,
    /// The properties that choose the processor, and how frames get to it.
    pub processor: Properties,
    /// The faces in the unfiltered frames, for the effects that hide them.
    pub faces: Option<FaceSource>,
    /// The size that given boxes count in, if the frames are a smaller copy of that.
    pub full_size: Option<Size>,
    /// Each element's `n-threads`, unless `processor` has that.
    pub thread_share: u32,
    /// An idle element, which keeps a GPU open for the jobs after the first that needs it.
    pub device_holder: Arc<OnceLock<Option<Pipeline>>>,
}

#[derive(Clone)]
pub enum FaceSource {
    FirstPass(Arc<FoundBoxes>),
    /// A `rustpostfxfaces`, which searches a live source as it plays.
    Detector(gst::Element),
}

impl Stack {
    /// One effect for whole frames, with the mode of this nick, on the CPU.
    pub fn on_cpu(mode: &str) -> Self {
        let mut effect = Effect::default();
        effect
            .properties
            .insert("mode", PropertyValue::Choice(mode.into()));
        let stack = Self {
            effects: vec![effect],
            ..Self::default()
        };
        stack.with_cpu()
    }

    /// Only converts the frames, which expands the limited range of ordinary video.
    pub fn conversion() -> Self {
        Self::on_cpu("none")
    }

    fn with_cpu(mut self) -> Self {
        self.processor
            .insert("backend", PropertyValue::Choice("cpu".into()));
        self
    }

    /// Creates the element for the effect at `index`, as for whole frames.
    pub fn element(&self, index: usize) -> Result<gst::Element> {
        let element = self.effects[index].element()?;
        element.set_property("n-threads", self.thread_share);
        for (name, value) in &self.processor {
            value.set_on(&element, name);
        }
        Ok(element)
    }

    /// Whether boxes or a mask limit any effect.
    pub fn has_regions(&self) -> bool {
        self.effects.iter().any(Effect::has_regions)
    }

    pub fn has_timed_boxes(&self) -> bool {
        self.effects.iter().any(Effect::has_timed_boxes)
    }

    pub fn counts_frames(&self) -> bool {
        self.effects.iter().any(Effect::counts_frames)
    }

    pub fn follows(&self) -> bool {
        self.effects.iter().any(|effect| !effect.anchors.is_empty())
    }

    /// The effects that leave some of the faces of a search visible.
    pub fn keeping_found_faces(&self) -> impl Iterator<Item = &Effect> {
        let keeps = |effect: &&Effect| effect.hides_faces && !effect.kept_faces.is_empty();
        self.effects.iter().filter(keeps)
    }

    /// Whether the flags ask for a GPU, however small the job is.
    pub fn names_gpu(&self) -> bool {
        let gpu = PropertyValue::Choice("gpu".into());
        self.processor.contains_key("adapter") || self.processor.get("backend") == Some(&gpu)
    }

    /// The stack for a job of so many `pixels` in all frames, if that is known. Unless the flags
    /// name a device, the CPU gets a job that it would finish before a GPU has opened.
    pub fn for_job(&self, pixels: Option<u64>) -> Self {
        let cores = available_parallelism().map_or(1, |cores| cores.get().min(MAX_CORES));
        let most_pixels = PIXELS_PER_CORE * cores as u64 / self.effects.len() as u64;
        if pixels.is_some_and(|pixels| pixels <= most_pixels) && !self.names_gpu() {
            return self.clone().with_cpu();
        }
        // An error is ignored here, since the job then fails with the same error.
        self.device_holder.get_or_init(|| self.hold_device().ok());
        self.clone()
    }

    fn hold_device(&self) -> Result<Pipeline> {
        let pipeline = Pipeline::of(&[self.element(0)?])?;
        pipeline.start(gst::State::Paused)?;
        Ok(pipeline)
    }
}
