//! Submits one frame's upload, wgpu's passes and its download to three queues, in that order.

use std::slice;
use std::sync::Arc;
use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk::{self, PipelineStageFlags as Stage};
use wgpu::hal::api::Vulkan;

use super::timelines::{TimelinePoint, Timelines};
use super::{Buffers, SharedBuffer};
use crate::gpu::Error;
use crate::gpu::driver::HostRanges;

const UPLOAD: usize = 0;
const DOWNLOAD: usize = 1;
const INLINE: usize = 2;

/// The most bytes that one `vkCmdUpdateBuffer` takes.
const UPDATE_CHUNK: usize = 64 << 10;

/// The GPU reads its commands over the bus too, and those reads wait behind a long write. So the
/// output is copied in chunks of this many bytes, and the next frame's passes start in a gap.
const DOWNLOAD_CHUNK: u64 = 512 << 10;

pub struct CopyCommands {
    device: ash::Device,
    queues: [vk::Queue; 2],
    pool: vk::CommandPool,
    commands: Vec<vk::CommandBuffer>,
    /// The point that the latest submitted stage signals.
    end: Option<TimelinePoint>,
    timelines: Arc<Timelines>,
    /// For the input, the output and inline data. They also keep `device` alive.
    buffers: [SharedBuffer; 3],
}

impl CopyCommands {
    pub(super) fn new(
        buffers: &Buffers,
        (family, queues): (u32, [vk::Queue; 2]),
        timelines: Arc<Timelines>,
        [input, output, inline]: [u64; 3],
    ) -> VkResult<Self> {
        let device = &buffers.raw;
        let mut this = Self {
            buffers: [
                buffers.local("input", input)?,
                buffers.local("output", output)?,
                buffers.local("inline", inline)?,
            ],
            device: device.clone(),
            queues,
            pool: vk::CommandPool::null(),
            commands: Vec::new(),
            end: None,
            timelines,
        };
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let two = vk::CommandBufferAllocateInfo::default().command_buffer_count(2);
        // SAFETY: the device has this family.
        unsafe {
            this.pool = device.create_command_pool(&pool, None)?;
            this.commands = device.allocate_command_buffers(&two.command_pool(this.pool))?;
        }
        Ok(this)
    }

    pub fn buffers(&self) -> [wgpu::Buffer; 3] {
        self.buffers.each_ref().map(|shared| shared.buffer.clone())
    }

    /// `submit_passes` must make one submission to `queue`, or fail. `inline` is written to the
    /// third buffer along with the upload.
    ///
    /// # Safety
    ///
    /// The previous frame must have finished, and no other thread may submit to the device. The
    /// ranges must be in this device's imports, and like `inline` be whole words that fit
    /// the buffers. Even after an error, those
    /// imports and `self` must live until [`Self::has_finished`] says so.
    pub unsafe fn submit(
        &mut self,
        queue: &wgpu::Queue,
        [(source, input), (target, output)]: HostRanges,
        inline: &[u8],
        submit_passes: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let upload = [source.raw(), self.buffers[UPLOAD].raw()];
        let download = [self.buffers[DOWNLOAD].raw(), target.raw()];
        let whole = (vk::BufferCopy::default().size(input.size())).src_offset(input.bytes.start);
        let chunks = (0..output.size())
            .step_by(DOWNLOAD_CHUNK as usize)
            .map(|at| vk::BufferCopy {
                src_offset: at,
                dst_offset: output.bytes.start + at,
                size: DOWNLOAD_CHUNK.min(output.size() - at),
            });
        let [uploaded, filtered, downloaded] = self.timelines.next_frame();

        // SAFETY: the caller guarantees idle commands, exclusive queues and valid ranges.
        unsafe {
            (self.device).reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())?;
            self.record(UPLOAD, upload, [whole], inline)?;
            self.start(UPLOAD, None, uploaded)?;

            let raw = (queue.as_hal::<Vulkan>())
                .ok_or_else(|| Error::Lost("its queue is gone".into()))?;
            raw.add_wait_semaphore(
                uploaded.semaphore,
                Some(uploaded.frame),
                Stage::ALL_COMMANDS,
            );
            raw.add_signal_semaphore(filtered.semaphore, Some(filtered.frame));
            let outcome = submit_passes();
            // If wgpu refused the submission, these would stay pending and attach to the next one.
            raw.remove_wait_semaphore(uploaded.semaphore);
            raw.remove_signal_semaphore(filtered.semaphore);
            outcome?;
            self.end = Some(filtered);

            self.record(DOWNLOAD, download, chunks, &[])?;
            Ok(self.start(DOWNLOAD, Some(filtered), downloaded)?)
        }
    }

    /// Whether all that was submitted has finished within `timeout`.
    pub fn has_finished(&self, timeout: Duration) -> Result<bool, Error> {
        Ok((self.end).map_or(Ok(true), |end| self.timelines.wait_for(end, timeout))?)
    }

    /// # Safety
    ///
    /// The pool must have been reset, and each region and `inline` must fit their buffers.
    unsafe fn record(
        &self,
        direction: usize,
        [from, to]: [vk::Buffer; 2],
        regions: impl IntoIterator<Item = vk::BufferCopy>,
        inline: &[u8],
    ) -> VkResult<()> {
        let (device, commands) = (&self.device, self.commands[direction]);
        let once = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        let for_host = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ)];
        // SAFETY: the caller's promises cover the command buffer and both buffers.
        unsafe {
            device.begin_command_buffer(commands, &once)?;
            for (at, bytes) in (0..).step_by(UPDATE_CHUNK).zip(inline.chunks(UPDATE_CHUNK)) {
                device.cmd_update_buffer(commands, self.buffers[INLINE].raw(), at, bytes);
            }
            for region in regions {
                device.cmd_copy_buffer(commands, from, to, &[region]);
            }
            if direction == DOWNLOAD {
                let (from, to, flags) = (Stage::TRANSFER, Stage::HOST, Default::default());
                device.cmd_pipeline_barrier(commands, from, to, flags, &for_host, &[], &[]);
            }
            device.end_command_buffer(commands)
        }
    }

    /// # Safety
    ///
    /// As [`Self::submit`], and the copy must just have been recorded.
    unsafe fn start(
        &mut self,
        direction: usize,
        after: Option<TimelinePoint>,
        end: TimelinePoint,
    ) -> VkResult<()> {
        let (semaphore, frame) = after.map(|point| (point.semaphore, point.frame)).unzip();
        let stage = after.map(|_| Stage::TRANSFER);
        let mut frames = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(frame.as_slice())
            .signal_semaphore_values(slice::from_ref(&end.frame));
        let submission = vk::SubmitInfo::default()
            .wait_semaphores(semaphore.as_slice())
            .wait_dst_stage_mask(stage.as_slice())
            .command_buffers(slice::from_ref(&self.commands[direction]))
            .signal_semaphores(slice::from_ref(&end.semaphore))
            .push_next(&mut frames);
        // SAFETY: the caller's promises cover the queue and all that the commands touch.
        unsafe {
            (self.device).queue_submit(self.queues[direction], &[submission], vk::Fence::null())
        }?;
        self.end = Some(end);
        Ok(())
    }
}

impl Drop for CopyCommands {
    fn drop(&mut self) {
        // SAFETY: the submitter has waited for completion, and a null handle is ignored.
        unsafe { self.device.destroy_command_pool(self.pool, None) };
    }
}
