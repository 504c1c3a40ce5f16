//! Writes an effect's boxes to a box file in the current folder.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::flags::named_after;
use crate::effect::boxes::{BoxTracks, HEADER, MAX_ID, format_row};
use crate::job;

/// A name for the boxes of `file` that nothing has yet.
pub fn unused_name(file: Option<&Path>) -> PathBuf {
    let mut path = named_after(file, "-boxes.csv");
    let mut number = 1;
    while path.symlink_metadata().is_ok() {
        number += 1;
        path = named_after(file, &format!("-boxes-{number}.csv"));
    }
    path
}

/// The box file is no more readable than the `file` that it is for.
pub fn write(path: &Path, tracks: &BoxTracks, file: Option<&Path>) -> Result<()> {
    // `--keep-face` reads from the last column whether a detector saw the face.
    let mut text = format!("{HEADER},confidence\n");
    for key in tracks.key_frames() {
        let id = match key.id.unwrap_or(0) {
            id if id > MAX_ID => format!("box-{}", id - MAX_ID),
            id => id.to_string(),
        };
        let row = format_row(&id, key.at.max(0), key.edges, key.face_size);
        let confidence = if key.is_detected { "detected" } else { "" };
        writeln!(text, "{row},{confidence}")?;
    }
    job::write_atomically(path, text.as_bytes(), file)
}
