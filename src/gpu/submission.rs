//! A frame that has been submitted to the GPU. Any thread may wait for it, or drop it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::pass_timer::{PassTimer, PassTimes};
use super::transfer::{Copier, CopyQueueTransfer, DownloadBuffer, UploadBuffer};
use super::{Error, Frame, Gpu};

pub struct Finished<Bytes> {
    /// `None` if the result is in device memory.
    pub bytes: Option<Bytes>,
    pub zero_copy_in: bool,
    pub zero_copy_out: bool,
    /// Empty unless the engine times its passes.
    pub pass_times: PassTimes,
}

/// What an engine shares with its submissions.
pub(super) struct Shared {
    pub state: Mutex<SharedState>,
    pub copier: Copier,
    pub gpu: Arc<Gpu>,
}

#[derive(Default)]
pub(super) struct SharedState {
    /// How many submissions exist.
    pub in_flight: usize,
    pub free_uploads: Vec<UploadBuffer>,
    pub free_downloads: Vec<DownloadBuffer>,
    pub free_transfers: Vec<CopyQueueTransfer>,
    last_wait: Duration,
}

/// All that the GPU may access for one frame.
pub(super) struct Resources<In, Out> {
    /// `None` once it has been copied to `upload`.
    pub input: Option<Frame<In>>,
    pub output: Frame<Out>,
    pub upload: Option<UploadBuffer>,
    pub download: Option<DownloadBuffer>,
    pub transfer: Option<CopyQueueTransfer>,
    pub timer: PassTimer,
    /// The index of the frame's latest submission to wgpu's queue.
    pub index: Option<wgpu::SubmissionIndex>,
}

impl<In, Out> Resources<In, Out> {
    pub fn new(input: Frame<In>, output: Frame<Out>) -> Self {
        Self {
            input: Some(input),
            output,
            upload: None,
            download: None,
            transfer: None,
            timer: PassTimer::default(),
            index: None,
        }
    }
}

/// Owns the input and the output for as long as the GPU may access them.
pub struct Submission<In: Send + 'static, Out: Send + 'static> {
    pub(super) resources: Option<Resources<In, Out>>,
    shared: Arc<Shared>,
}

impl<In: Send, Out: Send> Submission<In, Out> {
    pub(super) fn new(shared: &Arc<Shared>) -> Self {
        shared.state.lock().in_flight += 1;
        let (resources, shared) = (None, Arc::clone(shared));
        Self { resources, shared }
    }

    /// Waits for the GPU, and returns the output only if it holds the whole result.
    pub fn wait(self) -> Result<Finished<Out>, Error>
    where
        Out: AsMut<[u8]>,
    {
        self.wait_and_copy(|copier, staged, output| copier.copy(staged, output.as_mut()))
    }

    /// Calls `copy` with the result, if that is in a staging buffer.
    pub(super) fn wait_and_copy(
        mut self,
        copy: impl FnOnce(&Copier, &[u8], &mut Out),
    ) -> Result<Finished<Out>, Error> {
        let mut frame = self.take_resources()?.expect("it is waited for only once");
        let Shared { state, copier, gpu } = &*self.shared;
        gpu.errors.check()?;
        if let Some((download, output)) = frame.download.as_ref().zip(frame.output.on_host()) {
            let read = || download.read(|staged| copy(copier, staged, &mut output.bytes));
            gpu.errors.scope(read)??;
        }
        let finished = Finished {
            pass_times: frame.timer.read(gpu)?,
            bytes: match frame.output {
                Frame::Host(output) => Some(output.bytes),
                Frame::Device(_) => None,
            },
            zero_copy_in: frame.upload.is_none(),
            zero_copy_out: frame.download.is_none(),
        };
        let mut state = state.lock();
        state.free_uploads.extend(frame.upload);
        state.free_downloads.extend(frame.download);
        state.free_transfers.extend(frame.transfer);
        Ok(finished)
    }

    /// Waits until the GPU is done with them. If the wait fails, the device keeps them.
    fn take_resources(&mut self) -> Result<Option<Resources<In, Out>>, Error> {
        let Some(frame) = self.resources.take() else {
            return Ok(None);
        };
        let Shared { state, gpu, .. } = &*self.shared;
        let copies = frame.transfer.as_ref().map(|transfer| &transfer.commands);
        let (since, expected) = (Instant::now(), state.lock().last_wait);
        if let Err(error) = (gpu.queue.watchdog).wait(frame.index.as_ref(), copies, expected) {
            gpu.queue.keep_until_closed(frame);
            return Err(error);
        }
        state.lock().last_wait = since.elapsed();
        Ok(Some(frame))
    }
}

impl<In: Send, Out: Send> Drop for Submission<In, Out> {
    fn drop(&mut self) {
        // The device remembers a failure, and the next submission reports it.
        let _ = self.take_resources();
        self.shared.state.lock().in_flight -= 1;
    }
}
