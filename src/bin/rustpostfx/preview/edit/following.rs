//! Follows a box through the file on another thread, so that the window goes on working.

use std::panic;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use frame::time::Time;

use super::boxes::BoxId;
use crate::detection;
use crate::effect::boxes::Anchor;
use crate::effect::{Effect, FoundBoxes};
use crate::monitor::Monitor;
use crate::preview::detection::print_findings;
use crate::transcode::MediaFile;

pub struct Following {
    id: BoxId,
    /// That of the frame in which the box fits.
    time: Time,
    monitor: Arc<Monitor>,
    thread: JoinHandle<Result<FoundBoxes>>,
}

impl Following {
    pub fn start(path: &Path, id: BoxId, anchor: Anchor) -> Result<Self> {
        let file = MediaFile::open(path)?;
        let monitor = file.monitor.clone();
        let follow = move || detection::follow(&file, &[anchor], Default::default());
        let thread = thread::Builder::new().spawn(follow)?;
        Ok(Self {
            id,
            time: anchor.time,
            monitor,
            thread,
        })
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    /// Puts the subject's way in the place of the box. Returns its new id, and what to tell the user.
    pub fn finish(self, effect: &mut Effect) -> Result<(Option<BoxId>, String)> {
        let outcome = self.thread.join();
        let found = outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))?;
        let id = self.id.replace_with(effect, &found.tracks, self.time);
        print_findings(&self.monitor);
        let mut sentences = Vec::new();
        for summary in self.monitor.progress().followed {
            sentences.push(format!("The subject was found at {}.", summary.covered));
            for cut in &summary.cuts {
                sentences.push(format!("It stops at a cut at {cut:.2} s."));
            }
            if !summary.lost.0.is_empty() {
                sentences.push(format!("It is lost at {}.", summary.lost));
            }
            if !summary.outside.0.is_empty() {
                sentences.push(format!(
                    "It seems to be outside the frame at {}.",
                    summary.outside
                ));
            }
        }
        Ok((id, sentences.join(" ")))
    }
}
