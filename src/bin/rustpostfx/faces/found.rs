//! The faces of one video track or image, and the effect that hides them.

use std::sync::Arc;

use detect::Track;
use frame::time::Time;

use crate::effect::boxes::{Edges, Tracks};
use crate::effect::{Effect, FaceBoxes};

#[derive(Default)]
pub struct Found {
    pub faces: Vec<FaceTrack>,
    /// The size of the frames that were searched.
    pub size: [u32; 2],
    /// The size that a box file counts in, if these frames are a smaller copy of another track's.
    pub full_size: Option<[u32; 2]>,
    /// The largest width and height of any face, without the margin.
    largest: [f32; 2],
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
        let longest = |axis: usize| {
            tracks
                .iter()
                .map(|track| track.size[axis])
                .fold(0.0, f32::max)
        };
        Self {
            faces: tracks.iter().map(convert).collect(),
            size,
            full_size: None,
            largest: [longest(0), longest(1)],
        }
    }

    /// Returns `effect` with these faces among its boxes.
    pub fn hidden_by(&self, effect: &Effect) -> Effect {
        let key_frames = (self.faces.iter())
            .flat_map(|face| (face.boxes.iter()).map(|each| (face.id, each.time, each.edges)));
        let faces = FaceBoxes {
            tracks: Tracks::in_time(key_frames),
            size: self.size,
            largest: self.largest.map(f64::from),
        };
        Effect {
            faces: Some(Arc::new(faces)),
            ..effect.clone()
        }
    }
}
