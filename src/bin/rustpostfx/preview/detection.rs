//! `--faces` and `--follow` in the preview: a file is searched first, and a camera while it plays.

use std::path::Path;

use anyhow::Result;
use detect::MARGIN;
use frame::Edges;
use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;

use super::controls::print_line;
use crate::detection::{self, Found, Search, Span};
use crate::effect::{self, Effect, FoundBoxes};
use crate::monitor::bar::with_bar;
use crate::pipeline;
use crate::transcode::MediaFile;

/// Returns the faces of the file's first video track, or of its image.
pub fn find_faces(search: &Search, path: &Path, effect: &Effect) -> Result<Found> {
    let file = MediaFile::open(path)?;
    let mut found = with_bar(&file.monitor, || search.in_file(&file, Span::default()))?;
    found.truncate(1);
    let summary = detection::report(&found, effect, &file.monitor)?;
    print_line(&summary.to_string());
    print_warnings(&file);
    Ok(found.remove(0))
}

pub fn follow(path: &Path, effect: &Effect) -> Result<FoundBoxes> {
    let file = MediaFile::open(path)?;
    let follow = || detection::follow(&file, &effect.anchors, Default::default());
    let followed = with_bar(&file.monitor, follow)?;
    for summary in file.monitor.progress().followed {
        print_line(&summary.to_string());
    }
    print_warnings(&file);
    Ok(followed)
}

fn print_warnings(file: &MediaFile) {
    for warning in file.monitor.warnings() {
        print_line(&format!("warning: {warning}"));
    }
}

/// Returns a detector whose faces also get a margin. The filter's `roi-margin` would apply to the
/// boxes of `--region` too.
pub fn face_detector(search: &Search) -> Result<gst::Element> {
    let detector = search.element()?;
    pipeline::pad(&detector, "src")?.add_probe(gst::PadProbeType::BUFFER, |_, info| {
        if let Some(buffer) = info.buffer_mut() {
            add_margins(buffer.make_mut());
        }
        gst::PadProbeReturn::Ok
    });
    Ok(detector)
}

fn add_margins(buffer: &mut gst::BufferRef) {
    let read = |meta: gst::MetaRef<VideoRegionOfInterestMeta>| {
        let (x, y, width, height) = meta.rect();
        let edges = Edges::new([x, y].map(f64::from), [width, height].map(f64::from));
        let side = |name| meta.param("subject")?.get::<f64>(name).ok();
        Some((edges, [side("width")?, side("height")?]))
    };
    for (edges, size) in Vec::from_iter(buffer.iter_meta().filter_map(read)) {
        effect::attach_face(buffer, edges.grown(MARGIN), size);
    }
}
