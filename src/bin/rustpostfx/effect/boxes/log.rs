//! `--save-boxes`: collects the boxes that each frame gets, and writes them as a box file.

use std::collections::HashMap;
use std::fmt::Write;
use std::mem;
use std::path::PathBuf;

use frame::time::Time;
use frame::{Edges, PerAxis};
use parking_lot::Mutex;

use super::position::Position;
use super::rows::{HEADER, MAX_ID, format_row};
use super::tracks::TrackBox;

/// Where a box comes from. It begins the box's id in the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BoxSource {
    Face,
    Follow,
    Region,
    BoxFile,
}

pub struct BoxLog {
    /// Where it is to be saved.
    pub path: PathBuf,
    entries: Mutex<Vec<Entry>>,
}

#[derive(PartialEq)]
struct Entry {
    track: Option<(BoxSource, u32)>,
    time: Time,
    frame: u64,
    edges: Edges,
    face_size: Option<PerAxis<f32>>,
}

impl BoxLog {
    pub fn new(path: PathBuf) -> Self {
        let entries = Mutex::default();
        Self { path, entries }
    }

    pub fn add(&self, source: BoxSource, each: &TrackBox, at: &Position) {
        self.entries.lock().push(Entry {
            track: each.id.map(|id| (source, id)),
            time: at.time,
            frame: at.number,
            edges: each.edges.rounded_out(),
            face_size: each.face_size,
        });
    }

    pub fn take_box_file(&self) -> String {
        let mut entries = mem::take(&mut *self.entries.lock());
        entries.sort_by_key(|entry| (entry.track, entry.time));
        // Several video tracks have the same boxes.
        entries.dedup();
        entries.retain(|entry| entry.edges.area() > 0.0);
        let mut file = format!("{HEADER}\n");
        let mut counts = HashMap::new();
        // A track would bridge the frames that had no box, so it gets a new id after them.
        let joins = |a: &Entry, b: &Entry| {
            a.track.is_some() && a.track == b.track && b.frame == a.frame + 1 && b.time > a.time
        };
        for run in entries.chunk_by(joins) {
            let count = counts.entry(run[0].track).or_insert(0);
            *count += 1;
            let id = run[0]
                .track
                .map_or(String::new(), |track| id(track, *count));
            for still in run.chunk_by(|a, b| a.edges == b.edges && a.face_size == b.face_size) {
                for entry in still.first().into_iter().chain(still[1..].last()) {
                    let row = format_row(&id, entry.time, entry.edges, entry.face_size);
                    let _ = writeln!(file, "{row}");
                }
            }
        }
        file
    }
}

/// A face has the id that `rustpostfx faces` gives it.
fn id((source, mut number): (BoxSource, u32), run: usize) -> String {
    let kind = match source {
        BoxSource::Face => "",
        BoxSource::Follow => "follow-",
        BoxSource::Region => "region-",
        BoxSource::BoxFile if number > MAX_ID => {
            number -= MAX_ID;
            "named-"
        }
        BoxSource::BoxFile => "box-",
    };
    match run {
        1 => format!("{kind}{number}"),
        _ => format!("{kind}{number}/{run}"),
    }
}
