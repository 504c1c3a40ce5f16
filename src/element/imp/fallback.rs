//! With `backend=auto`, the CPU takes over from a GPU that fails.

use gst::subclass::prelude::*;
use gst_base::subclass::prelude::*;

use super::RustPostFx;
use crate::element::CAT;
use crate::element::cue::Cue;
use crate::element::device::{Backend, Choice, Device};
use crate::element::error::Error;
use crate::element::stats::Journey;

/// What it takes to filter a frame again, should the GPU lose it.
pub struct Spare {
    pub input: gst::Buffer,
    pub cue: Cue,
}

impl RustPostFx {
    pub(super) fn open(&self, choice: &Choice) -> Result<Device, Error> {
        self.warn(choice.complaint());
        let device = match choice.open() {
            Err(cause @ Error::Gpu(_)) if choice.is_automatic() => {
                self.warn_of_fallback(&cause);
                choice.open_cpu()
            }
            outcome => outcome,
        }?;
        self.announce(&device);
        Ok(device)
    }

    /// Filters a frame that the GPU had taken.
    pub(super) fn redo(&self, spare: Spare, cause: Error) -> Result<(gst::Buffer, Journey), Error> {
        self.fall_back(cause)?;
        let mut state = self.state.lock();
        let stream = state.as_mut().and_then(|state| state.stream.as_mut());
        // Held frames leave before the stream changes, unless the element is being stopped.
        let stream = stream.ok_or(Error::Refused(gst::FlowError::Flushing))?;
        // The GPU may still write to the first output, and the pool is upstream's thread's to use.
        let mut target = stream.new_output();
        (self.parent_copy_metadata(&spare.input, target.make_mut()))
            .unwrap_or_else(|error| error.log_with_imp(self));
        let frame = stream.accept(spare.input)?;
        // The GPU may have taken the frame only to convert it.
        let cue = Cue {
            disable_passthrough: true,
            ..spare.cue
        };
        stream.prepare(&frame, &cue)?;
        stream.submit(frame, target, &cue)?.land()
    }

    /// Gives `cause` back unless the stream is now on the CPU.
    pub(super) fn fall_back(&self, cause: Error) -> Result<(), Error> {
        let mut guard = self.state.lock();
        let state = match (&cause, &mut *guard) {
            (Error::Gpu(_), Some(state)) if state.choice.is_automatic() => state,
            _ => return Err(cause),
        };
        // Each frame that was in flight comes here.
        if state.device.backend() == Backend::Gpu {
            let device = state.choice.open_cpu()?;
            if let Some(stream) = &mut state.stream {
                stream.move_to(&device)?;
            }
            self.announce(&device);
            state.device = device;
            drop(guard);
            self.warn_of_fallback(&cause);
        }
        Ok(())
    }

    fn announce(&self, device: &Device) {
        gst::info!(CAT, imp = self, "Running on {}", device.name());
        self.stats.lock().set_device(device);
    }

    fn warn_of_fallback(&self, cause: &Error) {
        let text = format!("The CPU takes over. {cause}");
        gst::warning!(CAT, imp = self, "{text}");
        gst::element_imp_warning!(self, gst::ResourceError::Failed, ("{text}"));
    }
}
