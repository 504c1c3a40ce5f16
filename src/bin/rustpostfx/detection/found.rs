//! The faces of one video track or image.

use std::collections::BTreeMap;
use std::sync::Arc;

use detect::{MARGIN, TrackedFace};
use frame::time::Time;
use frame::{Edges, PerAxis, Size};

use crate::effect::boxes::{BoxTracks, KeyFrame};
use crate::effect::{FaceSource, FoundBoxes};

/// The result of a search.
#[derive(Default)]
pub struct Found {
    /// The id of the video track.
    pub track: u64,
    /// The boxes of each id, in the order of their times.
    pub faces: BTreeMap<u32, Vec<FaceBox>>,
    /// The names of the models that searched.
    pub models: Vec<String>,
    /// The size of the frames that were searched.
    pub size: Size,
    /// The size that a box file counts in, if these frames are a smaller copy of another track's.
    pub full_size: Option<Size>,
    /// The largest width and height of any face, without the margin. One strength then serves the whole video.
    pub(super) largest: PerAxis<f64>,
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
    /// Adds a face of the frame at `time`, which is the latest so far.
    pub(super) fn add(&mut self, id: u32, time: Time, face: &TrackedFace) {
        self.largest = [0, 1].map(|axis| self.largest[axis].max(face.size[axis]));
        let edges = face.edges.grown(MARGIN).rounded_out();
        let boxes = self.faces.entry(id).or_default();
        match boxes.last_mut() {
            // A box file cannot have one id twice at one time.
            Some(last) if last.time == time => last.edges = last.edges.union(edges),
            _ => boxes.push(FaceBox {
                time,
                edges,
                confidence: face.is_seen.then_some(face.confidence),
            }),
        }
    }

    pub fn to_source(&self) -> FaceSource {
        let face_size = Some(self.largest.map(|side| side.ceil() as f32));
        let key_frames = self.faces.iter().flat_map(|(&id, boxes)| {
            boxes.iter().map(move |each| KeyFrame {
                is_detected: each.confidence.is_some(),
                face_size,
                ..KeyFrame::given(id, each.time, each.edges)
            })
        });
        let faces = FoundBoxes {
            tracks: BoxTracks::in_time(key_frames.collect()),
            size: self.size,
        };
        FaceSource::FirstPass(Arc::new(faces))
    }
}
