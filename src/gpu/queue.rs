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
use super::transfer::{CopyQueues, Relay, Span};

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
    pub copy_queues: Option<CopyQueues>,
    /// Held during each submission, since a relay's semaphores go with whichever comes next.
    turn: Mutex<()>,
    /// After `queue`, so that it is dropped later.
    abandoned: Mutex<Vec<Box<dyn Send>>>,
    device: wgpu::Device,
    health: Health,
    submissions_ended: Arc<AtomicU32>,
    /// Why a wait failed. After one has, no other is tried.
    failure: OnceLock<Error>,
}

impl Queue {
    pub fn new(
        device: wgpu::Device,
        queue: wgpu::Queue,
        copy_queues: Option<CopyQueues>,
        health: Health,
    ) -> Self {
        Self {
            queue,
            copy_queues,
            turn: Mutex::default(),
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
        let commands = self.finish(encoder)?;
        let _turn = self.turn.lock();
        self.hand_over(commands, latest)
    }

    /// The same, between a copy from the first span and one to the second.
    ///
    /// # Safety
    ///
    /// As [`Relay::submit`], except that this keeps other threads away.
    pub unsafe fn submit_by_relay(
        &self,
        encoder: wgpu::CommandEncoder,
        latest: &mut Option<SubmissionIndex>,
        relay: &mut Relay,
        spans: [&Span; 2],
    ) -> Result<(), Error> {
        let commands = self.finish(encoder)?;
        let _turn = self.turn.lock();
        // SAFETY: this thread has the turn, and the caller promises the rest.
        let outcome =
            unsafe { relay.submit(&self.queue, spans, || self.hand_over(commands, latest)) };
        outcome.map_err(|error| match error {
            Error::Lost(_) => self.health.condemn(error),
            _ => error,
        })
    }

    fn finish(&self, encoder: wgpu::CommandEncoder) -> Result<wgpu::CommandBuffer, Error> {
        let ended = Arc::clone(&self.submissions_ended);
        encoder.on_submitted_work_done(move || {
            ended.fetch_add(1, Relaxed);
        });
        self.health.checked(|| encoder.finish())
    }

    fn hand_over(
        &self,
        commands: wgpu::CommandBuffer,
        latest: &mut Option<SubmissionIndex>,
    ) -> Result<(), Error> {
        let submit = || {
            self.queue
                .submit([commands])
                .map(|index| *latest = Some(index))
        };
        // Of all the reasons for a refusal, only a lost device goes unreported.
        (self.health.checked(submit)?)
            .ok_or_else(|| (self.health).condemn(Error::Lost("it takes no more work".into())))
    }

    /// Returns `Ok` only if both have ended. `expected` is a guess at how long that takes.
    pub fn wait(
        &self,
        submission: Option<&SubmissionIndex>,
        relay: Option<&Relay>,
        expected: Duration,
    ) -> Result<(), Error> {
        if let Some(submission) = submission {
            self.wait_until(expected, |timeout| self.has_ended(submission, timeout))?;
        }
        relay.map_or(Ok(()), |relay| {
            self.wait_until(expected, |timeout| relay.has_ended(timeout))
        })
    }

    fn wait_until(
        &self,
        expected: Duration,
        has_ended: impl Fn(Duration) -> Result<bool, Error>,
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
            let ended = self.submissions_ended.load(Relaxed);
            if poll(NAP)? {
                return Ok(());
            }
            silence = match self.submissions_ended.load(Relaxed) == ended {
                true => silence + NAP,
                false => Duration::ZERO,
            };
        }
        Err(self.give_up(Error::Timeout(TIMEOUT)))
    }

    pub fn nanoseconds_per_tick(&self) -> f32 {
        self.queue.get_timestamp_period()
    }

    /// Keeps what a failed wait has left within the GPU's reach, until the device is closed.
    pub fn abandon(&self, remains: impl Send + 'static) {
        self.abandoned.lock().push(Box::new(remains));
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

impl Drop for Queue {
    fn drop(&mut self) {
        if let Some(Error::Timeout(_)) = self.failure.get() {
            // Closing the device would hang too, and the GPU may yet wake up and finish its work.
            mem::forget((self.queue.clone(), mem::take(&mut self.abandoned)));
        } else if let Some(copy_queues) = &mut self.copy_queues {
            copy_queues.wait_until_idle();
        }
    }
}
