//! The effect as a value, and an element with its properties.

use std::cmp::Ordering;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::thread::available_parallelism;

use anyhow::{Result, bail};
use frame::Size;
use gst::prelude::*;

use super::boxes::{Anchor, BoxLog, BoxTracks, Region};
use super::mask::MaskSource;
use super::properties::{self, ELEMENT, Properties, PropertyValue};
use crate::pipeline::{self, Pipeline};

/// What one core filters in the time that a GPU takes to open.
const PIXELS_PER_CORE: u64 = 200_000_000;
/// More cores than these hardly speed up a job of a few seconds.
const MAX_CORES: usize = 8;

/// What is done to the frames, and where in them.
#[derive(Clone, Default)]
pub struct Effect {
    /// Only those that were given, since the element chooses a strength that was not, and warns of
    /// a property that its mode ignores.
    pub properties: Properties,
    pub regions: Vec<Region>,
    pub anchors: Vec<Anchor>,
    pub box_path: Option<PathBuf>,
    pub mask_path: Option<PathBuf>,
    /// The model that gives each frame a mask of its people.
    pub person_model: Option<PathBuf>,
    /// The contents of the box file, once the caller has read it.
    pub tracks: Option<Arc<BoxTracks>>,
    pub mask: Option<Arc<dyn MaskSource>>,
    /// The boxes of `--faces`, once they have been found.
    pub faces: Option<Arc<FoundBoxes>>,
    /// Those of `anchors`, once they have been followed.
    pub followed: Option<Arc<FoundBoxes>>,
    /// It gets the boxes of every frame.
    pub box_log: Option<Arc<BoxLog>>,
    /// The ids of `faces`, or without those of `tracks`, that stay visible.
    pub kept_faces: Vec<u32>,
    /// The size that `regions` and `tracks` count in, if the frames are a smaller copy of that.
    pub full_size: Option<Size>,
    /// The element's `n-threads`, unless `properties` has that.
    pub thread_share: u32,
    /// An idle element, which keeps a GPU open for the jobs after the first that needs it.
    pub device_holder: Arc<OnceLock<Option<Pipeline>>>,
}

/// What a first pass has found in one video track or image.
pub struct FoundBoxes {
    pub tracks: BoxTracks,
    /// The size of the frames that were searched.
    pub size: Size,
}

impl Effect {
    /// Only converts the frames, which expands the limited range of ordinary video.
    pub fn conversion() -> Self {
        Self::default().with("mode", "none").with("backend", "cpu")
    }

    /// Chooses the value with this `nick` for an enum property.
    pub fn with(mut self, property: &'static str, nick: &str) -> Self {
        self.properties
            .insert(property, PropertyValue::Choice(nick.into()));
        self
    }

    /// Creates an element for whole frames.
    pub fn element(&self) -> Result<gst::Element> {
        let element = pipeline::make(ELEMENT)?;
        element.set_property("n-threads", self.thread_share);
        for (name, value) in &self.properties {
            value.set_on(&element, name);
        }
        Ok(element)
    }

    /// The nick that was given for an enum property, if any.
    pub fn choice(&self, property: &str) -> Option<&str> {
        match self.properties.get(property)? {
            PropertyValue::Choice(nick) => Some(nick),
            _ => None,
        }
    }

    /// The properties that decide the pixels, as `name=value`. One that repeats its default has no
    /// effect, unless it keeps the element from choosing a strength.
    pub fn pixel_settings(&self) -> Result<Vec<String>> {
        let element = self.element()?;
        let mut automatic = gstrustpostfx::strengths();
        automatic.retain(|_, strength| strength.is_automatic);
        let mut settings = Vec::new();
        for spec in properties::specs() {
            let name = spec.name();
            let order = element.property_value(name).compare(spec.default_value());
            let has_effect = order != Some(Ordering::Equal)
                || automatic.values().any(|strength| strength.property == name);
            if let Some(value) = self.properties.get(name)
                && properties::decides_pixels(&spec)
                && has_effect
            {
                settings.push(format!("{name}={value}"));
            }
        }
        Ok(settings)
    }

    /// Whether boxes or a mask limit the effect.
    pub fn has_regions(&self) -> bool {
        !self.regions.is_empty()
            || self.tracks.is_some()
            || self.faces.is_some()
            || !self.anchors.is_empty()
            || self.mask.is_some()
            || self.person_model.is_some()
    }

    /// Fails unless each of the faces to keep `exists`.
    pub fn check_kept_faces(&self, exists: impl Fn(u32) -> bool) -> Result<()> {
        if let Some(id) = self.kept_faces.iter().find(|&&id| !exists(id)) {
            bail!(
                "--keep-face {id}: no face has this id. `rustpostfx faces` shows the ids, and needs the same --face- flags."
            );
        }
        Ok(())
    }

    pub fn has_timed_boxes(&self) -> bool {
        self.tracks.is_some()
            || !self.anchors.is_empty()
            || self.regions.iter().any(Region::is_timed)
    }

    pub fn counts_frames(&self) -> bool {
        self.tracks.as_deref().is_some_and(BoxTracks::counts_frames)
    }

    /// Whether the flags ask for a GPU, however small the job is.
    pub fn names_gpu(&self) -> bool {
        self.properties.contains_key("adapter") || self.choice("backend") == Some("gpu")
    }

    /// The effect for a job of so many `pixels` in all frames, if that is known. Unless the flags
    /// name a device, the CPU gets a job that it would finish before a GPU has opened.
    pub fn for_job(&self, pixels: Option<u64>) -> Self {
        let cores = available_parallelism().map_or(1, |cores| cores.get().min(MAX_CORES));
        let is_small = pixels.is_some_and(|pixels| pixels <= PIXELS_PER_CORE * cores as u64);
        if is_small && !self.names_gpu() {
            return self.clone().with("backend", "cpu");
        }
        // An error is ignored here, since the job then fails with the same error.
        self.device_holder.get_or_init(|| self.hold_device().ok());
        self.clone()
    }

    fn hold_device(&self) -> Result<Pipeline> {
        let pipeline = Pipeline::of(&[self.element()?])?;
        pipeline.start(gst::State::Paused)?;
        Ok(pipeline)
    }
}
