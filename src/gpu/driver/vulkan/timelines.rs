//! The semaphores by which a device's three queues wait for each other.
//!
//! They last as long as the device: Mesa 22 still touches one just after its last signal.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk;

use super::Buffers;

/// The semaphore value that one stage signals when it has finished one frame.
#[derive(Clone, Copy)]
pub struct TimelinePoint {
    pub semaphore: vk::Semaphore,
    pub frame: u64,
}

pub struct Timelines {
    /// The number of the last frame that was uploaded, filtered, and downloaded.
    semaphores: [vk::Semaphore; 3],
    frames: AtomicU64,
    /// Keeps the device alive.
    buffers: Buffers,
}

impl Timelines {
    pub fn new(buffers: Buffers) -> VkResult<Self> {
        let mut timelines = Self {
            semaphores: Default::default(),
            frames: AtomicU64::new(0),
            buffers,
        };
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        for semaphore in &mut timelines.semaphores {
            // SAFETY: wgpu has enabled timeline semaphores on this device.
            *semaphore = unsafe { timelines.buffers.raw.create_semaphore(&info, None) }?;
        }
        Ok(timelines)
    }

    /// Frames must be submitted in the order of these calls.
    pub fn next_frame(&self) -> [TimelinePoint; 3] {
        let frame = self.frames.fetch_add(1, Relaxed) + 1;
        self.semaphores
            .map(|semaphore| TimelinePoint { semaphore, frame })
    }

    pub fn wait_for(&self, point: TimelinePoint, timeout: Duration) -> VkResult<bool> {
        let (semaphores, values) = ([point.semaphore], [point.frame]);
        let info = (vk::SemaphoreWaitInfo::default().semaphores(&semaphores)).values(&values);
        let device = &self.buffers.raw;
        // SAFETY: a point's semaphore is a live timeline of this device.
        let reached = unsafe {
            match device.wait_semaphores(&info, timeout.as_nanos() as u64) {
                Err(vk::Result::TIMEOUT) => return Ok(false),
                outcome => {
                    outcome.and_then(|()| device.get_semaphore_counter_value(point.semaphore))?
                }
            }
        };
        // A wait may also succeed because the device was lost.
        match (point.frame..=self.frames.load(Relaxed)).contains(&reached) {
            true => Ok(true),
            false => Err(vk::Result::ERROR_DEVICE_LOST),
        }
    }
}

impl Drop for Timelines {
    fn drop(&mut self) {
        for semaphore in self.semaphores {
            // SAFETY: each `CopyCommands` keeps this until its work has finished. Null handles are ignored.
            unsafe { self.buffers.raw.destroy_semaphore(semaphore, None) };
        }
    }
}
