//! Shows the progress of a search that is no part of a job.

use std::sync::mpsc;
use std::sync::mpsc::RecvTimeoutError;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::monitor::Monitor;

const INTERVAL: Duration = Duration::from_millis(100);

pub fn with_progress_bar<T>(monitor: &Monitor, search: impl FnOnce() -> T) -> T {
    let style =
        ProgressStyle::with_template("{bar:30} {percent:>3}% {pos}/{len} frames  finding faces");
    let bar = ProgressBar::new(1).with_style(style.expect("the template is valid"));
    let (is_searching, ended) = mpsc::channel::<()>();
    let show = move || {
        while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
            let progress = monitor.progress();
            bar.set_length(progress.frames_expected.max(progress.frames_done));
            bar.set_position(progress.frames_done);
        }
        bar.finish_and_clear();
    };
    thread::scope(|scope| {
        // If the thread cannot be spawned, the search runs with no bar.
        let _ = thread::Builder::new().spawn_scoped(scope, show);
        // Dropping the sender ends the thread, also if the search panics.
        let _is_searching = is_searching;
        search()
    })
}
