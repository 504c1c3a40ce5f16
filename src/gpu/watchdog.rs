//! Waits for the GPU, but not for ever.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use wgpu::SubmissionIndex;

use super::Error;
use super::health::Health;
use super::transfer::Relay;

/// How long the device may end no stream's work. A software adapter's largest frame takes less.
const TIMEOUT: Duration = Duration::from_secs(60);

/// A long wait is counted in naps: wgpu holds a lock during each, and the time for which the
/// process is suspended must not count.
const NAP: Duration = Duration::from_millis(100);

/// Waking a sleeping thread can take as long as filtering a frame, so short waits stay awake.
const LONGEST_SPIN: Duration = Duration::from_millis(2);

pub struct Watchdog {
    device: wgpu::Device,
    health: Health,
    submissions_ended: Arc<AtomicU32>,
    /// Why a wait failed. After one has, no other is tried.
    failure: OnceLock<Error>,
}

impl Watchdog {
    pub fn new(device: wgpu::Device, health: Health) -> Self {
        Self {
            device,
            health,
            submissions_ended: Arc::default(),
            failure: OnceLock::new(),
        }
    }

    /// Takes the end of this work for a sign of life.
    pub fn watch(&self, encoder: &wgpu::CommandEncoder) {
        let ended = Arc::clone(&self.submissions_ended);
        encoder.on_submitted_work_done(move || {
            ended.fetch_add(1, Relaxed);
        });
    }

    pub fn has_timed_out(&self) -> bool {
        matches!(self.failure.get(), Some(Error::Timeout(_)))
    }

    /// Returns `Ok` only if both have ended. `expected` is a guess at how long that takes.
    pub fn wait(
        &self,
        submission: Option<&SubmissionIndex>,
        relay: Option<&Relay>,
        expected: Duration,
    ) -> Result<(), Error> {
        if let Some(submission) = submission {
            let has_ended = |timeout| self.has_ended(submission, timeout);
            self.wait_until(expected, has_ended, || self.submissions_ended.load(Relaxed))?;
        }
        // Only a copy is left, and passes that end say nothing of its queue.
        relay.map_or(Ok(()), |relay| {
            self.wait_until(expected, |timeout| relay.has_ended(timeout), || 0)
        })
    }

    /// The time-out begins again whenever `progress` changes.
    fn wait_until(
        &self,
        expected: Duration,
        has_ended: impl Fn(Duration) -> Result<bool, Error>,
        progress: impl Fn() -> u32,
    ) -> Result<(), Error> {
        let poll = |timeout| {
            let failure = self.failure.get().cloned();
            (failure.map_or_else(|| has_ended(timeout), Err)).map_err(|cause| self.give_up(cause))
        };
        let since = Instant::now();
        while expected.max(since.elapsed()) < LONGEST_SPIN {
            if poll(Duration::ZERO)? {
                return Ok(());
            }
            thread::yield_now();
        }

        let mut silence = Duration::ZERO;
        while silence < TIMEOUT {
            let before = progress();
            if poll(NAP)? {
                return Ok(());
            }
            silence = match progress() == before {
                true => silence + NAP,
                false => Duration::ZERO,
            };
        }
        Err(self.give_up(Error::Timeout(TIMEOUT)))
    }

    fn has_ended(&self, submission: &SubmissionIndex, timeout: Duration) -> Result<bool, Error> {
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

    fn give_up(&self, cause: Error) -> Error {
        (self.health).condemn(self.failure.get_or_init(|| cause).clone())
    }
}
