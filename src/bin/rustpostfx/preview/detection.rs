//! The passes over a file that find faces and follow subjects, and what they print.

use std::path::Path;

use anyhow::Result;

use super::print_line;
use crate::detection::{self, Search, Span};
use crate::effect::boxes::Anchor;
use crate::effect::{FaceSource, FoundBoxes, Stack};
use crate::monitor::Monitor;
use crate::monitor::bar::with_bar;
use crate::transcode::MediaFile;

/// Returns the faces of the file's first video track, or of its image.
pub fn find_faces(search: &Search, path: &Path, stack: &Stack) -> Result<FaceSource> {
    let file = MediaFile::open(path)?;
    let mut found = with_bar(&file.monitor, || search.in_file(&file, Span::default()))?;
    found.truncate(1);
    let summary = detection::report(&found, stack, &file.monitor)?;
    print_line(&summary.to_string());
    print_findings(&file.monitor);
    Ok(found[0].to_source())
}

pub fn follow(path: &Path, anchors: &[Anchor]) -> Result<FoundBoxes> {
    let file = MediaFile::open(path)?;
    let follow = || detection::follow(&file, anchors, Default::default());
    let followed = with_bar(&file.monitor, follow)?;
    print_findings(&file.monitor);
    Ok(followed)
}

pub fn print_findings(monitor: &Monitor) {
    for summary in monitor.progress().followed {
        print_line(&summary.to_string());
    }
    for warning in monitor.warnings() {
        print_line(&format!("warning: {warning}"));
    }
}
