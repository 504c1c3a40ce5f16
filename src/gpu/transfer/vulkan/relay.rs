//! Hands one frame from queue to queue: a copy in, wgpu's passes, and a copy out.

use std::slice;
use std::sync::Arc;
use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk::{self, PipelineStageFlags as Stage};
use wgpu::hal::api::Vulkan;

use super::timelines::{Mark, Timelines};
use super::{CopyQueues, SharedBuffer};
use crate::gpu::Error;
use crate::gpu::transfer::Ends;

const INWARD: usize = 0;
const OUTWARD: usize = 1;

/// The GPU reads its commands over the bus too, and those reads wait behind a long write. So a
/// result leaves in pieces of this many bytes, and the next frame's passes start in a gap.
const OUTWARD_PIECE: u64 = 512 << 10;

pub struct Relay {
    device: ash::Device,
    queues: [vk::Queue; 2],
    pool: vk::CommandPool,
    commands: Vec<vk::CommandBuffer>,
    /// Of the latest stage that was submitted.
    end: Option<Mark>,
    timelines: Arc<Timelines>,
    /// For the input and the result. They also keep `device` alive.
    buffers: [SharedBuffer; 2],
}

impl Relay {
    pub(super) fn new(queues: &CopyQueues, [input, result]: [u64; 2]) -> VkResult<Self> {
        let (buffers, device) = (&queues.buffers, &queues.buffers.raw);
        let mut relay = Self {
            buffers: [
                buffers.local("landing", input)?,
                buffers.local("result", result)?,
            ],
            device: device.clone(),
            queues: queues.queues,
            pool: vk::CommandPool::null(),
            commands: Vec::new(),
            end: None,
            timelines: Arc::clone(&queues.timelines),
        };
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(queues.family);
        let two = vk::CommandBufferAllocateInfo::default().command_buffer_count(2);
        // SAFETY: the device has this family.
        unsafe {
            relay.pool = device.create_command_pool(&pool, None)?;
            relay.commands = device.allocate_command_buffers(&two.command_pool(relay.pool))?;
        }
        Ok(relay)
    }

    pub fn buffers(&self) -> [wgpu::Buffer; 2] {
        self.buffers.each_ref().map(|shared| shared.buffer.clone())
    }

    /// `submit_passes` must make one submission to `queue`, or fail.
    ///
    /// # Safety
    ///
    /// The relay's last frame must have ended, and no other thread may submit to the device. The
    /// ends must be of its imports, and fit the buffers. Even after an error, those imports and
    /// the relay must live until it [has ended](Self::has_ended).
    pub unsafe fn submit(
        &mut self,
        queue: &wgpu::Queue,
        [(source, input), (target, output)]: Ends,
        submit_passes: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let inward = [source.raw(), self.buffers[INWARD].raw()];
        let outward = [self.buffers[OUTWARD].raw(), target.raw()];
        let whole = (vk::BufferCopy::default().size(input.size())).src_offset(input.bytes.start);
        let pieces = (0..output.size())
            .step_by(OUTWARD_PIECE as usize)
            .map(|at| vk::BufferCopy {
                src_offset: at,
                dst_offset: output.bytes.start + at,
                size: OUTWARD_PIECE.min(output.size() - at),
            });
        let [fetched, filtered, returned] = self.timelines.next_frame();

        // SAFETY: the caller vouches for the commands' being idle, the queues and the ends.
        unsafe {
            (self.device).reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())?;
            self.record(INWARD, inward, [whole])?;
            self.start(INWARD, None, fetched)?;

            let raw = (queue.as_hal::<Vulkan>())
                .ok_or_else(|| Error::Lost("its queue is gone".into()))?;
            raw.add_wait_semaphore(fetched.semaphore, Some(fetched.frame), Stage::ALL_COMMANDS);
            raw.add_signal_semaphore(filtered.semaphore, Some(filtered.frame));
            let outcome = submit_passes();
            // After a refusal, they would go with another frame's submission.
            raw.remove_wait_semaphore(fetched.semaphore);
            raw.remove_signal_semaphore(filtered.semaphore);
            outcome?;
            self.end = Some(filtered);

            self.record(OUTWARD, outward, pieces)?;
            Ok(self.start(OUTWARD, Some(filtered), returned)?)
        }
    }

    /// Whether all that was submitted has ended within `timeout`.
    pub fn has_ended(&self, timeout: Duration) -> Result<bool, Error> {
        Ok((self.end).map_or(Ok(true), |end| self.timelines.reaches(end, timeout))?)
    }

    /// # Safety
    ///
    /// The pool must have been reset, and each region must lie within both buffers.
    unsafe fn record(
        &self,
        way: usize,
        [from, to]: [vk::Buffer; 2],
        regions: impl IntoIterator<Item = vk::BufferCopy>,
    ) -> VkResult<()> {
        let (device, commands) = (&self.device, self.commands[way]);
        let once = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        let for_host = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ)];
        // SAFETY: the caller's promises cover the command buffer and both buffers.
        unsafe {
            device.begin_command_buffer(commands, &once)?;
            for region in regions {
                device.cmd_copy_buffer(commands, from, to, &[region]);
            }
            if way == OUTWARD {
                let (from, to, flags) = (Stage::TRANSFER, Stage::HOST, Default::default());
                device.cmd_pipeline_barrier(commands, from, to, flags, &for_host, &[], &[]);
            }
            device.end_command_buffer(commands)
        }
    }

    /// # Safety
    ///
    /// As [`Self::submit`], and the copy must just have been recorded.
    unsafe fn start(&mut self, way: usize, after: Option<Mark>, end: Mark) -> VkResult<()> {
        let (semaphore, frame) = after.map(|mark| (mark.semaphore, mark.frame)).unzip();
        let stage = after.map(|_| Stage::TRANSFER);
        let mut frames = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(frame.as_slice())
            .signal_semaphore_values(slice::from_ref(&end.frame));
        let submission = vk::SubmitInfo::default()
            .wait_semaphores(semaphore.as_slice())
            .wait_dst_stage_mask(stage.as_slice())
            .command_buffers(slice::from_ref(&self.commands[way]))
            .signal_semaphores(slice::from_ref(&end.semaphore))
            .push_next(&mut frames);
        // SAFETY: the caller's promises cover the queue and all that the commands touch.
        unsafe { (self.device).queue_submit(self.queues[way], &[submission], vk::Fence::null()) }?;
        self.end = Some(end);
        Ok(())
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        // SAFETY: whoever submitted has waited for the end, and a null handle is ignored.
        unsafe { self.device.destroy_command_pool(self.pool, None) };
    }
}
