//! Filters frames on a GPU or on the CPU, and moves from one to the other.

mod device;
mod engine;
mod imports;
mod in_flight;
mod opening;
mod stats;
mod stream;

use std::mem;
use std::num::NonZero;
use std::sync::Arc;

pub use device::Device;
use engine::Engine;
pub use in_flight::InFlightFrame;
use opening::Opening;
pub use stats::{Stats, TransferStats};
use stream::Stream;

use super::CAT;
use super::negotiation::Formats;
use super::negotiation::pools::Allocation;
use super::params::FrameParams;
use super::properties::{BackendType, Settings};
use crate::elements::error::Error;
use crate::gpu::Gpu;

/// Exists from `start` to `stop`.
pub struct Backend {
    pub device: Device,
    /// With `backend=auto`, the one of CPU and GPU that is not in use, and what a frame last cost on
    /// it. Zero means unknown, and so worth trying.
    standby: Option<(Device, gst::ClockTime)>,
    /// With `backend=auto`, the GPU until it is ready. Meanwhile `device` is the CPU.
    opening: Option<Opening>,
    /// Whether the CPU takes over from a GPU that fails.
    is_automatic: bool,
    /// Whether a GPU has failed. It is then not tried again before the next start.
    has_failed: bool,
    has_had_live_frame: bool,
    /// Both are `None` without usable caps.
    formats: Option<Arc<Formats>>,
    stream: Option<Stream>,
}

impl Backend {
    pub fn open(settings: &Settings) -> Result<Self, Error> {
        let adapter = settings.adapter_name().unwrap_or_default();
        let is_automatic = settings.backend == BackendType::Auto && adapter.is_empty();
        Ok(Self {
            device: match is_automatic || settings.backend == BackendType::Cpu {
                true => Device::cpu(NonZero::new(settings.threads as usize))?,
                false => Device::Gpu(Gpu::shared(adapter)?),
            },
            standby: None,
            opening: is_automatic.then(Opening::start).transpose()?,
            is_automatic,
            has_failed: false,
            has_had_live_frame: false,
            formats: None,
            stream: None,
        })
    }

    /// Takes the GPU, if there is one, and waits for it if need be. Returns whether the device changed.
    pub fn prefer_gpu(&mut self) -> Result<bool, Error> {
        if let Some(opening) = self.opening.take() {
            self.standby = (opening.wait()?.filter(|_| !self.has_failed))
                .map(|gpu| (gpu, gst::ClockTime::ZERO));
            if self.standby.is_none() {
                gst::info!(CAT, "There is no GPU that is faster, so the CPU is used");
            }
        }
        let is_on_standby = matches!(self.standby, Some((Device::Gpu(_), _)));
        if is_on_standby {
            self.switch(gst::ClockTime::ZERO)?;
        }
        Ok(is_on_standby)
    }

    /// Keeps a live frame on the CPU while another thread opens the GPU or compiles its
    /// shaders. `overload` is the cost of a frame, if that is above the frame duration. Returns
    /// whether the device changed.
    pub fn choose_for_live_frame(
        &mut self,
        frame: &gst::Buffer,
        params: &FrameParams,
        overload: Option<gst::ClockTime>,
    ) -> Result<bool, Error> {
        if let Some((_, cost)) = self.standby.as_mut().filter(|_| overload.is_some()) {
            // The other device may have been slow only for a while, so in time it is tried again.
            *cost -= *cost / 512;
        }
        let mut has_changed = match (&self.opening, &self.standby, overload) {
            (Some(opening), ..) if opening.is_finished() => self.prefer_gpu()?,
            // The margin keeps two devices of the same speed from taking turns.
            (_, &Some((_, other)), Some(own)) if own > other + other / 8 => {
                self.switch(own).map(|()| true)?
            }
            _ => false,
        };
        let Some((formats, stream)) = self.formats.clone().zip(self.stream.as_mut()) else {
            return Ok(has_changed);
        };
        // Loading the driver would hold up the first frame, so it starts with the second.
        let may_open = mem::replace(&mut self.has_had_live_frame, true);
        if let Some(opening) = self
            .opening
            .take_if(|opening| may_open && !opening.is_warming_up())
        {
            self.opening = Some(Opening::warm_up(
                || opening.wait(),
                &formats,
                frame,
                params,
            )?);
        } else if self.standby.is_some() && stream.lacks_shaders(frame, params)? {
            self.switch(gst::ClockTime::ZERO)?;
            let gpu = self.standby.take().map(|(gpu, _)| gpu);
            self.opening = Some(Opening::warm_up(|| Ok(gpu), &formats, frame, params)?);
            has_changed = true;
        }
        Ok(has_changed)
    }

    /// Changes to the device on standby. The present one has taken `cost` for a frame.
    fn switch(&mut self, cost: gst::ClockTime) -> Result<(), Error> {
        if let Some((other, _)) = self.standby.take() {
            self.stream = (self
                .formats
                .clone()
                .map(|formats| Stream::new(&other, formats)))
            .transpose()?;
            self.standby = Some((mem::replace(&mut self.device, other), cost));
        }
        Ok(())
    }

    /// Frames that are in flight are not affected.
    pub fn set_formats(&mut self, formats: Option<Arc<Formats>>) -> Result<(), Error> {
        // Freeing the old textures first lowers the peak.
        (self.stream, self.formats) = (None, formats.clone());
        self.stream = formats
            .map(|formats| Stream::new(&self.device, formats))
            .transpose()?;
        Ok(())
    }

    /// Gives up the GPU after an error. Returns `Ok(Some(cause))` if it did, `Ok(None)` if it
    /// already had, and `Err(cause)` if it may not.
    pub fn fall_back(&mut self, cause: Error) -> Result<Option<Error>, Error> {
        if !self.is_automatic || !matches!(cause, Error::Gpu(_)) {
            return Err(cause);
        }
        if let Device::Gpu(_) = self.device {
            self.switch(gst::ClockTime::ZERO)?;
        }
        self.standby = None;
        Ok((!mem::replace(&mut self.has_failed, true)).then_some(cause))
    }

    /// Filters the buffer itself, if that is allowed and faster than making another.
    pub fn filter_in_place(
        &mut self,
        buffer: &mut gst::Buffer,
        params: &FrameParams,
        allocation: Allocation,
    ) -> Result<Option<InFlightFrame>, Error> {
        let stream = self.stream.as_mut().ok_or(gst::FlowError::NotNegotiated)?;
        stream.filter_in_place(buffer, params, allocation)
    }

    /// Starts on a frame. `new_output` gives system memory with the input's metadata, if that is needed.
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

impl Drop for Backend {
    /// Some drivers crash if the process exits while a thread is in them.
    fn drop(&mut self) {
        if let Some(opening) = self.opening.take() {
            opening.cancel();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overloaded_stream_tries_the_other_device_and_keeps_the_faster() {
        gst::init().unwrap();
        let mut settings = Settings::default();
        (settings.backend, settings.threads) = (BackendType::Cpu, 1);
        let (mut backend, params) = (
            Backend::open(&settings).unwrap(),
            FrameParams::new(&settings, Default::default(), None).unwrap(),
        );
        backend.standby = Some((Device::cpu(NonZero::new(2)).unwrap(), gst::ClockTime::ZERO));
        let [first, second] = ["CPU, 1 thread", "CPU, 2 threads"];
        for (millis, expected) in [
            (None, first),
            (Some(50), second),
            (Some(80), first),
            (Some(85), first),
            (Some(200), second),
            (Some(190), second),
        ] {
            backend
                .choose_for_live_frame(
                    &gst::Buffer::new(),
                    &params,
                    millis.map(gst::ClockTime::from_mseconds),
                )
                .unwrap();
            assert_eq!(backend.device.name(), expected, "after {millis:?}");
        }
        let overload = Some(gst::ClockTime::from_mseconds(80));
        let mut frames = 0..1000;
        assert!(frames.any(|_| {
            backend
                .choose_for_live_frame(&gst::Buffer::new(), &params, overload)
                .unwrap()
        }));
        assert!(
            frames.start > 100,
            "the slower device was tried again at once"
        );
    }
}
