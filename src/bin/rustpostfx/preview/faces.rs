//! `--faces` in the preview: a file is searched first, and a camera while it plays.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use detect::{EXTENSION, MARGIN};
use frame::{Edges, PerAxis};
use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;
use parking_lot::Mutex;

use super::controls::print_line;
use crate::faces::{Found, Search};
use crate::monitor::bar::with_bar;
use crate::transcode::MediaFile;
use crate::{effect, faces, pipeline};

/// Returns the faces of the file's first video track, or of its image.
pub fn find(search: &Search, path: &Path) -> Result<Found> {
    let file = MediaFile::open(path)?;
    let search = || search.in_file(&file, &|_, _, _| ());
    let found = with_bar(&file.monitor, search)?.remove(0);
    file.monitor.found_faces(found.faces.len());
    let count = faces::describe_count(found.faces.len());
    print_line(&format!("Found {count}."));
    for warning in file.monitor.warnings() {
        print_line(&format!("warning: {warning}"));
    }
    Ok(found)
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
    by_id: HashMap<i32, Sighting>,
    /// The largest width and height so far.
    largest: PerAxis<f64>,
}

/// Where and when a face was last seen.
struct Sighting {
    edges: Edges,
    time: Instant,
}

impl HeldFaces {
    fn add_boxes(&mut self, buffer: &mut gst::Buffer) {
        let time = Instant::now();
        for meta in buffer.iter_meta::<VideoRegionOfInterestMeta>() {
            let (x, y, width, height) = meta.rect();
            let size = [width, height].map(f64::from);
            let edges = Edges::new([x, y].map(f64::from), size);
            self.by_id.insert(meta.id(), Sighting { edges, time });
            self.largest = [0, 1].map(|axis| self.largest[axis].max(size[axis]));
        }
        let hold = Duration::from_secs_f64(EXTENSION);
        self.by_id.retain(|_, last| time - last.time <= hold);
        for last in self.by_id.values() {
            effect::attach_face(buffer.make_mut(), last.edges.grown(MARGIN), self.largest);
        }
    }
}
