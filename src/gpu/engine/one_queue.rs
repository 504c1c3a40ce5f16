//! The shortest way for one frame.

use super::Engine;
use crate::gpu::Error;
use crate::gpu::job::Loan;
use crate::gpu::stopwatch::Stopwatch;
use crate::gpu::transfer::{Download, Source, Target, Upload};
use crate::plan::Mask;

impl Engine {
    /// An end that has no import is staged.
    pub(super) fn start_on_one_queue<In: AsRef<[u8]>, Out>(
        &mut self,
        loan: &mut Loan<In, Out>,
        source: Option<Source>,
        target: Option<Target>,
        mask: &Mask,
    ) -> Result<(), Error> {
        let (mut encoder, gpu) = (self.gpu.encoder(), &self.gpu);
        if self.is_timed {
            loan.stopwatch = Stopwatch::new(gpu);
        }
        // Asked before staging, during which a stream at full speed can finish its last frame.
        let is_alone = !self.is_busy();
        let source = source.map_or_else(|| self.stage(loan, &mut encoder), Ok)?;
        loan.stopwatch.start(&mut encoder);
        let input = self.landing.receive(gpu, &mut encoder, &source);
        loan.stopwatch.lap(&mut encoder, "Fetch");
        self.program.update(gpu, &mut encoder, mask)?;
        if is_alone {
            // The frame can cross the bus while the passes are recorded.
            gpu.queue
                .submit(gpu.queue.finish(encoder)?, &mut loan.submission)?;
            if let Some(target) = target.as_ref().filter(|_| !self.is_timed) {
                self.latest_ends = Some((input.clone(), target.clone()));
                let frames = [input.clone(), target.binding.clone()];
                if let Some(passes) = self.program.recordings.take(&frames) {
                    return gpu.queue.submit(passes, &mut loan.submission);
                }
            }
            encoder = gpu.encoder();
        }

        let output = match &target {
            Some(target) => target.binding.clone(),
            None => {
                let spare = self.leftovers.lock().downloads.pop();
                let staging = spare.unwrap_or_else(|| Download::new(gpu, self.output_layout()));
                loan.download.insert(staging).binding.clone()
            }
        };
        (self.program).encode(gpu, &mut encoder, [input, output], &mut loan.stopwatch);
        if let Some(download) = &loan.download {
            download.fetch(&mut encoder);
            loan.stopwatch.lap(&mut encoder, "Return");
        } else if let Some(target) = target {
            target.hand_to_host(&mut encoder);
        }
        loan.stopwatch.stop(&mut encoder);
        gpu.queue
            .submit(gpu.queue.finish(encoder)?, &mut loan.submission)
    }

    /// Spends idle time on the passes of a later frame that has the same ends as the last.
    pub fn record_ahead(&mut self) {
        let Some((input, target)) = self.latest_ends.take() else {
            return;
        };
        let (frames, gpu) = ([input, target.binding.clone()], &self.gpu);
        let recorded = gpu.health.checked(|| {
            let mut encoder = gpu.encoder();
            (self.program).encode(gpu, &mut encoder, frames.clone(), &mut Stopwatch::default());
            target.hand_to_host(&mut encoder);
            gpu.queue.finish(encoder)
        });
        // It fails if downstream has freed the output. A fault of the GPU shows in the next frame.
        if let Ok(passes) = recorded.flatten() {
            self.program.recordings.keep(frames, passes);
        }
    }

    /// Copies the input, and lets it go at once: a camera has only a few frames.
    fn stage<In: AsRef<[u8]>, Out>(
        &self,
        loan: &mut Loan<In, Out>,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<Source, Error> {
        let input = loan.input.take().expect("a new loan has its input");
        let spare = self.leftovers.lock().uploads.pop();
        let staging = spare.unwrap_or_else(|| Upload::new(&self.gpu, &self.layout));
        (loan.upload.insert(staging)).fill(
            &self.copier,
            encoder,
            &self.layout,
            input.bytes.as_ref(),
            &input.planes,
        )
    }
}
