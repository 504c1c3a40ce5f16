//! Starts a stream's frames on the GPU, any number at a time.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use parking_lot::Mutex;

use super::job::{Input, Job, Leftovers, Loan, Output};
use super::program::Program;
use super::stopwatch::Stopwatch;
use super::transfer::{Copier, Crossing, Download, Landing, Source, Target, Upload};
use super::{Error, Gpu};
use crate::frame::{Conversion, Layout, TooLarge};
use crate::plan::{Mask, Plan};

pub struct Engine {
    /// Whether to time the passes of each frame, which slows it down and keeps it on one queue.
    pub is_timed: bool,
    layout: Layout,
    conversion: Option<Conversion>,
    program: Program,
    needs_only_luma: bool,
    landing: Landing,
    /// Until the GPU has had no memory for a crossing.
    has_room_to_cross: bool,
    leftovers: Arc<Mutex<Leftovers>>,
    copier: Arc<Copier>,
    gpu: Arc<Gpu>,
}

impl Engine {
    /// It leaves out a conversion whose result is too large for the adapter.
    pub fn new(
        gpu: Arc<Gpu>,
        layout: Layout,
        conversion: Option<Conversion>,
    ) -> Result<Self, Error> {
        let limits = gpu.device.limits();
        check_limits(&limits, &layout)?;
        Ok(Self {
            is_timed: false,
            layout,
            conversion: conversion.filter(|c| check_limits(&limits, &c.target).is_ok()),
            program: Program::default(),
            needs_only_luma: false,
            landing: Landing::default(),
            has_room_to_cross: true,
            leftovers: Arc::default(),
            copier: Arc::default(),
            gpu,
        })
    }

    pub fn converts(&self) -> bool {
        self.conversion.is_some()
    }

    /// Sets the plan for the frames submitted from now on.
    pub fn load(&mut self, plan: &Plan) -> Result<(), Error> {
        self.needs_only_luma = plan.needs_only_luma();
        let load = || (self.program).load(&self.gpu, plan, self.conversion.as_ref());
        let loaded = self.gpu.health.checked(load);
        // What was allocated in a failed attempt is of no use to the next.
        loaded.inspect_err(|_| self.program = Program::default())
    }

    /// `mask` counts only if the plan has a step for it. After an error, no plan is loaded.
    pub fn submit<In: AsRef<[u8]> + Send, Out: AsMut<[u8]> + Send>(
        &mut self,
        mut input: Input<In>,
        mask: &Mask,
        output: Output<Out>,
    ) -> Result<Job<In, Out>, Error> {
        if self.needs_only_luma {
            // The other planes need not cross the bus.
            input.planes.truncate(1);
        }
        let mut job = Job {
            loan: None,
            leftovers: Arc::clone(&self.leftovers),
            copier: Arc::clone(&self.copier),
            gpu: Arc::clone(&self.gpu),
        };
        let loan = job.loan.insert(Loan {
            input: Some(input),
            output,
            upload: None,
            download: None,
            crossing: None,
            stopwatch: Stopwatch::default(),
            submission: None,
        });
        let started = (job.gpu.health).checked(|| self.start(loan, mask));
        (started.flatten()).inspect_err(|_| (self.landing, self.program) = Default::default())?;
        Ok(job)
    }

    fn output_layout(&self) -> &Layout {
        (self.conversion.as_ref()).map_or(&self.layout, |conversion| &conversion.target)
    }

    /// Whether there is a job besides the one that is being started.
    fn is_busy(&self) -> bool {
        Arc::strong_count(&self.leftovers) > 2
    }

    fn start<In: AsRef<[u8]>, Out: AsMut<[u8]>>(
        &mut self,
        loan: &mut Loan<In, Out>,
        mask: &Mask,
    ) -> Result<(), Error> {
        let source = loan.input.as_ref().and_then(|input| {
            (input.import.as_ref()?).as_input(input.bytes.as_ref(), &self.layout, &input.planes)
        });
        let target = (loan.output.import.as_ref())
            .and_then(|import| import.as_output(loan.output.bytes.as_mut(), self.output_layout()));

        if let (Some(source), Some(target)) = (&source, &target)
            && let Some(crossing) = self.crossing_for(source)?
        {
            return self.start_on_three_queues(loan, crossing, source, target, mask);
        }
        self.start_on_one_queue(loan, source, target, mask)
    }

    /// `None` if the frame is to take one queue.
    fn crossing_for(&mut self, source: &Source) -> Result<Option<Crossing>, Error> {
        let may_overlap = self.is_busy() && !self.is_timed && self.has_room_to_cross;
        let Some(queues) = (self.gpu.queue.copy_queues.as_ref())
            .filter(|queues| may_overlap && queues.are_worth_it_for(self.layout.bytes))
        else {
            return Ok(None);
        };
        let spare = self.leftovers.lock().crossings.pop();
        let new = || Crossing::new(&self.gpu, queues, source, self.output_layout());
        match (spare.filter(|spare| spare.has_room_for(source))).map_or_else(new, Ok) {
            Err(Error::OutOfMemory) => {
                self.has_room_to_cross = false;
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// The way that gets the most frames through in a given time.
    fn start_on_three_queues<In, Out>(
        &mut self,
        loan: &mut Loan<In, Out>,
        crossing: Crossing,
        source: &Source,
        target: &Target,
        mask: &Mask,
    ) -> Result<(), Error> {
        let crossing = loan.crossing.insert(crossing);
        let (mut encoder, gpu) = (self.gpu.encoder(), &self.gpu);
        let frames = [crossing.input(source), crossing.result.clone()];
        (self.program).encode(gpu, &mut encoder, frames, mask, &mut loan.stopwatch)?;
        let input = loan.input.as_ref().and_then(|input| input.import.as_ref());
        let (input, output) = (input.zip(loan.output.import.as_ref())).expect("both were imported");
        let ends = [
            (&input.shared, &source.span),
            (&output.shared, &target.span),
        ];
        // SAFETY: the crossing is new or from a finished job, and has room for both frames. The
        // loan holds it and their imports, and the job keeps that until the relay has ended.
        unsafe {
            (gpu.queue).submit_by_relay(encoder, &mut loan.submission, &mut crossing.relay, ends)
        }
    }

    /// The shortest way for one frame. An end that has no import is staged.
    fn start_on_one_queue<In: AsRef<[u8]>, Out>(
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
        let source = source.map_or_else(|| self.stage(loan, &mut encoder), Ok)?;
        loan.stopwatch.start(&mut encoder);
        let input = self.landing.receive(gpu, &mut encoder, &source);
        loan.stopwatch.lap(&mut encoder, "Fetch");
        if !self.is_busy() {
            // The frame can cross the bus while the passes are recorded.
            gpu.queue.submit(encoder, &mut loan.submission)?;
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
        (self.program).encode(
            gpu,
            &mut encoder,
            [input, output],
            mask,
            &mut loan.stopwatch,
        )?;
        if let Some(download) = &loan.download {
            download.fetch(&mut encoder);
            loan.stopwatch.lap(&mut encoder, "Return");
        } else if let Some(target) = target {
            target.hand_to_host(&mut encoder);
        }
        loan.stopwatch.stop(&mut encoder);
        gpu.queue.submit(encoder, &mut loan.submission)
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
