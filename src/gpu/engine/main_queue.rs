//! Uploads, filters and downloads a frame on wgpu's own queue, which has the lowest latency.

use super::Engine;
use crate::frame::Plane;
use crate::gpu::Error;
use crate::gpu::pass_timer::PassTimer;
use crate::gpu::submission::{Resources, Shared};
use crate::gpu::transfer::{CopySource, DownloadBuffer, ImportedOutput, UploadBuffer};
use crate::plan::Mask;

impl Engine {
    /// Without a `source` or a `target`, that side goes through a staging buffer.
    pub(super) fn submit_on_main_queue<In: AsRef<[u8]>, Out>(
        &mut self,
        frame: &mut Resources<In, Out>,
        planes: &[Plane],
        source: Option<CopySource>,
        target: Option<ImportedOutput>,
        mask: &Mask,
    ) -> Result<(), Error> {
        let Shared { state, copier, gpu } = &*self.shared;
        let mut encoder = gpu.encoder();
        if self.profile_passes {
            frame.timer = PassTimer::new(gpu);
        }
        // Staging is slow enough for the previous frame to finish meanwhile, so this comes first.
        let is_alone = !self.is_busy();
        let stage = || {
            // The input is unmapped once it is copied, so that its owner need not hold it for the
            // GPU.
            let input = frame.input.take().expect("it is staged only once");
            let free = state.lock().free_uploads.pop();
            let upload =
                (frame.upload).insert(free.unwrap_or_else(|| UploadBuffer::new(gpu, &self.layout)));
            upload.write(
                copier,
                &mut encoder,
                &self.layout,
                input.bytes.as_ref(),
                planes,
            )
        };
        let source = source.map_or_else(stage, Ok)?;
        frame.timer.mark(&mut encoder, None);
        let input = self.device_input.record_copy(gpu, &mut encoder, &source);
        frame.timer.mark(&mut encoder, Some("Upload"));
        self.program.update(gpu, &mut encoder, Some(mask))?;
        if is_alone {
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

        let output = match &target {
            Some(target) => target.binding.clone(),
            None => {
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
        (gpu.queue).submit(gpu.queue.finish(encoder)?, &mut frame.index)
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
