//! Attaches faces to frames.

use std::collections::BTreeMap;

use detect::Face;
use frame::Size;
use gst_video::VideoRegionOfInterestMeta;

use crate::elements::metas::{FrameMeta, SearchMeta};

/// The faces of a frame, by their track's id.
pub type Faces = BTreeMap<u32, Face>;

/// The margin for a face that only one of the two searched frames around a frame has.
const UNMATCHED_MARGIN: f64 = 0.25;

/// The faces of a frame that is this `share` of the way from one searched frame to the next.
pub fn between(before: &Faces, after: &Faces, share: f64) -> Faces {
    let estimate = |(&id, face): (&u32, &Face)| {
        let edges = match before.get(&id).zip(after.get(&id)) {
            Some((before, after)) => before.edges.towards(after.edges, share),
            None => face.edges.grown(UNMATCHED_MARGIN),
        };
        (id, Face { edges, ..*face })
    };
    before.iter().chain(after).map(estimate).collect()
}

pub fn attach(buffer: &mut gst::Buffer, faces: &Faces, frame_size: Size) {
    SearchMeta { frame_size }.attach(buffer.make_mut());
    for (&id, face) in faces {
        if let Some(pixels) = face.edges.pixels_within(frame_size) {
            let mut meta =
                VideoRegionOfInterestMeta::add(buffer.make_mut(), "face", pixels.to_rect());
            meta.set_id(id.cast_signed());
            // Other detectors name the confidence in the same way.
            let detection = gst::Structure::builder("detection")
                .field("confidence", f64::from(face.confidence));
            meta.add_param(detection.build());
        }
    }
}
