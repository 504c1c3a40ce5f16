//! Hands work to the GPU and waits for it, but not for ever.

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wgpu::SubmissionIndex;

use super::Error;
use super::health::Health;

/// For which no stream's work may end. Long enough for a software adapter's largest frame.
const TIMEOUT: Duration = Duration::from_secs(60);

/// A long wait is counted in naps: wgpu holds a lock during each, and the time for which the
/// process is suspended must not count.
const NAP: Duration = Duration::from_millis(100);

/// Waking a sleeping thread can take as long as filtering a frame, so short waits stay awake.
const LONGEST_SPIN: Duration = Duration::from_millis(2);

pub struct Queue {
    /// Dropping it waits for all its work.
    queue: wgpu::Queue,
    /// After `queue`, so that it is dropped later.
    abandoned: Mutex<Vec<Box<dyn Send>>>,
    device: wgpu::Device,
    health: Health,
    submissions_ended: Arc<AtomicU32>,
    /// Why a wait failed. After one has, no other is tried.
    failure: OnceLock<Error>,
}

impl Queue {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue, health: Health) -> Self {
        Self {
            queue,
            abandoned: Mutex::default(),
            device,
            health,
            submissions_ended: Arc::default(),
            failure: OnceLock::new(),
        }
    }

    /// Sets `latest` if the work may be running, which it can be even after an error.
    pub fn submit(
        &self,
        encoder: wgpu::CommandEncoder,
        latest: &mut Option<SubmissionIndex>,
    ) -> Result<(), Error> {
        self.health.check()?;
        let ended = Arc::clone(&self.submissions_ended);
        encoder.on_submitted_work_done(move || {
            ended.fetch_add(1, Relaxed);
        });
        let is_accepted = self.health.checked(|| {
            let submission = self.queue.submit([encoder.finish()]);
            submission.map(|index| *latest = Some(index))
        })?;
        // Of all the reasons for a refusal, only a lost device goes unreported.
        is_accepted
            .ok_or_else(|| (self.health).condemn(Error::Lost("it takes no more work".into())))
    }

    /// Returns `Ok` only if the submission has ended. `expected` is a guess at how long that takes.
    pub fn wait(&self, submission: &SubmissionIndex, expected: Duration) -> Result<(), Error> {
        let since = Instant::now();
        while expected.max(since.elapsed()) < LONGEST_SPIN {
            if self.poll(submission, Duration::ZERO)? {
                return Ok(());
            }
            thread::yield_now();
        }

        let mut silence = Duration::ZERO;
        while silence < TIMEOUT {
            let ended = self.submissions_ended.load(Relaxed);
            if self.poll(submission, NAP)? {
                return Ok(());
            }
            silence = match self.submissions_ended.load(Relaxed) == ended {
                true => silence + NAP,
                false => Duration::ZERO,
            };
        }
        Err(self.give_up(Error::Timeout(TIMEOUT)))
    }

    /// Keeps what a failed wait has left within the GPU's reach, until the device is closed.
    pub fn abandon(&self, remains: impl Send + 'static) {
        self.abandoned.lock().push(Box::new(remains));
    }

    /// Whether the submission ended within `timeout`.
    fn poll(&self, submission: &SubmissionIndex, timeout: Duration) -> Result<bool, Error> {
        if let Some(failure) = self.failure.get() {
            return Err(self.give_up(failure.clone()));
        }
        let wait = wgpu::PollType::Wait {
            submission_index: Some(submission.clone()),
            timeout: Some(timeout),
        };
        let lost = |cause: String| Err(self.give_up(Error::Lost(cause)));
        // wgpu has no other way to report a device that is lost during the wait.
        match panic::catch_unwind(AssertUnwindSafe(|| self.device.poll(wait))) {
            Ok(Ok(_)) => Ok(true),
            Ok(Err(wgpu::PollError::Timeout)) => Ok(false),
            Ok(Err(error)) => lost(error.to_string()),
            Err(_) => lost("waiting for it failed".into()),
        }
    }

    fn give_up(&self, cause: Error) -> Error {
        (self.health).condemn(self.failure.get_or_init(|| cause).clone())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Some(Error::Timeout(_)) = self.failure.get() {
            // Closing the device would hang too, and the GPU may yet wake up and finish its work.
            mem::forget((self.queue.clone(), mem::take(&mut self.abandoned)));
        }
    }
}
