//! `--preset`: one of the element's built-in or saved presets.

use anyhow::{Context, Result};
use frame::Edges;
use gst::prelude::*;

use super::properties::ELEMENT;
use crate::pipeline;

#[derive(Clone)]
pub struct Preset {
    pub name: String,
    /// The command places these itself, since they refer to the frame as it is displayed.
    regions: Vec<Edges>,
    /// The height of frame that `regions` and the feather are meant for, or 0 if they are in pixels.
    reference_height: u32,
}

impl Preset {
    pub fn names() -> Vec<String> {
        let element = new_element().expect("the element is linked in");
        Vec::from_iter(element.preset_names().into_iter().map(String::from))
    }

    pub fn open(name: &str) -> Result<Self> {
        let mut preset = Self {
            name: name.into(),
            regions: Vec::new(),
            reference_height: 0,
        };
        let element = preset.loaded()?;
        let regions: gst::Array = element.property("regions");
        let regions: Option<_> = regions.iter().map(edges_of).collect();
        preset.regions = regions.context("its regions are not lists of four whole numbers")?;
        preset.reference_height = element.property("reference-height");
        Ok(preset)
    }

    fn loaded(&self) -> Result<gst::Preset> {
        let element = new_element()?;
        let unknown = || format!("the presets are {}", Self::names().join(", "));
        element.load_preset(&self.name).ok().with_context(unknown)?;
        Ok(element)
    }

    /// Returns an element with all its values but `regions`.
    pub fn element(&self) -> Result<gst::Element> {
        let element = self.loaded()?;
        element.set_property("regions", gst::Array::default());
        Ok(element.dynamic_cast().expect("it was made as an element"))
    }

    pub fn has_regions(&self) -> bool {
        !self.regions.is_empty()
    }

    /// Its regions in a frame that is displayed with this `height`.
    pub fn regions_for(&self, height: u32) -> impl Iterator<Item = Edges> {
        let reference = match self.reference_height {
            0 => height,
            reference => reference,
        };
        let scaled = move |edges: &Edges| edges.scaled([reference; 2], [height; 2]);
        self.regions.iter().map(scaled)
    }

    /// The `reference-height` with which the element, which sees only the stored frame, scales the
    /// feather by the displayed height.
    pub fn reference_height_for(&self, stored_height: u32, displayed_height: u32) -> u32 {
        let ratio = f64::from(stored_height) / f64::from(displayed_height);
        (f64::from(self.reference_height) * ratio).round() as u32
    }

    /// All that it holds, as lines of `name=value`, since a saved preset can change.
    pub fn contents(&self) -> Result<Vec<String>> {
        let element = self.loaded()?;
        let mut lines = vec![format!("preset={}", self.name)];
        for name in element.property_names() {
            // Only an unset string has no text.
            let value = element
                .property_value(&name)
                .serialize()
                .unwrap_or_default();
            lines.push(format!("preset-{name}={value}"));
        }
        if let Some(strengths) = element.meta(&self.name, "automatic") {
            lines.push(format!("preset-automatic={strengths}"));
        }
        Ok(lines)
    }
}

fn new_element() -> Result<gst::Preset> {
    let element = pipeline::make(ELEMENT)?.dynamic_cast().ok();
    element.context("The element has no presets.")
}

fn edges_of(region: &glib::SendValue) -> Option<Edges> {
    let values = region.get::<gst::ArrayRef>().ok()?;
    let number = |value: &glib::SendValue| value.transform::<f64>().ok()?.get::<f64>().ok();
    let numbers: Option<Vec<f64>> = values.iter().map(number).collect();
    match numbers?[..] {
        [x, y, width, height] if width > 0.0 && height > 0.0 => {
            Some(Edges::new([x, y], [width, height]))
        }
        _ => None,
    }
}
