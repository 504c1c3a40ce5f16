//! An effect's tracks as a box file.

use std::fmt::Write;

use crate::effect::boxes::{BoxTracks, HEADER, MAX_ID, format_row};

pub fn box_file(tracks: &BoxTracks) -> String {
    // `--keep-face` reads from the last column whether a detector saw the face.
    let mut text = format!("{HEADER},confidence\n");
    for key in tracks.key_frames() {
        let id = match key.id.unwrap_or(0) {
            id if id > MAX_ID => format!("box-{}", id - MAX_ID),
            id => id.to_string(),
        };
        let row = format_row(&id, key.at.max(0), key.edges, key.face_size);
        let confidence = if key.is_detected { "detected" } else { "" };
        let _ = writeln!(text, "{row},{confidence}");
    }
    text
}
