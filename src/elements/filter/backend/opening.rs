//! Opens a GPU and compiles its shaders on a thread of its own, since each takes as long as dozens of frames.

use std::panic;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Device;
use super::stream::Stream;
use crate::elements::error::Error;
use crate::elements::filter::negotiation::Formats;
use crate::elements::filter::params::FrameParams;
use crate::gpu::{self, Gpu};

/// While a driver is loaded from disk, the dynamic linker's lock holds up every thread that starts.
/// So opening begins only once it is waited for, or after this time.
const MAX_DELAY: Duration = Duration::from_secs(1);

/// `None` if no GPU is likely to beat the CPU.
type Outcome = Result<Option<Device>, Error>;

pub struct Opening {
    thread: JoinHandle<Outcome>,
    /// Ends the delay. If it is dropped instead, nothing is opened. A warm-up has none.
    begin: Option<mpsc::Sender<()>>,
}

impl Opening {
    pub fn start() -> Result<Self, Error> {
        let (begin, delay) = mpsc::channel();
        Self::spawn(Some(begin), move || match delay.recv_timeout(MAX_DELAY) {
            Err(RecvTimeoutError::Disconnected) => Ok(None),
            _ => Ok(Gpu::shared_if_fast()?.map(Device::Gpu)),
        })
    }

    fn spawn(
        begin: Option<mpsc::Sender<()>>,
        open: impl FnOnce() -> Outcome + Send + 'static,
    ) -> Result<Self, Error> {
        let thread = (thread::Builder::new()
            .name("rustpostfx-open".into())
            .spawn(open))
        .map_err(|error| {
            gpu::Error::Refused(format!("no thread could be started to open it: {error}"))
        })?;
        Ok(Self { thread, begin })
    }

    /// Filters a copy of `frame` on the device that `open` gives, which compiles the shaders for it.
    pub fn warm_up(
        open: impl FnOnce() -> Outcome + Send + 'static,
        formats: &Arc<Formats>,
        frame: &gst::Buffer,
        params: &FrameParams,
    ) -> Result<Self, Error> {
        // The frame itself must go back to its pool.
        let frame = frame.copy_deep().or(Err(Error::Unmappable))?;
        let (formats, mut params) = (Arc::clone(formats), params.clone());
        // Boxes may come later, so an empty mask must not pass the frame through.
        params.disable_passthrough = true;
        Self::spawn(None, move || {
            let device = open()?;
            if let Some(device) = &device {
                let new_output = |formats: &Formats| Ok(formats.new_output_for(&frame));
                (Stream::new(device, formats)?.submit(
                    &frame,
                    &params,
                    Default::default(),
                    new_output,
                )?)
                .wait()?;
            }
            Ok(device)
        })
    }

    pub fn is_warming_up(&self) -> bool {
        self.begin.is_none()
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    /// Waits for the thread, without making it begin.
    pub fn cancel(self) {
        drop(self.begin);
        let _ = self.thread.join();
    }

    /// Makes the thread begin, and waits for it.
    pub fn wait(self) -> Outcome {
        self.begin.map(|begin| begin.send(()));
        (self.thread.join()).unwrap_or_else(|panic| panic::resume_unwind(panic))
    }
}
