//! Hands work to the GPU.

use std::mem;

use parking_lot::Mutex;
use wgpu::SubmissionIndex;

use super::Error;
use super::health::Health;
use super::transfer::{CopyQueues, Ends, Relay};
use super::watchdog::Watchdog;

pub struct Queue {
    /// Dropping it waits for all its work.
    queue: wgpu::Queue,
    pub copy_queues: Option<CopyQueues>,
    /// Held during each submission, since a relay's semaphores go with whichever comes next.
    turn: Mutex<()>,
    /// After `queue`, so that it is dropped later.
    abandoned: Mutex<Vec<Box<dyn Send>>>,
    pub watchdog: Watchdog,
    health: Health,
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
            watchdog: Watchdog::new(device, health.clone()),
            health,
        }
    }

    pub fn finish(&self, encoder: wgpu::CommandEncoder) -> Result<wgpu::CommandBuffer, Error> {
        self.watchdog.watch(&encoder);
        self.health.checked(|| encoder.finish())
    }

    /// Sets `latest` if the work may be running, which it can be even after an error.
    pub fn submit(
        &self,
        commands: wgpu::CommandBuffer,
        latest: &mut Option<SubmissionIndex>,
    ) -> Result<(), Error> {
        let _turn = self.turn.lock();
        self.hand_over(commands, latest)
    }

    /// The same, between a copy from the first end and one to the second.
    ///
    /// # Safety
    ///
    /// As [`Relay::submit`], except that this keeps other threads away.
    pub unsafe fn submit_by_relay(
        &self,
        commands: wgpu::CommandBuffer,
        latest: &mut Option<SubmissionIndex>,
        relay: &mut Relay,
        ends: Ends,
    ) -> Result<(), Error> {
        let _turn = self.turn.lock();
        // SAFETY: this thread has the turn, and the caller promises the rest.
        let outcome =
            unsafe { relay.submit(&self.queue, ends, || self.hand_over(commands, latest)) };
        outcome.map_err(|error| match error {
            Error::Lost(_) => self.health.condemn(error),
            _ => error,
        })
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

    pub fn nanoseconds_per_tick(&self) -> f32 {
        self.queue.get_timestamp_period()
    }

    /// Keeps what a failed wait has left within the GPU's reach, until the device is closed.
    pub fn abandon(&self, remains: impl Send + 'static) {
        self.abandoned.lock().push(Box::new(remains));
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.watchdog.has_timed_out() {
            // Closing the device would hang too, and the GPU may yet wake up and finish its work.
            mem::forget((self.queue.clone(), mem::take(&mut self.abandoned)));
        } else if let Some(copy_queues) = &mut self.copy_queues {
            copy_queues.wait_until_idle();
        }
    }
}
