//! Waits for the GPU, with a time-out.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use wgpu::SubmissionIndex;

use super::Error;
use super::driver::CopyCommands;
use super::error_tracker::ErrorTracker;

/// How long the device may go without finishing a submission. A software adapter's largest frame takes less.
pub const TIMEOUT: Duration = Duration::from_secs(60);

/// A long wait is a series of short ones: wgpu holds a lock during each, and the time for which
/// the process is suspended must not count.
const POLL_TIMEOUT: Duration = Duration::from_millis(100);

/// Waking a sleeping thread can take as long as filtering a frame, so short waits spin.
const MAX_SPIN: Duration = Duration::from_millis(2);

pub struct Watchdog {
    device: wgpu::Device,
    errors: ErrorTracker,
    submissions_finished: Arc<AtomicU32>,
    /// Why a wait failed. After one has, no other is tried.
    failure: OnceLock<Error>,
}

impl Watchdog {
    pub fn new(device: wgpu::Device, errors: ErrorTracker) -> Self {
        Self {
            device,
            errors,
            submissions_finished: Arc::default(),
            failure: OnceLock::new(),
        }
    }

    /// Makes the completion of this encoder's work restart the time-out of every wait.
    pub fn watch(&self, encoder: &wgpu::CommandEncoder) {
        let finished = Arc::clone(&self.submissions_finished);
        encoder.on_submitted_work_done(move || {
            finished.fetch_add(1, Relaxed);
        });
    }

    pub fn has_timed_out(&self) -> bool {
        matches!(self.failure.get(), Some(Error::Timeout(_)))
    }

    /// Returns `Ok` only if both have finished. `expected` is a guess at how long that takes.
    pub fn wait(
        &self,
        submission: Option<&SubmissionIndex>,
        copies: Option<&CopyCommands>,
        expected: Duration,
    ) -> Result<(), Error> {
        if let Some(submission) = submission {
            let has_finished = |timeout| self.has_finished(submission, timeout);
            self.wait_until(expected, has_finished, || {
                self.submissions_finished.load(Relaxed)
            })?;
        }
        // Only the download is left, and progress on the main queue says nothing about it.
        copies.map_or(Ok(()), |copies| {
            self.wait_until(expected, |timeout| copies.has_finished(timeout), || 0)
        })
    }

    /// The time-out begins again whenever `progress` changes.
    fn wait_until(
        &self,
        expected: Duration,
        has_finished: impl Fn(Duration) -> Result<bool, Error>,
        progress: impl Fn() -> u32,
    ) -> Result<(), Error> {
        let poll = |timeout| {
            let failure = self.failure.get().cloned();
            (failure.map_or_else(|| has_finished(timeout), Err)).map_err(|cause| self.fail(cause))
        };
        let since = Instant::now();
        while expected.max(since.elapsed()) < MAX_SPIN {
            if poll(Duration::ZERO)? {
                return Ok(());
            }
            thread::yield_now();
        }

        let mut stalled_for = Duration::ZERO;
        while stalled_for < TIMEOUT {
            let before = progress();
            if poll(POLL_TIMEOUT)? {
                return Ok(());
            }
            stalled_for = match progress() == before {
                true => stalled_for + POLL_TIMEOUT,
                false => Duration::ZERO,
            };
        }
        Err(self.fail(Error::Timeout(TIMEOUT)))
    }

    fn has_finished(&self, submission: &SubmissionIndex, timeout: Duration) -> Result<bool, Error> {
        let wait = wgpu::PollType::Wait {
            submission_index: Some(submission.clone()),
            timeout: Some(timeout),
        };
        // wgpu has no other way to report a device that is lost during the wait.
        match panic::catch_unwind(AssertUnwindSafe(|| self.device.poll(wait))) {
            Ok(Ok(_)) => Ok(true),
            Ok(Err(wgpu::PollError::Timeout)) => Ok(false),
            Ok(Err(error)) => Err(Error::Lost(error.to_string())),
            Err(_) => Err(Error::Lost("waiting for it failed".into())),
        }
    }

    fn fail(&self, cause: Error) -> Error {
        (self.errors).mark_failed(self.failure.get_or_init(|| cause).clone())
    }
}
