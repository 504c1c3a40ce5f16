//! Starts a stream's frames on the GPU, any number at a time.

mod one_queue;
#[cfg(test)]
mod tests;
mod three_queues;

use std::sync::Arc;

use parking_lot::Mutex;

use super::job::{Input, Job, Leftovers, Loan, Output};
use super::program::Program;
use super::stopwatch::Stopwatch;
use super::transfer::{Binding, Copier, Landing, Target};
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
    /// The ends of the last frame, if its passes are worth recording again.
    latest_ends: Option<(Binding, Target)>,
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
            latest_ends: None,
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
        self.latest_ends = None;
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
        (started.flatten()).inspect_err(|_| {
            (self.landing, self.program, self.latest_ends) = Default::default();
        })?;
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
