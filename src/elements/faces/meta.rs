//! Attaches faces to frames.

use detect::TrackedFace;
use gst_video::VideoRegionOfInterestMeta;

use crate::elements::metas::{FrameMeta, SearchMeta};

pub fn attach(buffer: &mut gst::BufferRef, faces: &[TrackedFace], search: SearchMeta) {
    search.attach(buffer);
    for face in faces {
        let Some(pixels) = face.edges.pixels_within(search.frame_size) else {
            continue;
        };
        let mut meta = VideoRegionOfInterestMeta::add(buffer, "face", pixels.to_rect());
        meta.set_id(face.id.cast_signed());
        // Other detectors name the confidence in the same way.
        let detection = gst::Structure::builder("detection")
            .field("confidence", f64::from(face.confidence))
            .field("estimated", !face.is_seen);
        meta.add_param(detection.build());
        // The box of a face that moves or was missed is larger than the face.
        let [width, height] = face.size;
        let subject = gst::Structure::builder("subject")
            .field("width", width)
            .field("height", height);
        meta.add_param(subject.build());
    }
}
