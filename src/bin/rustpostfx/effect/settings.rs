//! The values of the effect's flags, and an element with those properties.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::thread::available_parallelism;

use anyhow::Result;
use gst::prelude::*;

use super::mask::MaskSource;
use crate::effect::boxes::{Region, Tracks};
use crate::pipeline;
use crate::pipeline::Pipeline;

pub const ELEMENT: &str = "rustpostfx";

/// What one core filters while a GPU opens. Beyond eight cores, a job this small gains little.
const PIXELS_PER_CORE: u64 = 200_000_000;
const MAX_CORES: usize = 8;

#[derive(Clone, Default)]
pub struct Effect {
    /// Validated values in GStreamer's string syntax. Only the flags that were given are set, so
    /// that the element can warn about those that its mode ignores.
    pub properties: Vec<(&'static str, String)>,
    pub regions: Vec<Region>,
    pub box_path: Option<PathBuf>,
    pub mask_path: Option<PathBuf>,
    /// The contents of the two files, once the caller has loaded them.
    pub tracks: Option<Arc<Tracks>>,
    pub mask: Option<Arc<dyn MaskSource>>,
    /// The boxes of `--faces`, once they have been found.
    pub faces: Option<Arc<FaceBoxes>>,
    /// The size that `regions` and `tracks` count in, if the frames are a smaller copy of that.
    pub full_size: Option<[u32; 2]>,
    /// An idle element, which keeps a GPU open for the jobs after the first that needs it.
    pub device_holder: Arc<OnceLock<Option<Pipeline>>>,
}

pub struct FaceBoxes {
    pub tracks: Tracks,
    /// The size of the frames that were searched.
    pub size: [u32; 2],
    /// The largest width and height of any face. Its boxes are larger, and change with each frame.
    pub largest: [f64; 2],
}

impl Effect {
    /// Only converts the frames, which expands the limited range of ordinary video.
    pub fn conversion() -> Self {
        Self {
            properties: vec![("mode", "none".into()), ("backend", "cpu".into())],
            ..Self::default()
        }
    }

    /// Creates an element for whole frames.
    pub fn element(&self) -> Result<gst::Element> {
        let element = pipeline::make(ELEMENT)?;
        for (name, value) in &self.properties {
            element.set_property_from_str(name, value);
        }
        Ok(element)
    }

    /// The value of a property's flag, if it was given.
    pub fn given(&self, property: &str) -> Option<&str> {
        (self.properties.iter().find(|(name, _)| *name == property)).map(|(_, value)| &**value)
    }

    pub fn mode(&self) -> &str {
        self.given("mode").unwrap_or("gaussian")
    }

    /// Whether boxes or a mask limit the effect.
    pub fn has_regions(&self) -> bool {
        !self.regions.is_empty()
            || self.tracks.is_some()
            || self.faces.is_some()
            || self.mask.is_some()
    }

    pub fn has_timed_boxes(&self) -> bool {
        self.tracks.is_some() || self.regions.iter().any(Region::is_timed)
    }

    pub fn counts_frames(&self) -> bool {
        (self.tracks.as_ref()).is_some_and(|tracks| tracks.counts_frames())
    }

    /// The effect for a job of so many `pixels` in all frames, if that is known. Unless the flags
    /// name a device, the CPU gets a job that it would finish before a GPU has opened.
    pub fn for_job(&self, pixels: Option<u64>) -> Self {
        let cores = available_parallelism().map_or(1, |cores| cores.get().min(MAX_CORES));
        let is_small = pixels.is_some_and(|pixels| pixels <= PIXELS_PER_CORE * cores as u64);
        let is_automatic = self.given("adapter").is_none()
            && self
                .given("backend")
                .is_none_or(|backend| backend == "auto");
        let mut effect = self.clone();
        if is_automatic && is_small {
            effect.properties.push(("backend", "cpu".into()));
        } else {
            // An error is ignored here, since the job then fails with the same error.
            self.device_holder.get_or_init(|| self.hold_device().ok());
        }
        effect
    }

    fn hold_device(&self) -> Result<Pipeline> {
        let pipeline = Pipeline::of(&[self.element()?])?;
        pipeline.start(gst::State::Paused)?;
        Ok(pipeline)
    }
}
