//! What the work on one file shares with whoever watches it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use anyhow::{Result, ensure};
use parking_lot::Mutex;

#[derive(Default)]
pub struct Monitor {
    beats: AtomicU64,
    is_abandoned: AtomicBool,
    frames_done: AtomicU64,
    frames_expected: AtomicU64,
    warnings: Mutex<Vec<String>>,
}

impl Monitor {
    /// A sign of life. It fails once nobody waits for the result.
    pub fn beat(&self) -> Result<()> {
        self.beats.fetch_add(1, Relaxed);
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        ensure!(!self.is_abandoned.load(Relaxed), "The work was stopped.");
        Ok(())
    }

    pub fn beats(&self) -> u64 {
        self.beats.load(Relaxed)
    }

    pub fn abandon(&self) {
        self.is_abandoned.store(true, Relaxed);
    }

    pub fn expect_frames(&self, count: u64) {
        self.frames_expected.store(count, Relaxed);
    }

    pub fn count_frame(&self) {
        self.frames_done.fetch_add(1, Relaxed);
    }

    pub fn frames_done(&self) -> u64 {
        self.frames_done.load(Relaxed)
    }

    pub fn frames_expected(&self) -> u64 {
        self.frames_expected.load(Relaxed)
    }

    pub fn warn(&self, warning: impl Into<String>) {
        let (warning, mut warnings) = (warning.into(), self.warnings.lock());
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn left_out(&self, what: impl std::fmt::Display) {
        self.warn(format!("Left out: {what}."));
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().clone()
    }
}
