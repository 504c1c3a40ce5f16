//! Attaches each frame's boxes to it, as region of interest metas.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use frame::{DisplayTransform, Edges, PerAxis, Size};
use gst_video::VideoRegionOfInterestMeta;

use super::boxes::{BoxSource, Keeping, Origin, Position, TrackBox};
use super::notes::FrameNotes;
use super::settings::{Effect, FoundBoxes};
use super::stack::{FaceSource, Stack};
use crate::monitor::EffectWarning;

/// The value of `roi-type` that takes all these boxes.
pub const ROI_TYPES: &str = "box,face";
pub const CHANGES_SIZE: &str = "The video changes its size, so --follow cannot place its boxes.";

/// The boxes of an effect, and which of them have been used.
pub struct RegionFeed {
    pub effect: Effect,
    /// Those of a first pass, if the effect hides faces.
    faces: Option<Arc<FoundBoxes>>,
    keeping: Keeping,
    full_size: Option<Size>,
    has_checked_regions: bool,
    /// Whether a box of the box file has been in any frame.
    was_track_shown: bool,
    /// The same for each region.
    was_region_shown: Vec<bool>,
}

impl RegionFeed {
    pub fn new(stack: &Stack, effect: &Effect, has_ellipses: bool) -> Result<Self> {
        let faces = match &stack.faces {
            _ if !effect.hides_faces => None,
            Some(FaceSource::FirstPass(faces)) => Some(faces.clone()),
            Some(FaceSource::Detector(_)) => None,
            None => bail!("A video track was not searched for faces."),
        };
        Ok(Self {
            effect: effect.clone(),
            faces,
            keeping: Keeping {
                ids: effect.kept_faces.clone(),
                has_ellipses,
            },
            full_size: stack.full_size,
            has_checked_regions: false,
            was_track_shown: false,
            was_region_shown: vec![false; effect.regions.len()],
        })
    }

    /// Attaches the boxes of a frame that is displayed at `size`.
    pub fn attach(
        &mut self,
        buffer: &mut gst::BufferRef,
        notes: &FrameNotes,
        size: Size,
        transform: DisplayTransform,
    ) -> Result<()> {
        // An empty box covers nothing. It keeps the element from warning that it has found no boxes.
        VideoRegionOfInterestMeta::add(buffer, "box", (0, 0, 0, 0));
        let full_size = self.full_size.unwrap_or(size);
        if self.effect.hides_faces {
            for face in &notes.faces {
                attach_face(buffer, face.edges, face.size);
            }
        }
        for position in &notes.positions {
            for (source, each) in self.boxes_at(position, size, full_size)? {
                if let Some(log) = &self.effect.box_log {
                    log.add(source, &each, position);
                }
                let stored = transform.to_stored(each.edges.scaled(full_size, size), size);
                if let Some(face_size) = each.face_size {
                    let face = Edges::new([0.0; 2], face_size.map(f64::from));
                    attach_face(buffer, stored, face.scaled(full_size, size).size());
                } else {
                    VideoRegionOfInterestMeta::add(buffer, "box", stored.rounded_out().to_rect());
                }
            }
        }
        Ok(())
    }

    /// The boxes of a frame that is displayed at `size`. They count in pixels of `full_size`.
    fn boxes_at(
        &mut self,
        position: &Position,
        size: Size,
        full_size: Size,
    ) -> Result<Vec<(BoxSource, TrackBox)>> {
        let mut boxes = Vec::new();
        if let Some(tracks) = &self.effect.tracks {
            // After a search, the ids to keep are those of its faces.
            let nobody = Keeping::default();
            let keeping = if self.effect.hides_faces {
                &nobody
            } else {
                &self.keeping
            };
            self.was_track_shown |= !keeping.ids.is_empty();
            for each in keeping.boxes_at(tracks, position) {
                self.was_track_shown |= each.edges.overlaps(Edges::of_frame(full_size));
                boxes.push((BoxSource::BoxFile, each));
            }
        }
        let mut add_region = |index: usize, edges| {
            let each = TrackBox {
                id: Some(index as u32 + 1),
                edges,
                origin: Origin::Given,
                face_size: None,
            };
            boxes.push((BoxSource::Region, each));
        };
        if let Some(preset) = &self.effect.preset
            && !self.effect.has_given_boxes()
        {
            for (index, edges) in preset.regions_for(full_size[1]).enumerate() {
                add_region(index, edges);
            }
        }
        for (index, region) in self.effect.regions.iter().enumerate() {
            if region.exists_at(position) {
                add_region(index, region.edges(full_size));
                if let Some(was_shown) = self.was_region_shown.get_mut(index) {
                    *was_shown = true;
                }
            }
        }
        if let Some(followed) = &self.effect.followed {
            ensure!(followed.size == full_size, CHANGES_SIZE);
            let all = followed.tracks.boxes_at(position);
            boxes.extend(all.map(|each| (BoxSource::Follow, each)));
        }
        if let Some(faces) = &self.faces {
            for mut each in self.keeping.boxes_at(&faces.tracks, position) {
                check_scale(faces.size, size)?;
                let scale = full_size[0] as f32 / faces.size[0] as f32;
                each.edges = each.edges.scaled(faces.size, full_size);
                each.face_size = each.face_size.map(|sides| sides.map(|side| side * scale));
                boxes.push((BoxSource::Face, each));
            }
        }
        Ok(boxes)
    }

    /// Returns warnings for the first frame, which is displayed at `size`.
    pub fn warnings_at_start(&mut self, size: Size) -> Vec<EffectWarning> {
        let mut warnings = Vec::new();
        if std::mem::replace(&mut self.has_checked_regions, true) {
            return warnings;
        }
        let frame = self.full_size.unwrap_or(size);
        for region in &self.effect.regions {
            if !region.edges(frame).overlaps(Edges::of_frame(frame)) {
                let region = region.to_string();
                warnings.push(EffectWarning::RegionOutside { region, frame });
            }
        }
        warnings
    }

    pub fn warnings_at_end(&self) -> Vec<EffectWarning> {
        let mut warnings = Vec::new();
        for (region, was_shown) in self.effect.regions.iter().zip(&self.was_region_shown) {
            if !was_shown {
                let region = region.to_string();
                warnings.push(EffectWarning::RegionUnused { region });
            }
        }
        if self.effect.tracks.is_some() && !self.was_track_shown {
            warnings.push(EffectWarning::BoxFileUnused);
        }
        warnings
    }
}

/// In a video that changes its size, the search may have seen larger frames than a cut or the preview.
fn check_scale(searched: Size, size: Size) -> Result<()> {
    let [x, y] = [0, 1].map(|axis| f64::from(size[axis]) / f64::from(searched[axis]));
    ensure!(
        x <= 1.0 && (x / y - 1.0).abs() < 0.005,
        "The video changes its size and shape, so its faces can only be hidden by filtering all of it."
    );
    Ok(())
}

/// Attaches a box in the stored frame. The element chooses a strength for a face of the given size.
fn attach_face(buffer: &mut gst::BufferRef, edges: Edges, [width, height]: PerAxis<f64>) {
    let subject = gst::Structure::builder("subject")
        .field("width", width)
        .field("height", height);
    let mut meta = VideoRegionOfInterestMeta::add(buffer, "face", edges.rounded_out().to_rect());
    meta.add_param(subject.build());
}
