//! Attaches each frame's boxes to it, as region of interest metas.

use std::sync::Arc;

use anyhow::{Result, ensure};
use gst_video::VideoRegionOfInterestMeta;

use super::settings::{Effect, FaceBoxes};
use crate::boxes::{Edges, Position, Region, Tracks};
use crate::display::DisplayTransform;

pub const ROI_TYPE: &str = "box";
/// Edges are clamped to this, so that a box's size fits its meta.
const FAR: f64 = 1e9;

pub struct RegionFeed {
    pub regions: Vec<Region>,
    tracks: Option<Arc<Tracks>>,
    pub faces: Option<Arc<FaceBoxes>>,
    has_checked_regions: bool,
    /// Whether a box of the box file, and each region, has been in any frame.
    was_shown: (bool, Vec<bool>),
}

impl RegionFeed {
    pub fn new(effect: &Effect) -> Self {
        Self {
            was_shown: (false, vec![false; effect.regions.len()]),
            regions: effect.regions.clone(),
            tracks: effect.tracks.clone(),
            faces: effect.faces.clone(),
            has_checked_regions: false,
        }
    }

    pub fn is_used(&self) -> bool {
        !self.regions.is_empty() || self.tracks.is_some() || self.faces.is_some()
    }

    /// Returns the boxes of a frame that is shown at these positions, or `None` if the frame is
    /// never shown and the boxes depend on the time.
    pub fn boxes(&mut self, positions: &[Position], size: [u32; 2]) -> Result<Option<Vec<Edges>>> {
        let is_timed = self.tracks.is_some()
            || self.faces.is_some()
            || self.regions.iter().any(Region::is_timed);
        if positions.is_empty() && is_timed {
            return Ok(None);
        }
        let mut boxes = Vec::new();
        for (tracks, position) in (self.tracks.iter().cycle()).zip(positions) {
            boxes.extend(tracks.boxes_at(position));
        }
        self.was_shown.0 |= boxes.iter().any(|&edges| is_inside(edges, size));
        for (faces, position) in (self.faces.iter().cycle()).zip(positions) {
            for edges in faces.tracks.boxes_at(position) {
                let scale = scale_between(faces.size, size)?;
                boxes.push(edges.map(|edge| edge * scale));
            }
        }
        for (index, region) in self.regions.iter().enumerate() {
            if positions.is_empty() || positions.iter().any(|at| region.exists_at(at)) {
                boxes.push(region.edges(size));
                (self.was_shown.1.get_mut(index).into_iter()).for_each(|shown| *shown = true);
            }
        }
        Ok(Some(boxes))
    }

    /// Returns warnings for the first frame, which is displayed at `size`.
    pub fn warnings_at_start(&mut self, size @ [width, height]: [u32; 2]) -> Vec<String> {
        if std::mem::replace(&mut self.has_checked_regions, true) {
            return Vec::new();
        }
        let outside = (self.regions.iter()).filter(|region| !is_inside(region.edges(size), size));
        outside
            .map(|region| format!("The region {region} is outside the {width}x{height} frame."))
            .collect()
    }

    pub fn warnings_at_end(&self) -> Vec<String> {
        let unused = (self.regions.iter().zip(&self.was_shown.1)).filter(|(_, shown)| !**shown);
        let file_was_unused = self.tracks.is_some() && !self.was_shown.0;
        unused
            .map(|(region, _)| format!("No frame lies within the times of the region {region}."))
            .chain(file_was_unused.then(|| "No box of the box file lies in any frame.".into()))
            .collect()
    }
}

/// In a video that changes its size, the search may have seen larger frames than a cut or the preview.
fn scale_between(searched: [u32; 2], size: [u32; 2]) -> Result<f64> {
    let [x, y] = [0, 1].map(|axis| f64::from(size[axis]) / f64::from(searched[axis]));
    ensure!(
        x <= 1.0 && (x / y - 1.0).abs() < 0.005,
        "The video changes its size and shape, so its faces can only be hidden by filtering all of it."
    );
    Ok(x)
}

fn is_inside([left, top, right, bottom]: Edges, [width, height]: [u32; 2]) -> bool {
    left < width.into() && top < height.into() && right > 0.0 && bottom > 0.0
}

/// `boxes` is `None` to filter the whole frame, which is displayed at `size`.
pub fn attach(
    buffer: &mut gst::BufferRef,
    boxes: Option<Vec<Edges>>,
    is_inverted: bool,
    size: [u32; 2],
    transform: DisplayTransform,
) {
    // An empty box covers nothing. It keeps the element from warning that it has found no boxes.
    VideoRegionOfInterestMeta::add(buffer, ROI_TYPE, (0, 0, 0, 0));
    let everything = || Vec::from_iter((!is_inverted).then_some([-1e6, -1e6, 1e6, 1e6]));
    for edges in boxes.unwrap_or_else(everything) {
        let [left, top, right, bottom] =
            (transform.to_stored(edges, size)).map(|edge| edge.clamp(-FAR, FAR));
        // Edges are rounded outwards, but not for an error in their last digits.
        let [x, y] = [left, top].map(|edge| (edge + 1e-6).floor() as i32);
        let [right, bottom] = [right, bottom].map(|edge| (edge - 1e-6).ceil() as i32);
        let [x, y, width, height] = [x, y, right - x, bottom - y].map(|value| value as u32);
        VideoRegionOfInterestMeta::add(buffer, ROI_TYPE, (x, y, width, height));
    }
}
