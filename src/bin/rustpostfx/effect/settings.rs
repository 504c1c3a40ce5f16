//! One effect as a value, and an element with its properties.

use std::cmp::Ordering;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use frame::Size;
use gst::prelude::*;
use gstrustpostfx::Settings;

use super::boxes::{self, Anchor, BoxLog, BoxTracks, Region};
use super::mask::MaskSource;
use super::preset::Preset;
use super::properties::{self, ELEMENT, Properties, PropertyValue};
use crate::pipeline;

const GREEN_SCREEN: u32 = 0xff00_ff00;

/// What is done to the frames, and where in them.
#[derive(Clone, Default)]
pub struct Effect {
    pub preset: Option<Preset>,
    /// Only those that were given, since the element chooses a strength that was not, and warns of
    /// a property that its mode ignores. They override the preset's.
    pub properties: Properties,
    pub regions: Vec<Region>,
    pub anchors: Vec<Anchor>,
    pub box_path: Option<PathBuf>,
    pub mask_path: Option<PathBuf>,
    /// The model that gives each frame a mask of its people.
    pub person_model: Option<PathBuf>,
    pub hides_faces: bool,
    /// The ids that stay visible: of the faces if it hides those, and otherwise of `tracks`.
    pub kept_faces: Vec<u32>,
    /// The contents of the box file, once the caller has read it.
    pub tracks: Option<Arc<BoxTracks>>,
    pub mask: Option<Arc<dyn MaskSource>>,
    /// The boxes of `anchors`, once they have been followed.
    pub followed: Option<Arc<FoundBoxes>>,
    /// It gets the boxes of every frame.
    pub box_log: Option<Arc<BoxLog>>,
}

/// What a first pass has found in one video track or image.
pub struct FoundBoxes {
    pub tracks: BoxTracks,
    /// The size of the frames that were searched.
    pub size: Size,
}

impl Effect {
    /// Creates an element for whole frames.
    pub fn element(&self) -> Result<gst::Element> {
        let element = self.element_before_flags()?;
        self.configure(&element)?;
        Ok(element)
    }

    fn element_before_flags(&self) -> Result<gst::Element> {
        match &self.preset {
            Some(preset) => preset.element(),
            None => pipeline::make(ELEMENT),
        }
    }

    /// Sets the properties on an element that already has the preset's.
    pub fn configure(&self, element: &gst::Element) -> Result<()> {
        for (name, value) in &self.given_and_implied()? {
            value.set_on(element, name);
        }
        Ok(())
    }

    /// A mask of people selects their background, which `fill` makes a green screen.
    fn given_and_implied(&self) -> Result<Properties> {
        let mut all = self.properties.clone();
        if self.person_model.is_some() {
            all.entry("invert-regions")
                .or_insert(PropertyValue::Switch(true));
            let before = self.element_before_flags()?;
            let mode = all.get("mode").map(ToString::to_string);
            let is_fill = mode.unwrap_or(properties::nick_of(&before, "mode")) == "fill";
            if is_fill && before.property::<u32>("fill-color") == Settings::default().fill_color {
                all.entry("fill-color")
                    .or_insert(PropertyValue::Color(GREEN_SCREEN));
            }
        }
        Ok(all)
    }

    /// The properties that decide the pixels, as `name=value`. One that repeats its default has no
    /// effect, unless it overrides a preset or keeps the element from choosing a strength.
    pub fn pixel_settings(&self) -> Result<Vec<String>> {
        let element = self.element()?;
        let mut automatic = gstrustpostfx::strengths();
        automatic.retain(|_, strength| strength.is_automatic);
        let mut settings = self
            .preset
            .as_ref()
            .map_or(Ok(Vec::new()), Preset::contents)?;
        for (name, value) in self.given_and_implied()? {
            let spec = element.find_property(name).expect("it is a property");
            let order = element.property_value(name).compare(spec.default_value());
            let has_effect = order != Some(Ordering::Equal)
                || self.preset.is_some()
                || automatic.values().any(|strength| strength.property == name);
            if has_effect {
                settings.push(format!("{name}={value}"));
            }
        }
        Ok(settings)
    }

    /// Whether boxes are unwelcome: they would stay sharp like the people, and no flag says that this is meant.
    pub fn refuses_boxes(&self) -> bool {
        self.person_model.is_some() && !self.properties.contains_key("invert-regions")
    }

    /// Whether a flag gives boxes. They then take the place of a preset's regions.
    pub fn has_given_boxes(&self) -> bool {
        !self.regions.is_empty()
            || !self.anchors.is_empty()
            || self.box_path.is_some()
            || self.tracks.is_some()
    }

    pub fn has_boxes(&self) -> bool {
        self.has_given_boxes()
            || self.hides_faces
            || self.preset.as_ref().is_some_and(Preset::has_regions)
    }

    /// Whether boxes or a mask limit the effect.
    pub fn has_regions(&self) -> bool {
        self.has_boxes() || self.mask.is_some() || self.person_model.is_some()
    }

    /// Reads the box file, if there is one, and checks the ids to keep that refer to it.
    pub fn read_boxes(&mut self) -> Result<()> {
        if let Some(path) = &self.box_path {
            let tracks = boxes::read(path)?;
            if !self.hides_faces {
                self.check_kept_faces(|id| tracks.has_id(id))?;
            }
            self.tracks = Some(Arc::new(tracks));
        }
        Ok(())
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
}
