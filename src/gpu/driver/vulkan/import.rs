//! Imports host memory through `VK_EXT_external_memory_host`.

use std::ffi::c_void;

use ash::ext::external_memory_host;
use ash::prelude::VkResult;
use ash::vk;
use wgpu::hal::vulkan as hal;

use super::{Buffers, SharedBuffer};

const HOST_ALLOCATION: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

pub struct Importer {
    extension: external_memory_host::Device,
    page_size: usize,
    buffers: Buffers,
}

impl Importer {
    pub(super) fn new(device: &hal::Device, buffers: Buffers) -> Self {
        let instance = device.shared_instance().raw_instance();
        let mut host = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut host);
        // SAFETY: it is a query of a live device that has Vulkan 1.1 and the extension.
        unsafe {
            instance.get_physical_device_properties2(device.raw_physical_device(), &mut properties)
        };
        Self {
            extension: external_memory_host::Device::new(instance, device.raw_device()),
            page_size: host.min_imported_host_pointer_alignment as usize,
            buffers,
        }
    }

    /// A buffer over the whole pages that hold `bytes`, and the address it starts at.
    ///
    /// # Safety
    ///
    /// The memory must stay allocated until the buffer is destroyed.
    pub unsafe fn import(&self, bytes: &[u8]) -> Option<(SharedBuffer, usize)> {
        let lead = bytes.as_ptr().addr() % self.page_size;
        let pages = bytes
            .as_ptr()
            .wrapping_sub(lead)
            .cast_mut()
            .cast::<c_void>();
        let size = (lead + bytes.len()).next_multiple_of(self.page_size) as u64;
        // The shaders count bytes in 32 bits.
        let limit = self.buffers.device.limits().max_storage_buffer_binding_size;
        // Pages larger than the system's would take in memory that may not be mapped.
        if bytes.is_empty()
            || self.page_size > page_size::get()
            || size > limit.min(u32::MAX.into())
        {
            return None;
        }
        let mut external =
            vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST_ALLOCATION);
        let info = (vk::BufferCreateInfo::default().size(size)).push_next(&mut external);
        // SAFETY: a page stays mapped while any byte of it is allocated, so the caller's promise
        // covers the whole range. `memory` checks that it suits the buffer.
        let buffer = unsafe {
            (self.buffers).create("imported frame", info, |needs| {
                self.memory(pages, size, needs)
            })
        };
        Some((buffer.ok()?, pages.addr()))
    }

    /// # Safety
    ///
    /// `pages` and `size` must be whole pages that stay mapped while the result lives.
    unsafe fn memory(
        &self,
        pages: *mut c_void,
        size: u64,
        needs: vk::MemoryRequirements,
    ) -> VkResult<vk::DeviceMemory> {
        let device = &self.buffers.raw;
        let mut offered = vk::MemoryHostPointerPropertiesEXT::default();
        let query = self.extension.fp().get_memory_host_pointer_properties_ext;
        // SAFETY: the extension is enabled on the device, and the pointer is page-aligned.
        unsafe { query(device.handle(), HOST_ALLOCATION, pages, &mut offered) }.result()?;
        if needs.size > size {
            return Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE);
        }
        // Coherent memory needs no flush between host and GPU.
        let allowed = offered.memory_type_bits & needs.memory_type_bits;
        let kind = (self.buffers).memory_type(allowed, vk::MemoryPropertyFlags::HOST_COHERENT)?;
        let mut import = vk::ImportMemoryHostPointerInfoEXT::default()
            .handle_type(HOST_ALLOCATION)
            .host_pointer(pages);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(size)
            .memory_type_index(kind)
            .push_next(&mut import);
        // SAFETY: the driver offered this memory type for these pages, which outlive the result.
        unsafe { device.allocate_memory(&info, None) }
    }
}
