//! Starts a stream's frames on the GPU, any number at a time.

use std::sync::Arc;

use parking_lot::Mutex;

use super::job::{Input, Job, Leftovers, Loan, Output};
use super::program::Program;
use super::transfer::{Download, Frames, InputBinding, Landing, OutputBinding, Upload};
use super::{Error, Gpu};
use crate::frame::{Layout, TooLarge};
use crate::plan::{Mask, Plan};

pub struct Engine {
    layout: Layout,
    program: Program,
    landing: Landing,
    leftovers: Arc<Mutex<Leftovers>>,
    gpu: Arc<Gpu>,
}

impl Engine {
    pub fn new(gpu: Arc<Gpu>, layout: Layout) -> Result<Self, Error> {
        check_limits(&gpu.device.limits(), &layout)?;
        Ok(Self {
            layout,
            program: Program::default(),
            landing: Landing::default(),
            leftovers: Arc::default(),
            gpu,
        })
    }

    /// Sets the plan for the frames submitted from now on.
    pub fn load(&mut self, plan: &Plan) -> Result<(), Error> {
        let loaded = (self.gpu.health).checked(|| self.program.load(&self.gpu, plan));
        // What was allocated in a failed attempt is of no use to the next.
        loaded.inspect_err(|_| self.program = Program::default())
    }

    /// `mask` counts only if the plan has a step for it. After an error, no plan is loaded.
    pub fn submit<In: AsRef<[u8]> + Send, Out: AsMut<[u8]> + Send>(
        &mut self,
        input: Input<In>,
        mask: &Mask,
        output: Output<Out>,
    ) -> Result<Job<In, Out>, Error> {
        let mut job = Job {
            loan: None,
            leftovers: Arc::clone(&self.leftovers),
            gpu: Arc::clone(&self.gpu),
        };
        let loan = job.loan.insert(Loan {
            input: None,
            output,
            upload: None,
            download: None,
            submission: None,
        });
        let started = (job.gpu.health).checked(|| self.start(loan, input, mask));
        (started.flatten()).inspect_err(|_| (self.landing, self.program) = Default::default())?;
        Ok(job)
    }

    fn live_jobs(&self) -> usize {
        Arc::strong_count(&self.leftovers) - 1
    }

    fn start<In: AsRef<[u8]>, Out: AsMut<[u8]>>(
        &mut self,
        loan: &mut Loan<In, Out>,
        input: Input<In>,
        mask: &Mask,
    ) -> Result<(), Error> {
        let mut encoder = self.gpu.encoder();
        let bound_input = self.send_input(&input, &mut loan.upload, &mut encoder)?;
        // A frame that was copied is let go at once: a camera has only a few.
        loan.input = loan.upload.is_none().then_some(input);
        if self.live_jobs() == 1 {
            // The GPU is idle, so the frame can cross the bus while the passes are recorded.
            self.gpu.queue.submit(encoder, &mut loan.submission)?;
            encoder = self.gpu.encoder();
        }

        let frames = Frames {
            input: bound_input,
            output: self.bind_output(&mut loan.output, &mut loan.download),
        };
        (self.program).encode(&self.gpu, &mut encoder, &frames, mask)?;
        if let Some(download) = &loan.download {
            download.fetch(&mut encoder);
        } else if let Some(import) = &loan.output.import {
            import.hand_to_host(&mut encoder);
        }
        self.gpu.queue.submit(encoder, &mut loan.submission)
    }

    fn send_input(
        &mut self,
        input: &Input<impl AsRef<[u8]>>,
        upload: &mut Option<Upload>,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<InputBinding, Error> {
        let (bytes, planes) = (input.bytes.as_ref(), &input.planes);
        let import = input.import.as_ref();
        let source = match import.and_then(|import| import.as_input(bytes, planes)) {
            Some(in_place) => in_place,
            None => {
                let spare = self.leftovers.lock().uploads.pop();
                let staging = spare.unwrap_or_else(|| Upload::new(&self.gpu, &self.layout));
                (upload.insert(staging)).fill(encoder, &self.layout, bytes, planes)?
            }
        };
        Ok((self.landing).receive(&self.gpu, encoder, &self.layout, &source))
    }

    fn bind_output(
        &self,
        output: &mut Output<impl AsMut<[u8]>>,
        download: &mut Option<Download>,
    ) -> OutputBinding {
        let bytes = &output.bytes.as_mut()[..self.layout.bytes];
        let import = output.import.as_ref();
        let in_place = import.and_then(|import| import.as_output(bytes, &self.layout.planes));
        in_place.unwrap_or_else(|| {
            let spare = self.leftovers.lock().downloads.pop();
            let staging = spare.unwrap_or_else(|| Download::new(&self.gpu, &self.layout));
            download.insert(staging).binding(&self.layout)
        })
    }
}

fn check_limits(device: &wgpu::Limits, layout: &Layout) -> Result<(), TooLarge> {
    let (side, max_side) = (
        layout.size[0].max(layout.size[1]),
        device.max_texture_dimension_2d,
    );
    layout.check_limit(
        side.into(),
        max_side.into(),
        "pixels a side on this adapter",
    )?;
    let max_bytes = (device.max_storage_buffer_binding_size).min(device.max_buffer_size);
    layout.check_limit(layout.bytes as u64, max_bytes, "bytes on this adapter")
}

#[cfg(test)]
mod tests {
    use super::*;

    const BYTES: usize = 16 * 8;

    /// An engine that copies GRAY8 frames, on a device of its own.
    fn copier() -> Engine {
        let layout = Layout::example("GRAY8", [16, 8]);
        let plan = Plan::copy(&layout, false);
        let mut engine = Engine::new(Gpu::unshared(), layout).unwrap();
        engine.load(&plan).unwrap();
        engine
    }

    fn submit(engine: &mut Engine, level: u8) -> Result<Job<Vec<u8>, Vec<u8>>, Error> {
        let planes = engine.layout.planes.clone();
        let input = Input {
            import: None,
            bytes: vec![level; BYTES],
            planes,
        };
        engine.submit(
            input,
            &Mask::everywhere(),
            Output {
                import: None,
                bytes: vec![0; BYTES],
            },
        )
    }

    #[test]
    fn frames_in_flight_keep_apart_and_leave_their_buffers_for_the_next() {
        let mut engine = copier();
        for levels in [[1, 2, 3], [4, 5, 6]] {
            let jobs = levels.map(|level| submit(&mut engine, level).unwrap());
            for (job, level) in jobs.into_iter().zip(levels) {
                assert_eq!(job.finish().unwrap().bytes, [level; BYTES]);
            }
            let leftovers = engine.leftovers.lock();
            assert_eq!((leftovers.uploads.len(), leftovers.downloads.len()), (3, 3));
        }
    }

    #[test]
    fn a_destroyed_device_gives_errors_and_no_frame() {
        let mut engine = copier();
        let job = submit(&mut engine, 1).unwrap();
        engine.gpu.destroy();
        assert!(matches!(job.finish(), Err(Error::Lost(_))));
        assert!(matches!(submit(&mut engine, 2), Err(Error::Lost(_))));
    }
}
