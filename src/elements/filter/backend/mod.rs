//! Filters frames on a GPU or on the CPU, and falls back from one to the other.

mod device;
mod engine;
mod imports;
mod in_flight;
mod stats;
mod stream;

use std::num::NonZero;
use std::sync::Arc;

pub use device::Device;
pub use in_flight::InFlightFrame;
pub use stats::{Stats, TransferStats};

use super::CAT;
use super::negotiation::Formats;
use super::negotiation::pools::Allocation;
use super::params::FrameParams;
use super::properties::{BackendType, Settings};
use crate::elements::error::Error;
use crate::gpu::Gpu;
use engine::Engine;
use stream::Stream;

/// Exists from `start` to `stop`.
pub struct Backend {
    pub device: Device,
    /// Whether the CPU takes over from a GPU that fails.
    is_automatic: bool,
    threads: Option<NonZero<usize>>,
    /// `None` without usable caps.
    stream: Option<Stream>,
}

impl Backend {
    /// Also returns the GPU's error, if the CPU takes over because the GPU could not be opened.
    pub fn open(settings: &Settings) -> Result<(Self, Option<Error>), Error> {
        let adapter = settings.adapter_name().unwrap_or_default();
        let threads = NonZero::new(settings.threads as usize);
        let is_automatic = settings.backend == BackendType::Auto && adapter.is_empty();
        let (gpu, failure) = match settings.backend {
            BackendType::Cpu => (None, None),
            _ if is_automatic => match Gpu::shared_hardware() {
                Ok(gpu) => (gpu, None),
                Err(error) => (None, Some(error.into())),
            },
            _ => (Some(Gpu::shared(adapter)?), None),
        };
        if is_automatic && gpu.is_none() {
            gst::info!(CAT, "There is no usable hardware GPU, so the CPU is used");
        }
        let device = gpu.map_or_else(|| Device::cpu(threads), |gpu| Ok(Device::Gpu(gpu)))?;
        Ok((
            Self {
                device,
                is_automatic,
                threads,
                stream: None,
            },
            failure,
        ))
    }

    /// Frames that are in flight are not affected.
    pub fn set_formats(&mut self, formats: Option<Arc<Formats>>) -> Result<(), Error> {
        // Freeing the old textures first lowers the peak.
        self.stream = None;
        self.stream = formats
            .map(|formats| Stream::new(&self.device, formats))
            .transpose()?;
        Ok(())
    }

    /// Switches to the CPU after a GPU error. Returns `Ok(Some(cause))` if it switched, `Ok(None)`
    /// if it already had, and `Err(cause)` if it may not.
    pub fn fall_back(&mut self, cause: Error) -> Result<Option<Error>, Error> {
        if !self.is_automatic || !matches!(cause, Error::Gpu(_)) {
            return Err(cause);
        }
        if let Device::Cpu(_) = self.device {
            return Ok(None);
        }
        self.device = Device::cpu(self.threads)?;
        self.set_formats(
            self.stream
                .as_ref()
                .map(|stream| Arc::clone(&stream.formats)),
        )?;
        Ok(Some(cause))
    }

    /// Starts on a frame. `new_output` gives a buffer with the input's metadata, if one is needed.
    pub fn submit(
        &mut self,
        input: &gst::Buffer,
        params: &FrameParams,
        allocation: Allocation,
        new_output: impl FnOnce(&Formats) -> Result<gst::Buffer, Error>,
    ) -> Result<InFlightFrame, Error> {
        let stream = self.stream.as_mut().ok_or(gst::FlowError::NotNegotiated)?;
        let mut frame = stream.submit(input, params, allocation, new_output)?;
        if self.is_automatic && frame.is_on_gpu() {
            frame.retry = Some((input.clone(), params.clone()));
        }
        Ok(frame)
    }

    /// Uses idle time to record a later frame's GPU commands.
    pub fn record_ahead(&mut self) {
        if let Some(Stream {
            engine: Engine::Gpu(engine, _),
            ..
        }) = &mut self.stream
        {
            engine.record_ahead();
        }
    }
}
