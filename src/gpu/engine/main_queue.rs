//! Uploads, filters and downloads a frame on wgpu's own queue, which has the lowest latency.

use std::sync::Arc;

use frame::Plane;

use super::Engine;
use crate::gpu::driver::Ownership;
use crate::gpu::pass_timer::PassTimer;
use crate::gpu::submission::{Resources, Shared};
use crate::gpu::transfer::{
    CopySource, DownloadBuffer, FrameBinding, ImportedOutput, UploadBuffer,
};
use crate::gpu::{Error, Frame};
use crate::plan::Mask;

impl Engine {
    /// A frame on the host goes through a staging buffer, unless it has a `source` or a `target`.
    pub(super) fn submit_on_main_queue<In: AsRef<[u8]>, Out>(
        &mut self,
        frame: &mut Resources<In, Out>,
        planes: &[Plane],
        source: Option<CopySource>,
        target: Option<ImportedOutput>,
        mask: &Mask,
    ) -> Result<(), Error> {
        let shared = Arc::clone(&self.shared);
        let Shared { state, gpu, .. } = &*shared;
        let mut encoder = gpu.encoder();
        if self.profile_passes {
            frame.timer = PassTimer::new(gpu);
        }
        // Staging is slow enough for the previous frame to finish meanwhile, so this comes first.
        let is_alone = !self.is_busy();
        let on_device = frame.input.as_ref().and_then(Frame::on_device);
        let (input, is_uploaded) = match on_device {
            Some(input) => (input.binding.clone(), false),
            None => (
                self.record_upload(frame, &mut encoder, planes, source)?,
                true,
            ),
        };
        self.program.update(gpu, &mut encoder, Some(mask))?;
        if is_alone && is_uploaded {
            // The upload can run while the passes are being recorded.
            (gpu.queue).submit(gpu.queue.finish(encoder)?, &mut frame.index)?;
            if let Some(target) = target.as_ref().filter(|_| !self.profile_passes) {
                self.last_buffers = Some((input.clone(), target.clone()));
                let frames = [input.clone(), target.binding.clone()];
                if let Some(passes) = self.program.prerecorded.take(&frames) {
                    return gpu.queue.submit(passes, &mut frame.index);
                }
            }
            encoder = gpu.encoder();
        }

        let output = match (frame.output.on_device(), &target) {
            (Some(output), _) => output.binding.clone(),
            (None, Some(target)) => target.binding.clone(),
            (None, None) => {
                let free = state.lock().free_downloads.pop();
                let download =
                    free.unwrap_or_else(|| DownloadBuffer::new(gpu, self.output_layout()));
                frame.download.insert(download).binding.clone()
            }
        };
        (self.program).encode(gpu, &mut encoder, [input, output], None, &mut frame.timer)?;
        if let Some(download) = &frame.download {
            download.record_copy(&mut encoder);
            frame.timer.mark(&mut encoder, Some("Download"));
        } else if let Some(target) = target {
            target.record_host_barrier(&mut encoder);
        }
        frame.timer.resolve(&mut encoder);
        self.submit_passes(frame, gpu.queue.finish(encoder)?)
    }

    /// Records the copy of an input on the host to device memory.
    fn record_upload<In: AsRef<[u8]>, Out>(
        &mut self,
        frame: &mut Resources<In, Out>,
        encoder: &mut wgpu::CommandEncoder,
        planes: &[Plane],
        source: Option<CopySource>,
    ) -> Result<FrameBinding, Error> {
        let Shared { state, copier, gpu } = &*self.shared;
        let stage = || {
            // The input is unmapped once it is copied, so that its owner need not hold it for the GPU.
            let Some(Frame::Host(input)) = frame.input.take() else {
                unreachable!("it is on the host, and is staged only once");
            };
            let free = state.lock().free_uploads.pop();
            let upload =
                (frame.upload).insert(free.unwrap_or_else(|| UploadBuffer::new(gpu, &self.layout)));
            upload.write(copier, encoder, &self.layout, input.bytes.as_ref(), planes)
        };
        let source = source.map_or_else(stage, Ok)?;
        frame.timer.mark(encoder, None);
        let input = self.device_input.record_copy(gpu, encoder, &source);
        frame.timer.mark(encoder, Some("Upload"));
        Ok(input)
    }

    /// Frames in device memory are acquired from the other API before the passes, and released after them.
    fn submit_passes<In, Out>(
        &self,
        frame: &mut Resources<In, Out>,
        passes: wgpu::CommandBuffer,
    ) -> Result<(), Error> {
        let gpu = &self.shared.gpu;
        let on_device = [
            frame.input.as_ref().and_then(Frame::on_device),
            frame.output.on_device(),
        ];
        let exported = on_device.map(|frame| Some(&frame?.exported));
        if exported.iter().all(Option::is_none) {
            return gpu.queue.submit(passes, &mut frame.index);
        }
        let [acquire, release] = [Ownership::Acquire, Ownership::Release].map(|transfer| {
            let mut encoder = gpu.encoder();
            exported
                .iter()
                .flatten()
                .for_each(|buffer| buffer.record_ownership_transfer(&mut encoder, transfer));
            encoder.finish()
        });
        (gpu.queue).submit_with_semaphores([acquire, passes, release], &mut frame.index, exported)
    }

    /// Records the passes for the next frame that will use the same buffers as the last.
    pub fn record_ahead(&mut self) {
        let Some((input, target)) = self.last_buffers.take() else {
            return;
        };
        let (frames, gpu) = ([input, target.binding.clone()], &self.shared.gpu);
        let recorded = gpu.errors.scope(|| {
            let mut encoder = gpu.encoder();
            (self.program).encode(
                gpu,
                &mut encoder,
                frames.clone(),
                None,
                &mut PassTimer::default(),
            )?;
            target.record_host_barrier(&mut encoder);
            gpu.queue.finish(encoder)
        });
        // It fails if downstream has freed the output. The next frame reports a failed GPU.
        if let Ok(passes) = recorded.flatten() {
            self.program.prerecorded.insert(frames, passes);
        }
    }
}
