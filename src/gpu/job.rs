//! A frame on the GPU. Any thread may finish it, or drop it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::stopwatch::{Laps, Stopwatch};
use super::transfer::{Copier, Crossing, Download, Import, Upload};
use super::{Error, Gpu};
use crate::frame::Plane;

pub struct Input<Bytes> {
    /// The import of `bytes`, if they have one. It comes first, so that it is dropped first.
    pub import: Option<Arc<Import>>,
    pub bytes: Bytes,
    /// Every row must lie within `bytes`.
    pub planes: Vec<Plane>,
}

/// Room for a frame with the layout's default planes.
pub struct Output<Bytes> {
    pub import: Option<Arc<Import>>,
    pub bytes: Bytes,
}

pub struct Finished<Bytes> {
    pub bytes: Bytes,
    pub read_in_place: bool,
    pub written_in_place: bool,
    /// Empty unless the engine was timed.
    pub laps: Laps,
}

/// What finished jobs leave for the next.
#[derive(Default)]
pub(super) struct Leftovers {
    pub uploads: Vec<Upload>,
    pub downloads: Vec<Download>,
    pub crossings: Vec<Crossing>,
    last_wait: Duration,
}

/// All that the GPU may touch for one frame.
pub(super) struct Loan<In, Out> {
    /// `None` once it has been copied.
    pub input: Option<Input<In>>,
    pub output: Output<Out>,
    pub upload: Option<Upload>,
    pub download: Option<Download>,
    pub crossing: Option<Crossing>,
    pub stopwatch: Stopwatch,
    pub submission: Option<wgpu::SubmissionIndex>,
}

/// Owns both frames for as long as the GPU may touch them.
pub struct Job<In: Send + 'static, Out: Send + 'static> {
    pub(super) loan: Option<Loan<In, Out>>,
    pub(super) leftovers: Arc<Mutex<Leftovers>>,
    pub(super) copier: Arc<Copier>,
    pub(super) gpu: Arc<Gpu>,
}

impl<In: Send, Out: Send> Job<In, Out> {
    /// Waits for the frame, and returns the output only if it holds the whole result.
    pub fn finish(mut self) -> Result<Finished<Out>, Error>
    where
        Out: AsMut<[u8]>,
    {
        let mut loan = self.take_back()?.expect("only a finished job has no loan");
        let health = &self.gpu.health;
        health.check()?;
        if let Some(download) = &loan.download {
            health.checked(|| download.receive(&self.copier, loan.output.bytes.as_mut()))??;
        }
        let laps = loan.stopwatch.read(&self.gpu)?;
        let finished = Finished {
            bytes: loan.output.bytes,
            read_in_place: loan.upload.is_none(),
            written_in_place: loan.download.is_none(),
            laps,
        };
        let mut leftovers = self.leftovers.lock();
        leftovers.uploads.extend(loan.upload);
        leftovers.downloads.extend(loan.download);
        leftovers.crossings.extend(loan.crossing);
        Ok(finished)
    }

    /// Waits until the GPU has let go of the loan. If it does not, the loan is never returned.
    fn take_back(&mut self) -> Result<Option<Loan<In, Out>>, Error> {
        let Some(loan) = self.loan.take() else {
            return Ok(None);
        };
        let relay = loan.crossing.as_ref().map(|crossing| &crossing.relay);
        let (since, expected) = (Instant::now(), self.leftovers.lock().last_wait);
        if let Err(error) =
            (self.gpu.queue.watchdog).wait(loan.submission.as_ref(), relay, expected)
        {
            self.gpu.queue.abandon(loan);
            return Err(error);
        }
        self.leftovers.lock().last_wait = since.elapsed();
        Ok(Some(loan))
    }
}

impl<In: Send, Out: Send> Drop for Job<In, Out> {
    fn drop(&mut self) {
        // The device remembers a failure, and the next job reports it.
        let _ = self.take_back();
    }
}
