//! Collects the progress and the warnings of the file that is being filtered.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

/// Limits the output for a file with very many dropped items.
const MAX_WARNINGS: usize = 100;

#[derive(Default)]
pub struct Monitor {
    heartbeats: AtomicU64,
    has_dropped_location: AtomicBool,
    progress: Mutex<Progress>,
    warnings: Mutex<Vec<String>>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Progress {
    pub frames_done: u64,
    /// 0 if it is unknown.
    pub frames_expected: u64,
    /// Whether the frames are being searched for faces, before they are filtered.
    pub is_searching: bool,
    /// How many faces the search has found, once it has ended.
    pub faces: Option<usize>,
}

impl Monitor {
    /// Records activity, which resets the stall timeout.
    pub fn heartbeat(&self) {
        self.heartbeats.fetch_add(1, Relaxed);
    }

    pub fn heartbeats(&self) -> u64 {
        self.heartbeats.load(Relaxed)
    }

    /// Sets the expected frame count, and resets the count of finished frames.
    pub fn expect_frames(&self, frames_expected: u64) {
        let mut progress = self.progress.lock();
        *progress = Progress {
            frames_expected,
            faces: progress.faces,
            ..Progress::default()
        };
    }

    pub fn expect_search(&self, frames_expected: u64) {
        self.expect_frames(frames_expected);
        self.progress.lock().is_searching = true;
    }

    pub fn found_faces(&self, count: usize) {
        *self.progress.lock() = Progress {
            faces: Some(count),
            ..Progress::default()
        };
        if count == 0 {
            self.warn("No face was found.");
        }
    }

    pub fn count_frame(&self) {
        self.progress.lock().frames_done += 1;
    }

    pub fn progress(&self) -> Progress {
        *self.progress.lock()
    }

    pub fn warn(&self, warning: impl Into<String>) {
        let mut warnings = self.warnings.lock();
        let warning = match warnings.len() {
            ..MAX_WARNINGS => warning.into(),
            _ => "There are more warnings, which are not shown.".into(),
        };
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn warn_dropped(&self, what: impl std::fmt::Display) {
        self.warn(format!("Dropped: {what}."));
    }

    /// Records that the place of the recording has been left out.
    pub fn note_dropped_location(&self) {
        self.has_dropped_location.store(true, Relaxed);
    }

    pub fn take_location_note(&self) -> bool {
        self.has_dropped_location.swap(false, Relaxed)
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().clone()
    }

    pub fn truncate_warnings(&self, count: usize) {
        self.warnings.lock().truncate(count);
    }

    /// Returns the progress and the warnings, and resets both for the next file.
    pub fn take(&self) -> (Progress, Vec<String>) {
        use std::mem::take;
        (
            take(&mut self.progress.lock()),
            take(&mut self.warnings.lock()),
        )
    }
}
