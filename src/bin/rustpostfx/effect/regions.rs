//! Attaches each frame's boxes to it, as region of interest metas.

use std::sync::Arc;

use anyhow::{Result, ensure};
use frame::DisplayTransform;
use gst_video::VideoRegionOfInterestMeta;

use super::settings::{Effect, FaceBoxes};
use crate::effect::boxes;
use crate::effect::boxes::{Edges, Position, Region, Tracks};

/// The value of `roi-type` that takes all boxes of [`attach`].
pub const ROI_TYPES: &str = "box,face";
/// Edges are clamped to this, so that a box's size fits its meta.
const FAR: f64 = 1e9;

pub struct FrameBox {
    pub edges: Edges,
    /// The width and the height of the face, if the box is around one.
    pub face_size: Option<[f64; 2]>,
}

impl From<Edges> for FrameBox {
    fn from(edges: Edges) -> Self {
        Self {
            edges,
            face_size: None,
        }
    }
}

pub struct RegionFeed {
    pub regions: Vec<Region>,
    tracks: Option<Arc<Tracks>>,
    faces: Option<Arc<FaceBoxes>>,
    full_size: Option<[u32; 2]>,
    has_checked_regions: bool,
    /// Whether a box of the box file has been in any frame.
    was_track_shown: bool,
    /// The same for each region.
    was_region_shown: Vec<bool>,
}

impl RegionFeed {
    pub fn new(effect: &Effect) -> Self {
        Self {
            regions: effect.regions.clone(),
            tracks: effect.tracks.clone(),
            faces: effect.faces.clone(),
            full_size: effect.full_size,
            has_checked_regions: false,
            was_track_shown: false,
            was_region_shown: vec![false; effect.regions.len()],
        }
    }

    pub fn is_used(&self) -> bool {
        !self.regions.is_empty() || self.tracks.is_some() || self.faces.is_some()
    }

    /// Returns the boxes of a frame that is displayed at `size`, and shown at these positions.
    pub fn boxes(&mut self, positions: &[Position], size: [u32; 2]) -> Result<Vec<FrameBox>> {
        let full_size = self.full_size.unwrap_or(size);
        let mut given = Vec::new();
        for (tracks, position) in (self.tracks.iter().cycle()).zip(positions) {
            given.extend(tracks.boxes_at(position));
        }
        self.was_track_shown |= given.iter().any(|&edges| is_inside(edges, full_size));
        for (index, region) in self.regions.iter().enumerate() {
            if positions.iter().any(|at| region.exists_at(at)) {
                given.push(region.edges(full_size));
                if let Some(was_shown) = self.was_region_shown.get_mut(index) {
                    *was_shown = true;
                }
            }
        }
        let in_frame = |edges| FrameBox::from(boxes::scaled(edges, full_size, size));
        let mut all = Vec::from_iter(given.into_iter().map(in_frame));
        for (faces, position) in (self.faces.iter().cycle()).zip(positions) {
            for edges in faces.tracks.boxes_at(position) {
                let scale = scale_between(faces.size, size)?;
                all.push(FrameBox {
                    edges: edges.map(|edge| edge * scale),
                    face_size: Some(faces.largest.map(|side| side * scale)),
                });
            }
        }
        Ok(all)
    }

    /// Returns warnings for the first frame, which is displayed at `size`.
    pub fn warnings_at_start(&mut self, size: [u32; 2]) -> Vec<String> {
        if std::mem::replace(&mut self.has_checked_regions, true) {
            return Vec::new();
        }
        let size @ [width, height] = self.full_size.unwrap_or(size);
        let outside = (self.regions.iter()).filter(|region| !is_inside(region.edges(size), size));
        outside
            .map(|region| format!("The region {region} is outside the {width}x{height} frame."))
            .collect()
    }

    pub fn warnings_at_end(&self) -> Vec<String> {
        let unused =
            (self.regions.iter().zip(&self.was_region_shown)).filter(|(_, shown)| !**shown);
        let file_was_unused = self.tracks.is_some() && !self.was_track_shown;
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

/// Attaches boxes to a frame that is displayed at `size`.
pub fn attach(
    buffer: &mut gst::BufferRef,
    boxes: impl IntoIterator<Item = FrameBox>,
    size: [u32; 2],
    transform: DisplayTransform,
) {
    // An empty box covers nothing. It keeps the element from warning that it has found no boxes.
    VideoRegionOfInterestMeta::add(buffer, "box", (0, 0, 0, 0));
    for FrameBox { edges, face_size } in boxes {
        let [left, top, right, bottom] =
            (transform.to_stored(edges, size)).map(|edge| edge.clamp(-FAR, FAR));
        // Edges are rounded outwards, but not for an error in their last digits.
        let [x, y] = [left, top].map(|edge| (edge + 1e-6).floor() as i32);
        let [right, bottom] = [right, bottom].map(|edge| (edge - 1e-6).ceil() as i32);
        let rect = [x, y, right - x, bottom - y].map(i32::cast_unsigned).into();
        let Some([width, height]) = face_size else {
            VideoRegionOfInterestMeta::add(buffer, "box", rect);
            continue;
        };
        let subject = gst::Structure::builder("subject")
            .field("width", width)
            .field("height", height);
        VideoRegionOfInterestMeta::add(buffer, "face", rect).add_param(subject.build());
    }
}
