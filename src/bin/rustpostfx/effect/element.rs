//! Creates and configures the `rustpostfx` element.

use anyhow::{Result, ensure};
use gst::prelude::*;

use super::values::Region;
use crate::display::DisplayTransform;
use crate::monitor::Monitor;
use crate::pipeline::{self, Pipeline};

pub const ELEMENT: &str = "rustpostfx";

#[derive(Clone, Default)]
pub struct Effect {
    /// Validated values in GStreamer's string syntax. Only the flags that were given are set, so
    /// that the element can warn about those that its mode ignores.
    pub(super) properties: Vec<(&'static str, String)>,
    pub(super) regions: Vec<Region>,
}

impl Effect {
    /// Creates an element for frames that need no crop or rotation.
    pub fn element(&self) -> Result<gst::Element> {
        let element = pipeline::make(ELEMENT)?;
        for (name, value) in &self.properties {
            element.set_property_from_str(name, value);
        }
        set_regions(&element, self.regions.iter().copied());
        Ok(element)
    }

    pub fn has_regions(&self) -> bool {
        !self.regions.is_empty()
    }

    /// Creates an element for frames that are stored at `size` and displayed through `transform`.
    pub fn element_for(
        &self,
        size: [u32; 2],
        transform: DisplayTransform,
        monitor: &Monitor,
    ) -> Result<gst::Element> {
        let (element, transform) = (self.element()?, transform.within(size));
        let DisplayTransform {
            crop: [before, after],
            orientation,
        } = transform;
        ensure!(
            !orientation.is_oblique || !self.has_regions(),
            "The frame is displayed tilted, or at an angle that is no multiple of 90°, so regions cannot be placed."
        );
        let cropped = [0, 1].map(|axis| size[axis] - before[axis] - after[axis]);
        let shown = orientation.transpose(cropped).map(i64::from);
        for &[x, y, width, height] in &self.regions {
            let is_outside = |start: i32, length: i32, side| {
                i64::from(start) >= side || i64::from(start) + i64::from(length) <= 0
            };
            if is_outside(x, width, shown[0]) || is_outside(y, height, shown[1]) {
                let [w, h] = shown;
                monitor.warn(format!(
                    "The region {x},{y},{width},{height} is outside the {w}x{h} frame."
                ));
            }
        }
        let regions = self.regions.iter();
        set_regions(
            &element,
            regions.map(|&region| to_stored_region(region, shown, transform)),
        );
        let spreads = ["spread-x", "spread-y"];
        if self
            .properties
            .iter()
            .any(|(name, _)| spreads.contains(name))
        {
            let values = orientation.transpose(spreads.map(|name| element.property::<f64>(name)));
            spreads
                .into_iter()
                .zip(values)
                .for_each(|(name, value)| element.set_property(name, value));
        }
        Ok(element)
    }

    /// Keeps the GPU device open while the result lives, so that other elements need not reopen it.
    pub fn hold_device(&self) -> Result<Pipeline> {
        let pipeline = Pipeline::of(&[self.element()?])?;
        pipeline.start(gst::State::Paused)?;
        Ok(pipeline)
    }
}

fn set_regions(element: &gst::Element, regions: impl Iterator<Item = Region>) {
    element.set_property("regions", gst::Array::new(regions.map(gst::Array::new)));
}

fn to_stored_region(
    [x, y, width, height]: Region,
    shown: [i64; 2],
    transform: DisplayTransform,
) -> Region {
    let (start, size, orientation) = (
        [x, y].map(i64::from),
        [width, height],
        transform.orientation,
    );
    let start = orientation.transpose([0, 1].map(|axis| match orientation.mirrors[axis] {
        true => shown[axis] - start[axis] - i64::from(size[axis]),
        false => start[axis],
    }));
    let [x, y] = [0, 1].map(|axis| {
        (start[axis] + i64::from(transform.crop[0][axis])).clamp(i32::MIN.into(), i32::MAX.into())
            as i32
    });
    let [width, height] = orientation.transpose(size);
    [x, y, width, height]
}
