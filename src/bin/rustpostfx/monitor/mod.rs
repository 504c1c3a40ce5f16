//! Collects the progress and the warnings of the file that is being filtered.

pub mod bar;
mod effect_warning;
mod follow_summary;
pub mod interrupt;
mod packaging_loss;
mod video_loss;
mod warning;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, mem};

pub use effect_warning::EffectWarning;
pub use follow_summary::{FollowSummary, Spans};
pub use packaging_loss::{EncodingCause, PackagingLoss};
use parking_lot::Mutex;
use remux::Loss;
use serde::{Deserialize, Serialize};
pub use video_loss::VideoLoss;
pub use warning::Warning;

/// Limits the output for a file with very many dropped items.
const MAX_WARNINGS: usize = 100;

#[derive(Default)]
pub struct Monitor {
    heartbeats: Arc<AtomicU64>,
    progress: Arc<Mutex<Progress>>,
    warnings: Mutex<Vec<Warning>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    pub frames_done: u64,
    /// 0 if it is unknown.
    pub frames_expected: u64,
    /// Whether the frames are being searched, before they are filtered.
    pub is_searching: bool,
    /// What the search has found, once it has ended.
    pub faces: Option<FaceSummary>,
    pub followed: Vec<FollowSummary>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FaceSummary {
    pub count: usize,
    /// The names of those that searched.
    pub models: Vec<String>,
}

impl FaceSummary {
    pub fn describe_count(&self) -> String {
        let unit = if self.count == 1 { "face" } else { "faces" };
        format!("{} {unit}", self.count)
    }

    pub fn describe_models(&self) -> String {
        self.models.join(" and ")
    }
}

impl fmt::Display for FaceSummary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Found {}. Searched with {}.",
            self.describe_count(),
            self.describe_models()
        )
    }
}

impl Monitor {
    /// A monitor that shares this one's progress, and keeps its warnings to itself.
    pub fn aside(&self) -> Self {
        Self {
            heartbeats: self.heartbeats.clone(),
            progress: self.progress.clone(),
            warnings: Mutex::default(),
        }
    }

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
            faces: progress.faces.take(),
            followed: mem::take(&mut progress.followed),
            ..Progress::default()
        };
    }

    pub fn expect_search(&self, frames_expected: u64) {
        self.expect_frames(frames_expected);
        self.progress.lock().is_searching = true;
    }

    pub fn found_faces(&self, summary: FaceSummary) {
        if summary.count == 0 {
            self.warn(Warning::NoFaces);
        }
        self.expect_frames(0);
        self.progress.lock().faces = Some(summary);
    }

    pub fn followed(&self, summary: FollowSummary) {
        if !summary.lost.0.is_empty() {
            self.warn(EffectWarning::SubjectLost {
                anchor: summary.anchor.clone(),
                times: summary.lost.clone(),
            });
        }
        // A subject that is back, but blurred or only in part, looks the same as one that is gone.
        if !summary.outside.0.is_empty() {
            self.warn(EffectWarning::SubjectOutside {
                anchor: summary.anchor.clone(),
                times: summary.outside.clone(),
            });
        }
        self.expect_frames(0);
        self.progress.lock().followed.push(summary);
    }

    pub fn count_frame(&self) {
        self.progress.lock().frames_done += 1;
    }

    pub fn progress(&self) -> Progress {
        self.progress.lock().clone()
    }

    pub fn warn(&self, warning: impl Into<Warning>) {
        let mut warnings = self.warnings.lock();
        let warning = if warnings.len() < MAX_WARNINGS {
            warning.into()
        } else {
            Warning::TooMany
        };
        if !warnings.iter().any(|earlier| warning.repeats(earlier)) {
            warnings.push(warning);
        }
    }

    pub fn warnings(&self) -> Vec<Warning> {
        self.warnings.lock().clone()
    }

    /// Returns the progress and the warnings, and resets both for the next file.
    pub fn take(&self) -> (Progress, Vec<Warning>) {
        let progress = mem::take(&mut *self.progress.lock());
        (progress, mem::take(&mut *self.warnings.lock()))
    }
}

impl remux::Observer for Monitor {
    fn heartbeat(&self) {
        self.heartbeat();
    }

    fn report(&self, loss: Loss) {
        self.warn(loss);
    }
}
