//! A frame from its submission until it is pushed.

use std::sync::LazyLock;

use frame::Plane;
use gst::buffer::{MappedBuffer, Writable};
use gst::memory::{MappedMemory, Readable};

use super::stats::TransferStats;
use crate::elements::buffers::convert::SharedConverter;
use crate::elements::error::Error;
use crate::elements::filter::params::FrameParams;
use crate::elements::filter::schedule::FrameTimes;
use crate::elements::gl::GlOutput;
use crate::gpu;

pub static PASSES_CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    let description = Some("GPU time of each pass; turns the copy queues off");
    gst::DebugCategory::new(
        "rustpostfx-passes",
        gst::DebugColorFlags::empty(),
        description,
    )
});

#[expect(
    clippy::large_enum_variant,
    reason = "boxing would cost each frame an allocation"
)]
pub(super) enum Output {
    Unfiltered(gst::Buffer),
    FromCpu(gst::Buffer),
    OnCpu(CpuJob),
    /// With the buffer that the GPU reads in place, if any, so that its pool does not reuse it.
    OnGpu(
        gpu::Submission<MappedMemory<Readable>, MappedBuffer<Writable>>,
        Option<gst::Buffer>,
    ),
}

/// Dropping it waits for its thread, so that a discarded frame no longer holds its buffers.
pub(super) struct CpuJob(Option<glib::ThreadHandle<Result<gst::Buffer, Error>>>);

impl CpuJob {
    pub fn start(
        threads: &glib::ThreadPool,
        work: impl FnOnce() -> Result<gst::Buffer, Error> + Send + 'static,
    ) -> Result<Self, Error> {
        Ok(Self(Some(threads.push(work).map_err(Error::Threads)?)))
    }

    fn join(&mut self) -> Option<Result<gst::Buffer, Error>> {
        let result = self.0.take()?.join();
        Some(result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl Drop for CpuJob {
    fn drop(&mut self) {
        self.join();
    }
}

pub struct InFlightFrame {
    pub times: FrameTimes,
    /// Whether frames were dropped just before this one.
    pub is_discont: bool,
    pub submit_duration: gst::ClockTime,
    /// What the CPU needs to filter the frame again, should the GPU fail.
    pub retry: Option<(gst::Buffer, FrameParams)>,
    output: Output,
    /// Whether the CPU copied the input, to convert it or to merge several memories.
    pub(super) input_was_copied: bool,
    /// The converter that `output` still has to go through, its planes, and the final buffer.
    pub(super) conversion: Option<(SharedConverter, Vec<Plane>, gst::Buffer)>,
    /// The textures that `output` is copied to, if downstream takes GL memory.
    pub(super) textures: Option<GlOutput>,
}

impl InFlightFrame {
    pub(super) fn new(times: FrameTimes, output: Output) -> Self {
        Self {
            times,
            is_discont: false,
            submit_duration: gst::ClockTime::ZERO,
            retry: None,
            output,
            input_was_copied: false,
            conversion: None,
            textures: None,
        }
    }

    pub fn is_filtered(&self) -> bool {
        !matches!(self.output, Output::Unfiltered(_))
    }

    pub(super) fn is_on_gpu(&self) -> bool {
        matches!(self.output, Output::OnGpu(..))
    }

    /// Returns the output only if it holds the whole result. An unfiltered frame has no stats.
    pub fn wait(self) -> Result<(gst::Buffer, Option<TransferStats>), Error> {
        let (on_host, zero_copy_in, zero_copy_out) = match self.output {
            Output::Unfiltered(buffer) => return Ok((buffer, None)),
            Output::FromCpu(buffer) => (Some(buffer), true, true),
            Output::OnCpu(mut job) => {
                let result = job.join().expect("it is joined only once");
                (Some(result?), true, true)
            }
            Output::OnGpu(submission, _input) => {
                let finished = submission.wait()?;
                if !finished.pass_times.is_empty() {
                    let times = (finished.pass_times.iter())
                        .map(|(name, time)| format!("{name} {:.1} µs", time.as_secs_f64() * 1e6));
                    gst::log!(PASSES_CAT, "{}", Vec::from_iter(times).join(", "));
                }
                (
                    finished.bytes.map(MappedBuffer::into_buffer),
                    finished.zero_copy_in,
                    finished.zero_copy_out,
                )
            }
        };
        if let Some(textures) = self.textures {
            let stats = TransferStats::in_gl_memory(on_host.is_none());
            return Ok((textures.finish(on_host.as_ref())?, Some(stats)));
        }
        let mut buffer = on_host.expect("only frames in GL memory stay on the device");
        let stats = TransferStats {
            is_gl: false,
            zero_copy_in: zero_copy_in && !self.input_was_copied,
            zero_copy_out: zero_copy_out && self.conversion.is_none(),
        };
        if let Some((converter, planes, mut target)) = self.conversion {
            converter.lock().convert(&buffer, &planes, &mut target)?;
            buffer = target;
        }
        Ok((buffer, Some(stats)))
    }
}
