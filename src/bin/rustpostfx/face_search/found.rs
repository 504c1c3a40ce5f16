//! The faces of one video track or image, and the effect that hides them.

use std::sync::Arc;

use gstrustpostfx::detection::Track;

use super::strength::Strength;
use crate::boxes::{Edges, Tracks};
use crate::effect::{Effect, FaceBoxes};
use crate::monitor::Monitor;
use crate::time::Time;

/// A face is at least this wide for its height, unless the pixels are not square.
const FACE_ASPECT: f32 = 0.7;

#[derive(Default)]
pub struct Found {
    pub faces: Vec<FaceTrack>,
    /// The size of the frames that were searched.
    pub size: [u32; 2],
    /// The width of the largest face, in pixels.
    pub largest: f32,
}

pub struct FaceTrack {
    pub id: u32,
    pub boxes: Vec<FaceBox>,
}

pub struct FaceBox {
    pub time: Time,
    /// In whole pixels. It is not clipped to the frame, which would shrink an ellipse in it.
    pub edges: Edges,
    /// `None` where the face was not detected.
    pub confidence: Option<f32>,
}

impl Found {
    /// `times` are those of the frames. Ids follow `previous_id`.
    pub(super) fn new(tracks: &[Track], times: &[Time], size: [u32; 2], previous_id: u32) -> Self {
        let convert = |track: &Track| {
            // A box file cannot have one id twice at one time.
            let moments = (track.boxes).chunk_by(|a, b| times[a.frame] == times[b.frame]);
            let boxes = moments.map(|same| {
                let [left, top, right, bottom] = (same.iter())
                    .fold(same[0].edges, |all, each| all.union(each.edges))
                    .0;
                FaceBox {
                    time: times[same[0].frame],
                    edges: [left.floor(), top.floor(), right.ceil(), bottom.ceil()].map(f64::from),
                    confidence: same[0].confidence,
                }
            });
            FaceTrack {
                id: previous_id + track.id,
                boxes: boxes.collect(),
            }
        };
        let widths = (tracks.iter()).map(|track| track.size[0].max(FACE_ASPECT * track.size[1]));
        Self {
            faces: tracks.iter().map(convert).collect(),
            size,
            largest: widths.fold(0.0, f32::max),
        }
    }

    /// Returns `effect` with these faces among its boxes, and strong enough to hide them.
    pub fn hidden_by(&self, effect: &Effect, monitor: &Monitor) -> Effect {
        let key_frames = (self.faces.iter())
            .flat_map(|face| (face.boxes.iter()).map(|each| (face.id, each.time, each.edges)));
        let faces = FaceBoxes {
            tracks: Tracks::in_time(key_frames),
            size: self.size,
            unsearched: Strength::needed(self.size[0].min(self.size[1]) as f32, effect.mode()),
        };
        let mut effect = Effect {
            faces: Some(Arc::new(faces)),
            ..effect.clone()
        };
        match Strength::to_hide(self.largest, &effect) {
            Strength::Set(name, value) => effect.properties.push((name, value.to_string())),
            Strength::Warn(warning) => monitor.warn(warning),
            Strength::Keep => {}
        }
        (Strength::spread_warning(&effect).into_iter()).for_each(|warning| monitor.warn(warning));
        effect
    }
}
