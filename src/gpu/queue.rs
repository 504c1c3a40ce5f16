//! Submits command buffers, and closes the device safely.

use std::mem;

use parking_lot::Mutex;
use wgpu::SubmissionIndex;

use super::Error;
use super::driver::{CopyCommands, CopyQueues, ExportedBuffer, HostRanges};
use super::error_tracker::ErrorTracker;
use super::watchdog::Watchdog;

pub struct Queue {
    /// Dropping it waits for all its work.
    queue: wgpu::Queue,
    pub copy_queues: Option<CopyQueues>,
    /// Held during each submission, because wgpu adds pending semaphores to whichever is next.
    submit_lock: Mutex<()>,
    /// Resources that the GPU may still access. They come after `queue`, to be dropped after it.
    kept: Mutex<Vec<Box<dyn Send>>>,
    pub watchdog: Watchdog,
    errors: ErrorTracker,
}

impl Queue {
    pub fn new(
        device: wgpu::Device,
        queue: wgpu::Queue,
        copy_queues: Option<CopyQueues>,
        errors: ErrorTracker,
    ) -> Self {
        Self {
            queue,
            copy_queues,
            submit_lock: Mutex::default(),
            kept: Mutex::default(),
            watchdog: Watchdog::new(device, errors.clone()),
            errors,
        }
    }

    pub fn finish(&self, encoder: wgpu::CommandEncoder) -> Result<wgpu::CommandBuffer, Error> {
        self.watchdog.watch(&encoder);
        self.errors.scope(|| encoder.finish())
    }

    /// Sets `latest` if the commands were submitted, which can happen even if it returns an error.
    pub fn submit(
        &self,
        commands: wgpu::CommandBuffer,
        latest: &mut Option<SubmissionIndex>,
    ) -> Result<(), Error> {
        let _guard = self.submit_lock.lock();
        self.submit_locked([commands], latest)
    }

    /// Submits `commands` between the semaphores of an input and an output that another API shares.
    pub fn submit_with_semaphores(
        &self,
        commands: [wgpu::CommandBuffer; 3],
        latest: &mut Option<SubmissionIndex>,
        frames: [Option<&ExportedBuffer>; 2],
    ) -> Result<(), Error> {
        let _guard = self.submit_lock.lock();
        ExportedBuffer::synchronize(&self.queue, frames, || self.submit_locked(commands, latest))
    }

    /// Submits `commands` between an upload from the first range and a download to the second.
    ///
    /// # Safety
    ///
    /// As [`CopyCommands::submit`], except that this function excludes other threads.
    pub unsafe fn submit_with_copies(
        &self,
        commands: wgpu::CommandBuffer,
        latest: &mut Option<SubmissionIndex>,
        copies: &mut CopyCommands,
        ranges: HostRanges,
        inline: &[u8],
    ) -> Result<(), Error> {
        let _guard = self.submit_lock.lock();
        // SAFETY: this thread holds the lock, and the caller promises the rest.
        let outcome = unsafe {
            copies.submit(&self.queue, ranges, inline, || {
                self.submit_locked([commands], latest)
            })
        };
        outcome.map_err(|error| match error {
            Error::Lost(_) => self.errors.mark_failed(error),
            _ => error,
        })
    }

    fn submit_locked(
        &self,
        commands: impl IntoIterator<Item = wgpu::CommandBuffer>,
        latest: &mut Option<SubmissionIndex>,
    ) -> Result<(), Error> {
        let submit = || {
            self.queue
                .submit(commands)
                .map(|index| *latest = Some(index))
        };
        // wgpu refuses a submission without an error only if the device is lost.
        (self.errors.scope(submit)?)
            .ok_or_else(|| (self.errors).mark_failed(Error::Lost("it takes no more work".into())))
    }

    pub fn nanoseconds_per_tick(&self) -> f32 {
        self.queue.get_timestamp_period()
    }

    /// For resources that the GPU may still access, because waiting for it has failed.
    pub fn keep_until_closed(&self, resources: impl Send + 'static) {
        self.kept.lock().push(Box::new(resources));
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.watchdog.has_timed_out() {
            // Closing the device would hang too, and the GPU may yet wake up and finish its work.
            mem::forget((self.queue.clone(), mem::take(&mut self.kept)));
        } else if let Some(copy_queues) = &mut self.copy_queues {
            copy_queues.wait_until_idle();
        }
    }
}
