//! The effect that the flags ask for.

mod flags;
mod stats;
mod values;

pub use stats::Stats;

use anyhow::Result;
use gst::prelude::*;

use crate::monitor::Monitor;
use crate::orientation::Orientation;
use crate::pipeline::{self, Pipeline};

const ELEMENT: &str = "rustpostfx";

/// X, Y, width and height, in the picture as it is shown.
type Region = [i32; 4];

#[derive(Clone, Default)]
pub struct Effect {
    /// Checked values, in GStreamer's notation. Only those that were given are set, so that the
    /// element can tell which its mode ignores.
    properties: Vec<(&'static str, String)>,
    regions: Vec<Region>,
}

impl Effect {
    /// An element for pictures that are stored as they are shown.
    pub fn element(&self) -> Result<gst::Element> {
        let element = pipeline::make(ELEMENT)?;
        for (name, value) in &self.properties {
            element.set_property_from_str(name, value);
        }
        set_regions(&element, self.regions.iter().copied());
        Ok(element)
    }

    /// An element for pictures that are stored at `size`, and turned when they are shown.
    pub fn element_for(
        &self,
        size: [u32; 2],
        orientation: Orientation,
        monitor: &Monitor,
    ) -> Result<gst::Element> {
        let element = self.element()?;
        let shown = orientation.turn(size).map(i64::from);
        for &[x, y, width, height] in &self.regions {
            let is_outside = |start: i32, length: i32, side| {
                i64::from(start) >= side || i64::from(start) + i64::from(length) <= 0
            };
            if is_outside(x, width, shown[0]) || is_outside(y, height, shown[1]) {
                let [w, h] = shown;
                monitor.warn(format!(
                    "The region {x},{y},{width},{height} is outside the picture of {w}x{h}."
                ));
            }
        }
        set_regions(
            &element,
            self.regions
                .iter()
                .map(|&region| as_stored(region, shown, orientation)),
        );
        let spreads = ["spread-x", "spread-y"];
        if self
            .properties
            .iter()
            .any(|(name, _)| spreads.contains(name))
        {
            let values = orientation.turn(spreads.map(|name| element.property::<f64>(name)));
            spreads
                .into_iter()
                .zip(values)
                .for_each(|(name, value)| element.set_property(name, value));
        }
        Ok(element)
    }

    /// While the result lives, other elements find the device open.
    pub fn hold_device(&self) -> Result<Pipeline> {
        let pipeline = Pipeline::of(&[self.element()?])?;
        pipeline.start(gst::State::Paused)?;
        Ok(pipeline)
    }
}

fn set_regions(element: &gst::Element, regions: impl Iterator<Item = Region>) {
    element.set_property("regions", gst::Array::new(regions.map(gst::Array::new)));
}

fn as_stored([x, y, width, height]: Region, shown: [i64; 2], orientation: Orientation) -> Region {
    let (start, size) = ([x, y], [width, height]);
    let start = [0, 1].map(|axis| {
        let mirrored = shown[axis] - i64::from(start[axis]) - i64::from(size[axis]);
        let mirrored = mirrored.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        if orientation.mirrors[axis] {
            mirrored
        } else {
            start[axis]
        }
    });
    let ([x, y], [width, height]) = (orientation.turn(start), orientation.turn(size));
    [x, y, width, height]
}
