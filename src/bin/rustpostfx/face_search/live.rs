//! Finds the faces of a camera while it plays.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;
use gstrustpostfx::detection::{EXTENSION, Edges, MARGIN};
use parking_lot::Mutex;

use super::search::Search;
use super::strength::Strength;
use crate::effect::{Effect, ROI_TYPE};
use crate::pipeline;

/// Returns a detector whose faces `filter` takes as boxes. It raises the filter's strength
/// whenever a face is larger than all before it.
pub fn live_detector(
    search: &Search,
    effect: &Effect,
    filter: &gst::Element,
) -> Result<gst::Element> {
    let detector = pipeline::make("rustpostfxfaces")?;
    detector.set_properties(&[
        ("model", &search.model),
        ("threshold", &search.settings.threshold),
        ("min-size", &search.settings.min_size),
    ]);
    let (effect, filter) = (effect.clone(), filter.clone());
    let state = Mutex::new((HashMap::new(), 0));
    pipeline::pad(&detector, "src")?.add_probe(gst::PadProbeType::BUFFER, move |_, info| {
        let (Some(buffer), (held, largest)) = (info.buffer_mut(), &mut *state.lock()) else {
            return gst::PadProbeReturn::Ok;
        };
        for meta in buffer.iter_meta::<VideoRegionOfInterestMeta>() {
            let (x, y, width, height) = meta.rect();
            let edges = Edges([x, y, x + width, y + height].map(|edge| edge as f32));
            held.insert(meta.id(), (edges.grown(MARGIN), Instant::now()));
            if width > std::mem::replace(largest, width.max(*largest))
                && let Strength::Set(name, value) = Strength::to_hide(width as f32, &effect)
            {
                filter.set_property_from_str(name, &value.to_string());
            }
        }
        // The filter's own `roi-margin` and `roi-hold` would apply to the boxes of `--region` too.
        held.retain(|_, (_, seen)| seen.elapsed() <= Duration::from_secs_f64(EXTENSION));
        for pixels in held
            .values()
            .filter_map(|(edges, _)| edges.pixels([u32::MAX; 2]))
        {
            VideoRegionOfInterestMeta::add(buffer.make_mut(), ROI_TYPE, pixels.into());
        }
        gst::PadProbeReturn::Ok
    });
    Ok(detector)
}
