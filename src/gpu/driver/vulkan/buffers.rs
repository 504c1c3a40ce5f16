//! Makes buffers that every queue may use, each with memory of its own, and hands them to wgpu.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan as hal;

/// A buffer that outlives wgpu's handle to it. When wgpu reports a device as lost, it destroys all buffers,
/// though a copy queue may still be using them.
#[derive(Clone)]
pub struct SharedBuffer {
    allocation: Arc<Allocation>,
    /// It keeps the device alive, and so is declared after `allocation`, to be dropped after it.
    pub buffer: wgpu::Buffer,
}

impl SharedBuffer {
    pub(super) fn raw(&self) -> vk::Buffer {
        self.allocation.buffer
    }
}

struct Allocation {
    device: ash::Device,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: wgpu and each `CopyCommands` keep this, and the device, until their work has
        // finished. A null handle is ignored.
        unsafe {
            self.device.destroy_buffer(self.buffer, None);
            self.device.free_memory(self.memory, None);
        }
    }
}

#[derive(Clone)]
pub struct Buffers {
    /// Keeps `raw` alive.
    pub device: wgpu::Device,
    pub raw: ash::Device,
    /// The families of the queues in use.
    families: Vec<u32>,
    memory_types: Vec<vk::MemoryType>,
}

impl Buffers {
    pub const USAGE: vk::BufferUsageFlags = vk::BufferUsageFlags::from_raw(
        vk::BufferUsageFlags::STORAGE_BUFFER.as_raw()
            | vk::BufferUsageFlags::TRANSFER_SRC.as_raw()
            | vk::BufferUsageFlags::TRANSFER_DST.as_raw(),
    );

    pub fn new(device: &wgpu::Device, raw: &hal::Device, copy_family: Option<u32>) -> Self {
        let instance = raw.shared_instance().raw_instance();
        // SAFETY: it is a query of a live device.
        let memory =
            unsafe { instance.get_physical_device_memory_properties(raw.raw_physical_device()) };
        Self {
            device: device.clone(),
            raw: raw.raw_device().clone(),
            families: copy_family
                .into_iter()
                .chain([raw.queue_family_index()])
                .collect(),
            memory_types: memory.memory_types_as_slice().to_vec(),
        }
    }

    /// The first memory type among the bits of `allowed` that has `flags`.
    pub fn memory_type(&self, allowed: u32, flags: vk::MemoryPropertyFlags) -> VkResult<u32> {
        let mut types = (0..).zip(&self.memory_types);
        let found =
            types.find(|(index, t)| allowed >> index & 1 == 1 && t.property_flags.contains(flags));
        Ok(found.ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?.0)
    }

    /// A buffer in the GPU's own memory. It is not cleared: each frame overwrites what it reads.
    pub fn local(&self, label: &str, size: u64) -> VkResult<SharedBuffer> {
        let allocate = |needs| self.allocate_local(Default::default(), needs);
        // SAFETY: the memory is new, and has the size and type that the buffer asked for.
        unsafe { self.create(label, vk::BufferCreateInfo::default().size(size), allocate) }
    }

    pub fn allocate_local(
        &self,
        info: vk::MemoryAllocateInfo,
        needs: vk::MemoryRequirements,
    ) -> VkResult<vk::DeviceMemory> {
        let kind = self.memory_type(
            needs.memory_type_bits,
            vk::MemoryPropertyFlags::DEVICE_LOCAL,
        )?;
        let info = info.allocation_size(needs.size).memory_type_index(kind);
        // SAFETY: the device is alive, and has this type of memory.
        unsafe { self.raw.allocate_memory(&info, None) }
    }

    /// The queue family that owns the buffers. Where several share them, none does.
    pub fn owner(&self) -> u32 {
        match self.families[..] {
            [only] => only,
            _ => vk::QUEUE_FAMILY_IGNORED,
        }
    }

    /// # Safety
    ///
    /// `info` must state a size, and `allocate` must give memory that suits the buffer.
    pub unsafe fn create(
        &self,
        label: &str,
        info: vk::BufferCreateInfo,
        allocate: impl FnOnce(vk::MemoryRequirements) -> VkResult<vk::DeviceMemory>,
    ) -> VkResult<SharedBuffer> {
        let sharing = match self.families.len() {
            1 => vk::SharingMode::EXCLUSIVE,
            _ => vk::SharingMode::CONCURRENT,
        };
        let info = (info
            .sharing_mode(sharing)
            .queue_family_indices(&self.families))
        .usage(Self::USAGE);
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size: info.size,
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        };
        let raw = &self.raw;
        // SAFETY: the handles are made here, on wgpu's device and as `descriptor` says, and wgpu
        // gets a reference to them. wgpu will not clear the memory, but any bytes are valid in it.
        unsafe {
            let mut allocation = Allocation {
                buffer: raw.create_buffer(&info, None)?,
                memory: vk::DeviceMemory::null(),
                device: raw.clone(),
            };
            allocation.memory = allocate(raw.get_buffer_memory_requirements(allocation.buffer))?;
            raw.bind_buffer_memory(allocation.buffer, allocation.memory, 0)?;
            let allocation = Arc::new(allocation);
            let reference = Arc::clone(&allocation);
            let buffer = hal::Buffer::from_raw_externally_owned(
                reference.buffer,
                Box::new(|| drop(reference)),
            );
            Ok(SharedBuffer {
                allocation,
                buffer: (self.device).create_buffer_from_hal::<Vulkan>(buffer, &descriptor),
            })
        }
    }
}
