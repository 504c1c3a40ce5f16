//! Runs a stream's frames: submit now, collect later, in order.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::program::Program;
use super::transfer::{Download, Frames, Import, InputBinding, Landing, OutputBinding, Upload};
use super::{Error, Gpu};
use crate::frame::{Layout, Plane};
use crate::plan::{Mask, Plan};

/// Bounds the working memory, which is 8 to 20 bytes for each pixel and component.
const MAX_PIXELS: u64 = 8192 * 8192;

pub struct Input<Bytes> {
    /// The import of `bytes`, if they have one. It comes first, so that it is dropped first.
    pub import: Option<Arc<Import>>,
    pub bytes: Bytes,
    /// Every row must lie within `bytes`.
    pub planes: Vec<Plane>,
}

/// Room for a frame with the layout's default planes.
pub struct Output<Bytes> {
    pub import: Option<Arc<Import>>,
    pub bytes: Bytes,
}

pub struct Finished<Bytes> {
    pub bytes: Bytes,
    pub read_in_place: bool,
    pub written_in_place: bool,
}

/// Owns both frames for as long as the GPU may touch them.
struct Job<In, Out> {
    input: Input<In>,
    output: Output<Out>,
    upload: Option<Upload>,
    download: Option<Download>,
    submission: Option<wgpu::SubmissionIndex>,
}

pub struct Engine<In: AsRef<[u8]>, Out: AsMut<[u8]>> {
    layout: Layout,
    program: Program,
    landing: Landing,
    jobs: VecDeque<Job<In, Out>>,
    spare_uploads: Vec<Upload>,
    spare_downloads: Vec<Download>,
    /// How long the last frame kept us waiting.
    last_wait: Duration,
    gpu: Arc<Gpu>,
}

impl<In: AsRef<[u8]>, Out: AsMut<[u8]>> Engine<In, Out> {
    pub fn new(gpu: Arc<Gpu>, layout: Layout) -> Result<Self, Error> {
        check_limits(&gpu.device.limits(), &layout)?;
        Ok(Self {
            layout,
            program: Program::default(),
            landing: Landing::default(),
            jobs: VecDeque::new(),
            spare_uploads: Vec::new(),
            spare_downloads: Vec::new(),
            last_wait: Duration::ZERO,
            gpu,
        })
    }

    /// Sets the plan for the frames submitted from now on.
    pub fn load(&mut self, plan: &Plan) -> Result<(), Error> {
        let loaded = self.gpu.checked(|| self.program.load(&self.gpu, plan));
        // What was allocated in a failed attempt is of no use to the next.
        loaded.inspect_err(|_| self.program = Program::default())
    }

    /// `mask` counts only if the plan has a step for it. After an error, no plan is loaded.
    pub fn submit(
        &mut self,
        input: Input<In>,
        mask: &Mask,
        output: Output<Out>,
    ) -> Result<(), Error> {
        let mut job = Job {
            input,
            output,
            upload: None,
            download: None,
            submission: None,
        };
        let gpu = Arc::clone(&self.gpu);
        match gpu.checked(|| self.start(&mut job, mask)).flatten() {
            Ok(()) => {
                self.jobs.push_back(job);
                Ok(())
            }
            Err(error) => {
                (self.landing, self.program) = Default::default();
                self.finish(job).and(Err(error))
            }
        }
    }

    /// Waits for the oldest frame, if there is one.
    pub fn collect(&mut self) -> Result<Option<Finished<Out>>, Error> {
        let Some(job) = self.jobs.pop_front() else {
            return Ok(None);
        };
        let mut job = self.finish(job)?;
        if let Some(download) = &job.download {
            (self
                .gpu
                .checked(|| download.receive(job.output.bytes.as_mut())))
            .flatten()?;
        }
        let finished = Finished {
            bytes: job.output.bytes,
            read_in_place: job.upload.is_none(),
            written_in_place: job.download.is_none(),
        };
        self.spare_uploads.extend(job.upload);
        self.spare_downloads.extend(job.download);
        Ok(Some(finished))
    }

    /// Submits twice, so that the frame is crossing the bus while the passes are recorded.
    fn start(&mut self, job: &mut Job<In, Out>, mask: &Mask) -> Result<(), Error> {
        let mut encoder = self.gpu.encoder();
        let input = self.send_input(job, &mut encoder)?;
        job.submission = Some(self.gpu.submit(encoder)?);

        let mut encoder = self.gpu.encoder();
        let output = self.bind_output(job);
        let frames = Frames { input, output };
        (self.program).encode(&self.gpu, &mut encoder, &frames, mask)?;
        if let Some(download) = &job.download {
            download.fetch(&mut encoder);
        } else if let Some(import) = &job.output.import {
            import.hand_to_host(&mut encoder);
        }
        job.submission = Some(self.gpu.submit(encoder)?);
        Ok(())
    }

    fn send_input(
        &mut self,
        job: &mut Job<In, Out>,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<InputBinding, Error> {
        let (bytes, planes) = (job.input.bytes.as_ref(), &job.input.planes);
        let import = job.input.import.as_ref();
        let source = match import.and_then(|import| import.as_input(bytes, planes)) {
            Some(in_place) => in_place,
            None => {
                let spare = self.spare_uploads.pop();
                let upload = spare.unwrap_or_else(|| Upload::new(&self.gpu, &self.layout));
                (job.upload.insert(upload)).fill(encoder, &self.layout, bytes, planes)?
            }
        };
        Ok(self
            .landing
            .receive(&self.gpu, encoder, &self.layout, &source))
    }

    fn bind_output(&mut self, job: &mut Job<In, Out>) -> OutputBinding {
        let bytes = &job.output.bytes.as_mut()[..self.layout.bytes];
        let import = job.output.import.as_ref();
        let in_place = import.and_then(|import| import.as_output(bytes, &self.layout.planes));
        in_place.unwrap_or_else(|| {
            let spare = self.spare_downloads.pop();
            let download = spare.unwrap_or_else(|| Download::new(&self.gpu, &self.layout));
            job.download.insert(download).binding(&self.layout)
        })
    }

    /// Waits until the GPU has let go of the job's frames.
    fn finish(&mut self, mut job: Job<In, Out>) -> Result<Job<In, Out>, Error> {
        let since = Instant::now();
        let outcome = (job.submission.take()).map(|last| self.gpu.wait(last, self.last_wait));
        self.last_wait = since.elapsed();
        match outcome {
            None | Some(Ok(())) => Ok(job),
            Some(Err(error @ Error::Timeout(_))) => {
                // The GPU may yet wake up, so the frames can never be freed.
                mem::forget(job);
                Err(error)
            }
            Some(Err(error)) => Err(error),
        }
    }
}

impl<In: AsRef<[u8]>, Out: AsMut<[u8]>> Drop for Engine<In, Out> {
    fn drop(&mut self) {
        while let Some(job) = self.jobs.pop_front() {
            // Nobody wants these frames, so neither does their failure matter.
            let _ = self.finish(job);
        }
    }
}

fn check_limits(device: &wgpu::Limits, layout: &Layout) -> Result<(), Error> {
    let size = layout.size;
    let [width, height] = size.map(u64::from);
    let max_side = device.max_texture_dimension_2d.min(16384).into();
    let max_bytes = (device.max_storage_buffer_binding_size).min(device.max_buffer_size);
    let limits = [
        (width.max(height), max_side, "pixels a side"),
        (width * height, MAX_PIXELS, "pixels"),
        (layout.bytes as u64, max_bytes, "bytes on this adapter"),
    ];
    match limits.into_iter().find(|(needed, limit, _)| needed > limit) {
        Some((_, limit, unit)) => Err(Error::TooLarge { size, limit, unit }),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Colorimetry, FORMATS, Matrix, Picture, Range};
    use crate::plan::Step;

    const BYTES: usize = 16 * 8;

    /// An engine that copies GRAY8 frames, on a device of its own.
    fn copier() -> Engine<Vec<u8>, Vec<u8>> {
        let layout = Layout {
            format: FORMATS
                .iter()
                .find(|format| format.name == "GRAY8")
                .unwrap(),
            size: [16, 8],
            colorimetry: Colorimetry {
                range: Range::Full,
                matrix: Matrix::BT709,
            },
            stream_chroma: [1, 1],
            planes: vec![Plane {
                offset: 0,
                stride: 16,
            }],
            bytes: BYTES,
        };
        let mut plan = Plan::new(&layout);
        let picture = Picture::of_frame(false).next().unwrap();
        let source = plan.push(Step::Read {
            picture,
            weight_by_alpha: false,
        });
        plan.push(Step::Write {
            picture,
            source,
            divide_by_alpha: false,
            mask: None,
        });

        let mut engine = Engine::new(Gpu::unshared(), layout).unwrap();
        engine.load(&plan).unwrap();
        engine
    }

    fn submit(engine: &mut Engine<Vec<u8>, Vec<u8>>, level: u8) -> Result<(), Error> {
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
    fn frames_in_flight_come_back_in_order_and_leave_their_buffers_for_the_next() {
        let mut engine = copier();
        for levels in [[1, 2, 3], [4, 5, 6]] {
            for level in levels {
                submit(&mut engine, level).unwrap();
            }
            for level in levels {
                assert_eq!(engine.collect().unwrap().unwrap().bytes, [level; BYTES]);
            }
            assert_eq!(
                (engine.spare_uploads.len(), engine.spare_downloads.len()),
                (3, 3)
            );
        }
        assert!(engine.collect().unwrap().is_none());
    }

    #[test]
    fn a_destroyed_device_gives_errors_and_no_frame() {
        let mut engine = copier();
        submit(&mut engine, 1).unwrap();
        engine.gpu.device.destroy();
        assert!(matches!(engine.collect(), Err(Error::Lost(_))));
        assert!(matches!(submit(&mut engine, 2), Err(Error::Lost(_))));
        assert!(engine.collect().unwrap().is_none());
    }
}
