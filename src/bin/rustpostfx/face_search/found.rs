//! The faces of one video track or image, and the effect that hides them.

use std::sync::Arc;

use gstrustpostfx::detection::Track;

use super::strength::Strength;
use crate::boxes::Tracks;
use crate::effect::Effect;
use crate::monitor::Monitor;
use crate::time::Time;

pub struct FaceTrack {
    pub id: u32,
    /// The width of the face where it is largest, in pixels.
    pub width: f32,
    pub boxes: Vec<FaceBox>,
}

pub struct FaceBox {
    pub time: Time,
    /// X, y, width and height, in the frame as it is displayed.
    pub pixels: [u32; 4],
    /// `None` where the face was not detected.
    pub confidence: Option<f32>,
}

impl FaceTrack {
    /// `times` are those of the frames, which have this `size`. Ids follow `previous_id`.
    pub(super) fn new(track: Track, times: &[Time], size: [u32; 2], previous_id: u32) -> Self {
        // A box file cannot have one id twice at one time.
        let moments = track
            .boxes
            .chunk_by(|a, b| times[a.frame] == times[b.frame]);
        let boxes = moments.filter_map(|same| {
            let edges = same
                .iter()
                .map(|each| each.edges)
                .reduce(|a, b| a.union(b))?;
            Some(FaceBox {
                time: times[same[0].frame],
                pixels: edges.pixels(size)?,
                confidence: same[0].confidence,
            })
        });
        Self {
            id: previous_id + track.id,
            width: track.width,
            boxes: boxes.collect(),
        }
    }

    pub fn largest_width(faces: &[Self]) -> f32 {
        faces.iter().map(|face| face.width).fold(0.0, f32::max)
    }

    /// Returns `effect` with these faces among its boxes, and strong enough to hide them.
    pub fn hidden_by(faces: &[Self], effect: &Effect, monitor: &Monitor) -> Effect {
        let key_frames = faces.iter().flat_map(|face| {
            face.boxes.iter().map(|each| {
                let [x, y, width, height] = each.pixels.map(f64::from);
                (face.id, each.time, [x, y, x + width, y + height])
            })
        });
        let mut effect = Effect {
            faces: Some(Arc::new(Tracks::in_time(key_frames))),
            ..effect.clone()
        };
        if !faces.is_empty() {
            match Strength::to_hide(Self::largest_width(faces), &effect) {
                Strength::Set(name, value) => effect.properties.push((name, value.to_string())),
                Strength::Warn(warning) => monitor.warn(warning),
                Strength::Keep => {}
            }
        }
        effect
    }
}
