//! Finds the queues of a GPU's copy engines.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use wgpu::hal::vulkan as hal;

use super::timelines::Timelines;
use super::{Buffers, CopyCommands, api_version};
use crate::gpu::Error;

/// A smaller frame crosses the bus in less time than two more submissions take.
const MIN_FRAME_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Family {
    /// A queue for each direction, which does nothing but copy.
    Dedicated(u32),
    /// Mesa's software Vulkan has one queue. Using it for all three lets tests cover this path.
    Main,
}

impl Family {
    pub fn find(adapter: &hal::Adapter) -> Option<Self> {
        use vk::QueueFlags as Flags;
        let only_copies = |family: &vk::QueueFamilyProperties| {
            let work = Flags::GRAPHICS | Flags::COMPUTE | Flags::TRANSFER;
            family.queue_flags & work == Flags::TRANSFER && family.queue_count >= 2
        };
        let instance = adapter.shared_instance().raw_instance();
        // SAFETY: it is a query of a live adapter.
        let families = unsafe {
            instance.get_physical_device_queue_family_properties(adapter.raw_physical_device())
        };
        let properties = adapter.physical_device_capabilities().properties();
        match properties.device_type {
            // Timeline semaphores came with Vulkan 1.2.
            _ if api_version(adapter) < vk::API_VERSION_1_2 => None,
            _ if properties.vendor_id == vk::VendorId::MESA.as_raw() as u32 => Some(Self::Main),
            vk::PhysicalDeviceType::DISCRETE_GPU => {
                // Video engines copy too, and have more flags.
                let candidates = (0..)
                    .zip(families)
                    .filter(|(_, family)| only_copies(family));
                let best = candidates.min_by_key(|(_, family)| family.queue_flags.as_raw());
                best.map(|(index, _)| Self::Dedicated(index))
            }
            _ => None,
        }
    }

    pub fn dedicated_index(self) -> Option<u32> {
        match self {
            Self::Dedicated(index) => Some(index),
            Self::Main => None,
        }
    }

    pub fn request(self) -> Option<vk::DeviceQueueCreateInfo<'static>> {
        let two = vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0; 2]);
        Some(two.queue_family_index(self.dedicated_index()?))
    }
}

pub struct CopyQueues {
    /// For uploads and for downloads.
    queues: [vk::Queue; 2],
    family: u32,
    timelines: Arc<Timelines>,
    buffers: Buffers,
    min_frame_bytes: usize,
}

impl CopyQueues {
    /// `device` must have been opened with the family's request.
    pub(super) fn new(device: &hal::Device, family: Family, buffers: Buffers) -> VkResult<Self> {
        let (family, numbers, min_frame_bytes) = match family {
            Family::Dedicated(index) => (index, [0, 1], MIN_FRAME_BYTES),
            Family::Main => (device.queue_family_index(), [device.queue_index(); 2], 0),
        };
        Ok(Self {
            // SAFETY: the device has these queues.
            queues: numbers.map(|number| unsafe { buffers.raw.get_device_queue(family, number) }),
            family,
            timelines: Arc::new(Timelines::new(buffers.clone())?),
            buffers,
            min_frame_bytes,
        })
    }

    pub fn are_worth_it_for(&self, frame_bytes: usize) -> bool {
        frame_bytes >= self.min_frame_bytes
    }

    /// `sizes` are those of the device buffers for the input, the output and inline data.
    pub fn new_commands(&self, sizes: [u64; 3]) -> Result<CopyCommands, Error> {
        let (queues, timelines) = ((self.family, self.queues), Arc::clone(&self.timelines));
        Ok(CopyCommands::new(&self.buffers, queues, timelines, sizes)?)
    }

    pub fn wait_until_idle(&mut self) {
        for queue in self.queues {
            // SAFETY: this is borrowed from the owner of all three queues, so no thread submits.
            // A failure means that the device is lost, and then nothing runs either.
            let _ = unsafe { self.buffers.raw.queue_wait_idle(queue) };
        }
    }
}
