//! Submits a stream's frames to the GPU, any number at a time.

mod copy_queues;
mod main_queue;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use frame::{Conversion, Layout, Plane, TooLarge, check_limit};

use super::program::{Program, check_buffer};
use super::submission::{Resources, Shared, Submission};
use super::transfer::{DeviceInputBuffer, FrameBinding, ImportedOutput};
use super::{Error, Frame, Gpu};
use crate::plan::{Mask, Plan};

pub struct Engine {
    /// Whether to time the passes of each frame, which slows it down and keeps it on one queue.
    pub profile_passes: bool,
    layout: Layout,
    conversion: Option<Conversion>,
    program: Program,
    needs_only_luma: bool,
    device_input: DeviceInputBuffer,
    /// The last frame's buffers, if commands for them are worth recording ahead.
    last_buffers: Option<(FrameBinding, ImportedOutput)>,
    /// False once allocating a `CopyQueueTransfer` has failed; frames then use the main queue.
    can_allocate_transfers: bool,
    shared: Arc<Shared>,
}

impl Engine {
    /// It ignores a `conversion` whose result is too large for the adapter; see [`Self::converts`].
    pub fn new(
        gpu: Arc<Gpu>,
        layout: Layout,
        conversion: Option<Conversion>,
    ) -> Result<Self, Error> {
        let limits = gpu.device.limits();
        check_limits(&limits, &layout)?;
        let (state, copier) = Default::default();
        Ok(Self {
            profile_passes: false,
            layout,
            conversion: conversion.filter(|c| check_limits(&limits, &c.target).is_ok()),
            program: Program::default(),
            needs_only_luma: false,
            device_input: DeviceInputBuffer::default(),
            last_buffers: None,
            can_allocate_transfers: true,
            shared: Arc::new(Shared { state, copier, gpu }),
        })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn converts(&self) -> bool {
        self.conversion.is_some()
    }

    /// Sets the plan for the frames submitted from now on.
    pub fn load(&mut self, plan: &Plan) -> Result<(), Error> {
        self.last_buffers = None;
        self.needs_only_luma = plan.needs_only_luma();
        let gpu = &self.shared.gpu;
        let loaded = (gpu.errors).scope(|| self.program.load(gpu, plan, self.conversion.as_ref()));
        loaded.flatten().inspect_err(|_| self.unload())
    }

    /// Whether the plan's shaders are there. If not, its first frame waits for them.
    pub fn is_compiled(&self) -> bool {
        self.program.is_compiled(&self.shared.gpu)
    }

    /// Every row of `planes` must lie within an `input` on the host. Other frames have the default planes.
    /// `mask` is used only if the plan has a step for it. After an error, no plan is loaded.
    pub fn submit<In: AsRef<[u8]> + Send, Out: AsMut<[u8]> + Send>(
        &mut self,
        input: Frame<In>,
        planes: &[Plane],
        mask: &Mask,
        output: Frame<Out>,
    ) -> Result<Submission<In, Out>, Error> {
        let planes = self.planes_to_upload(planes);
        let (gpu, mut submission) = (Arc::clone(&self.shared.gpu), Submission::new(&self.shared));
        let frame = submission.resources.insert(Resources::new(input, output));
        let submitted = gpu.errors.scope(|| {
            let source = frame
                .input
                .as_mut()
                .and_then(Frame::on_host)
                .and_then(|input| {
                    (input.import.as_ref()?).as_input(input.bytes.as_ref(), &self.layout, planes)
                });
            let target = frame.output.on_host().and_then(|output| {
                (output.import.as_ref()?).as_output(output.bytes.as_mut(), self.output_layout())
            });
            if let (Some(source), Some(target)) = (&source, &target)
                && let Some(transfer) = self.copy_queue_transfer_for(source)?
            {
                return self.submit_with_copy_queues(frame, transfer, source, target, mask);
            }
            self.submit_on_main_queue(frame, planes, source, target, mask)
        });
        submitted.flatten().inspect_err(|_| self.unload())?;
        Ok(submission)
    }

    /// Filters a frame that is only borrowed, and waits for it. Both slices have the planes of
    /// `layout`, which is otherwise the engine's own. After an error, no plan is loaded.
    pub fn run(
        &mut self,
        input: &[u8],
        layout: &Layout,
        mask: &Mask,
        output: &mut [u8],
    ) -> Result<(), Error> {
        let gpu = Arc::clone(&self.shared.gpu);
        let planes = self.planes_to_upload(&layout.planes);
        let mut submission = Submission::<(), ()>::new(&self.shared);
        let mut frame = Resources::new(Frame::staged(input), Frame::staged(()));
        let submit = || self.submit_on_main_queue(&mut frame, planes, None, None, mask);
        let submitted = gpu.errors.scope(submit);
        // The GPU uses only the staging buffers, so the submission need not own the slices.
        submission.resources = Some(Resources {
            input: None,
            output: frame.output,
            upload: frame.upload,
            download: frame.download,
            transfer: frame.transfer,
            timer: frame.timer,
            index: frame.index,
        });
        submitted.flatten().inspect_err(|_| self.unload())?;
        submission.wait_and_copy(|copier, staged, ()| {
            copier.copy_planes(staged, &self.layout.planes, output.into(), layout);
        })?;
        Ok(())
    }

    /// Planes that no step reads need not cross the bus.
    fn planes_to_upload<'a>(&self, planes: &'a [Plane]) -> &'a [Plane] {
        if self.needs_only_luma {
            &planes[..1]
        } else {
            planes
        }
    }

    /// Objects from a failed attempt are invalid, and must not be reused.
    fn unload(&mut self) {
        self.device_input = DeviceInputBuffer::default();
        self.program = Program::default();
        self.last_buffers = None;
    }

    fn output_layout(&self) -> &Layout {
        (self.conversion.as_ref()).map_or(&self.layout, |conversion| &conversion.target)
    }

    /// Whether a frame is in flight besides the one that is being submitted.
    fn is_busy(&self) -> bool {
        self.shared.state.lock().in_flight > 1
    }
}

fn check_limits(
    device: &wgpu::Limits,
    &Layout { size, bytes, .. }: &Layout,
) -> Result<(), TooLarge> {
    let (side, max_side) = (size[0].max(size[1]), device.max_texture_dimension_2d);
    check_limit(
        size,
        side.into(),
        max_side.into(),
        "pixels a side on this adapter",
    )?;
    check_buffer(device, size, bytes)
}
