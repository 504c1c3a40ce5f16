//! The faces of one video track or image, and the effect that hides them.

use std::sync::Arc;

use detect::{FaceTrack, TrackedBox};
use frame::time::Time;
use frame::{Edges, PerAxis, Size};

use crate::effect::boxes::{BoxTracks, KeyFrame};
use crate::effect::{Effect, FaceBoxes};

/// The result of a search.
#[derive(Default)]
pub struct Found {
    pub faces: Vec<FoundFace>,
    /// The size of the frames that were searched.
    pub size: Size,
    /// The size that a box file counts in, if these frames are a smaller copy of another track's.
    pub full_size: Option<Size>,
    /// The largest width and height of any face, without the margin.
    largest: PerAxis<f64>,
}

/// One face, with its boxes in the order of their times.
pub struct FoundFace {
    pub id: u32,
    pub boxes: Vec<FaceBox>,
}

/// A row of the box file.
pub struct FaceBox {
    pub time: Time,
    /// In whole pixels. It is not clipped to the frame, which would shrink an ellipse in it.
    pub edges: Edges,
    /// `None` where the face was not detected.
    pub confidence: Option<f32>,
}

impl Found {
    /// `times` are those of the frames. Ids follow `previous_id`.
    pub(super) fn new(tracks: &[FaceTrack], times: &[Time], size: Size, previous_id: u32) -> Self {
        // A box file cannot have one id twice at one time.
        let is_same_time = |a: &TrackedBox, b: &TrackedBox| times[a.frame] == times[b.frame];
        let merge = |same: &[TrackedBox]| {
            let all = same.iter().map(|each| each.edges);
            FaceBox {
                time: times[same[0].frame],
                edges: all.fold(same[0].edges, Edges::union).rounded_out(),
                confidence: same[0].confidence,
            }
        };
        let mut found = Self {
            size,
            ..Self::default()
        };
        for track in tracks {
            found.faces.push(FoundFace {
                id: previous_id + track.id,
                boxes: track.boxes.chunk_by(is_same_time).map(merge).collect(),
            });
            found.largest = [0, 1].map(|axis| found.largest[axis].max(track.size[axis]));
        }
        found
    }

    /// Returns `effect` with these faces among its boxes.
    pub fn hidden_by(&self, effect: &Effect) -> Effect {
        let key_frames = self.faces.iter().flat_map(|face| {
            face.boxes.iter().map(|each| KeyFrame {
                line: 0,
                id: Some(face.id),
                at: each.time,
                edges: each.edges,
            })
        });
        let faces = FaceBoxes {
            tracks: BoxTracks::in_time(key_frames.collect()),
            size: self.size,
            largest: self.largest,
        };
        Effect {
            faces: Some(Arc::new(faces)),
            ..effect.clone()
        }
    }
}
