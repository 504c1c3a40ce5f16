//! Progress on standard error: bars on a terminal, and a plain line now and then elsewhere.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar};

use super::files::printable;
use super::plan::Job;
use crate::monitor::{Progress, bar};

const PLAIN_LINE_INTERVAL: Duration = Duration::from_secs(5);
const TOTAL_BAR: &str = "{bar:30.cyan} {percent:>3}% {msg}, {elapsed} so far";

/// The bars of a run: one for each file in progress, above one for all files.
pub struct Bars {
    all: MultiProgress,
    /// Counts bytes of input, so that a long video weighs more than a photo.
    pub total: ProgressBar,
}

impl Bars {
    pub fn new(jobs: &[Job]) -> Self {
        let all = MultiProgress::new();
        let total = ProgressBar::new(jobs.iter().map(|job| job.bytes).sum())
            .with_style(bar::style(TOTAL_BAR))
            .with_message(format!("0/{} files", jobs.len()));
        let total = all.add(total);
        Self { all, total }
    }

    /// Prints a line above the bars. Errors are ignored: a closed stream must not stop the run.
    pub fn print_to(&self, mut stream: impl Write, line: impl Display) {
        let line = format!("{line}\n");
        let _ = self.all.suspend(|| stream.write_all(line.as_bytes()));
    }

    pub fn print(&self, line: impl Display) {
        self.print_to(io::stderr(), line);
    }
}

/// The progress of one job. Its bar appears with the first progress, and goes on drop.
pub struct JobBar<'a> {
    bars: &'a Bars,
    job: &'a Job,
    bar: Option<ProgressBar>,
    /// What the job has added to the total so far.
    bytes: u64,
    last_line: Instant,
}

impl<'a> JobBar<'a> {
    pub fn new(bars: &'a Bars, job: &'a Job) -> Self {
        Self {
            bars,
            job,
            bar: None,
            bytes: 0,
            last_line: Instant::now(),
        }
    }

    pub fn show(&mut self, progress: Progress) {
        let Bars { all, total } = self.bars;
        let mut label = printable(&self.job.input);
        if progress.is_searching {
            label = format!("{label}, {}", bar::SEARCHING);
        }
        let new_bar = || all.insert_before(total, ProgressBar::new(1));
        bar::draw(self.bar.get_or_insert_with(new_bar), &label, &progress);

        let done = progress.frames_done;
        let length = bar::length(&progress);
        let share = length.map_or(0.0, |length| done as f64 / length as f64);
        // A search counts as the first half of its file.
        self.advance_to(if progress.is_searching {
            share / 2.0
        } else if progress.faces.is_some() || !progress.followed.is_empty() {
            0.5 + share / 2.0
        } else {
            share
        });
        if all.is_hidden() && self.last_line.elapsed() >= PLAIN_LINE_INTERVAL {
            self.last_line = Instant::now();
            self.bars.print(match length {
                Some(all) => format!("{label}: {}% ({done}/{all} frames)", 100 * done / all),
                None => format!("{label}: {done} frames"),
            });
        }
    }

    fn advance_to(&mut self, share: f64) {
        let bytes = (self.job.bytes as f64 * share) as u64;
        self.bars.total.inc(bytes.saturating_sub(self.bytes));
        self.bytes = self.bytes.max(bytes);
    }

    /// Counts the whole input as done.
    pub fn finish(mut self) {
        self.advance_to(1.0);
    }
}

impl Drop for JobBar<'_> {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
            self.bars.all.remove(bar);
        }
    }
}
