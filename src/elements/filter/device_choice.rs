//! With `backend=auto`, a stream moves between the CPU and a GPU: while the GPU gets ready,
//! when one cannot keep up with a live source, and when the GPU fails.

use gst::subclass::prelude::*;

use super::CAT;
use super::backend::{Backend, Device, TransferStats};
use super::imp::RustPostFx;
use super::negotiation::Formats;
use super::params::FrameParams;
use crate::elements::error::Error;
use crate::gpu;

/// The action signal `list-adapters`: a structure for each GPU that `adapter` can name.
pub fn list_adapters() -> gst::Array {
    gst::Array::new(gpu::describe_adapters().into_iter().map(|adapter| {
        gst::Structure::builder("adapter")
            .field("name", adapter.name)
            .field("kind", adapter.kind)
            .field("api", format!("{:?}", adapter.api))
            .build()
    }))
}

impl RustPostFx {
    /// Records the device that frames now run on, and warns if a GPU's failure is the reason.
    pub(super) fn record_device(&self, device: &Device, gpu_failure: Option<Error>) {
        gst::info!(CAT, imp = self, "Running on {}", device.name());
        let mut state = self.state.lock();
        state.stats.set_device(device);
        state.timing.forget_costs();
        drop(state);
        if let Some(cause) = gpu_failure {
            let text = format!("The CPU takes over. {cause}");
            gst::warning!(CAT, imp = self, "{text}");
            gst::element_imp_warning!(self, gst::ResourceError::Failed, ("{text}"));
        }
    }

    /// Chooses the device for `frame`, or with `None` the one that a file would get.
    /// Only a stream that says it is live depends on timing, so a file always gives the same bytes.
    pub(super) fn choose_device(
        &self,
        frame: Option<(&gst::Buffer, &FrameParams)>,
    ) -> Result<(), Error> {
        let state = self.state.lock();
        let live_frame = frame.filter(|_| state.timing.is_live_for_certain);
        let overload = live_frame.and_then(|_| state.timing.steady_overload());
        drop(state);
        let changed = self.with_backend(|backend| {
            let has_changed = match live_frame {
                Some((buffer, params)) => {
                    backend.choose_for_live_frame(buffer, params, overload)?
                }
                None => backend.prefer_gpu()?,
            };
            Ok(has_changed.then(|| backend.device.clone()))
        })?;
        changed.inspect(|device| self.record_device(device, None));
        self.state.lock().awaits_device = false;
        Ok(())
    }

    /// The `stats` property. Before the first frame, it waits to say which device a file would get.
    pub(super) fn stats(&self) -> gst::Structure {
        if self.state.lock().awaits_device {
            // A GPU's failure is posted as a warning, and a property cannot fail.
            let _ = self.choose_device(None);
        }
        let mut settings = self.settings.lock().clone();
        let state = self.state.lock();
        settings.choose_strength(state.subjects);
        let strength = settings.effect.hiding_strength().map(|(_, value)| value);
        let mut stats = state.stats.to_structure();
        stats.set_if_some("strength", strength);
        stats
    }

    /// Filters a frame again that was in flight when the GPU failed with `cause`.
    pub(super) fn retry_on_cpu(
        &self,
        cause: Error,
        input: &gst::Buffer,
        mut params: FrameParams,
    ) -> Result<(gst::Buffer, Option<TransferStats>), Error> {
        self.fall_back(cause)?;
        // The frame may have been on the GPU only to be converted.
        params.disable_passthrough = true;
        // The GPU may still write to the first output, and only upstream's thread may use the pool.
        let new_output = |formats: &Formats| Ok(formats.new_output_for(input));
        self.with_backend(|backend| backend.submit(input, &params, Default::default(), new_output))?
            .wait()
    }

    /// Runs `work`, and runs it again if it failed on a GPU and the CPU has taken over.
    pub(super) fn with_backend<T>(
        &self,
        mut work: impl FnMut(&mut Backend) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut attempt = || {
            work(
                self.backend
                    .lock()
                    .as_mut()
                    .ok_or(gst::FlowError::Flushing)?,
            )
        };
        attempt().or_else(|cause| self.fall_back(cause).and_then(|()| attempt()))
    }

    /// Returns `cause` unless the stream is now on the CPU.
    fn fall_back(&self, cause: Error) -> Result<(), Error> {
        let mut guard = self.backend.lock();
        let backend = guard.as_mut().ok_or(gst::FlowError::Flushing)?;
        if let Some(cause) = backend.fall_back(cause)? {
            let device = backend.device.clone();
            drop(guard);
            self.record_device(&device, Some(cause));
        }
        Ok(())
    }
}
