//! `--faces` in the preview: a file is searched first, and a camera while it plays.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use detect::{EXTENSION, Edges, MARGIN};
use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;
use parking_lot::Mutex;

use super::controls::print_line;
use crate::effect::{Effect, FrameBox};
use crate::faces::{Found, Search};
use crate::transcode::MediaFile;
use crate::{effect, faces, pipeline};

/// Returns `effect` with the faces of `file`. A camera has none yet.
pub fn find(search: &Search, file: Option<&Path>, effect: &Effect) -> Result<Effect> {
    let Some(path) = file else {
        return Ok(Found::default().hidden_by(effect));
    };
    let source = MediaFile::open(path)?;
    let search = || search.in_file(&source, &|_, _, _| ());
    let found = faces::with_progress_bar(&source.monitor, search)?.remove(0);
    source.monitor.found_faces(found.faces.len());
    let count = faces::describe_count(found.faces.len());
    print_line(&format!("Found {count}."));
    for warning in source.monitor.warnings() {
        print_line(&format!("warning: {warning}"));
    }
    Ok(found.hidden_by(effect))
}

/// Returns a detector that also widens and holds its faces. The filter's `roi-margin` and `roi-hold`
/// would apply to the boxes of `--region` too.
pub fn detector(search: &Search) -> Result<gst::Element> {
    let detector = search.element()?;
    let held = Mutex::new(HeldFaces::default());
    pipeline::pad(&detector, "src")?.add_probe(gst::PadProbeType::BUFFER, move |_, info| {
        if let Some(buffer) = info.buffer_mut() {
            held.lock().add_boxes(buffer);
        }
        gst::PadProbeReturn::Ok
    });
    Ok(detector)
}

#[derive(Default)]
struct HeldFaces {
    /// By their id, with the time at which each was last seen.
    boxes: HashMap<i32, (Edges, Instant)>,
    /// The largest width and height so far.
    largest: [f64; 2],
}

impl HeldFaces {
    fn add_boxes(&mut self, buffer: &mut gst::Buffer) {
        for meta in buffer.iter_meta::<VideoRegionOfInterestMeta>() {
            let (x, y, width, height) = meta.rect();
            let edges = Edges([x, y, x + width, y + height].map(|edge| edge as f32));
            self.boxes
                .insert(meta.id(), (edges.grown(MARGIN), Instant::now()));
            self.largest = [
                self.largest[0].max(width.into()),
                self.largest[1].max(height.into()),
            ];
        }
        self.boxes
            .retain(|_, (_, seen)| seen.elapsed() <= Duration::from_secs_f64(EXTENSION));
        let boxes = self.boxes.values().map(|(edges, _)| FrameBox {
            edges: edges.0.map(f64::from),
            face_size: Some(self.largest),
        });
        // A camera's frames are not turned, so their size does not matter.
        effect::attach_boxes(buffer.make_mut(), boxes, [0; 2], Default::default());
    }
}
