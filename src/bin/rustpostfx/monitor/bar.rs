//! The progress bar of one file.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::{Monitor, Progress};

const INTERVAL: Duration = Duration::from_millis(100);
pub const SEARCHING: &str = "searching";

pub fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

/// How many frames there are in all, if that is known. An estimate that was too low is raised.
pub fn length(progress: &Progress) -> Option<u64> {
    (progress.frames_expected > 0).then(|| progress.frames_expected.max(progress.frames_done))
}

/// Shows a bar, or a counter if the length is unknown.
pub fn draw(bar: &ProgressBar, label: &str, progress: &Progress) {
    let length = length(progress);
    bar.set_style(style(match length {
        Some(_) => "{bar:30} {percent:>3}% {pos}/{len} frames  {wide_msg}",
        None => "{spinner} {pos} frames  {wide_msg}",
    }));
    bar.set_length(length.unwrap_or(1));
    bar.set_position(progress.frames_done);
    bar.set_message(label.to_owned());
}

/// Shows the progress of `work`, which runs in this process and reports to `monitor`.
pub fn with_bar<T>(monitor: &Monitor, work: impl FnOnce() -> T) -> T {
    let (sender, ended) = mpsc::channel::<()>();
    let show = move || {
        let bar = ProgressBar::new(1);
        while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
            let progress = monitor.progress();
            let label = if progress.is_searching { SEARCHING } else { "" };
            draw(&bar, label, &progress);
        }
        bar.finish_and_clear();
    };
    thread::scope(|scope| {
        // If the thread cannot be spawned, the work goes on with no bar.
        let _ = thread::Builder::new().spawn_scoped(scope, show);
        // Dropping the sender ends the thread, also if the work panics.
        let _sender = sender;
        work()
    })
}
