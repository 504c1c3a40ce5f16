//! Imports host memory through `VK_EXT_external_memory_host`, which wgpu does not expose.

use std::ffi::c_void;

use ash::ext::external_memory_host;
use ash::vk;
use wgpu::hal::{api::Vulkan, vulkan as hal};

const HOST_ALLOCATION: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

pub struct Importer {
    extension: external_memory_host::Device,
    page_size: usize,
    /// A bit for each memory type that needs no flush between host and GPU.
    coherent_types: u32,
}

/// Opens the device, with an importer if its driver has the extension.
pub fn open_device(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Result<(wgpu::Device, wgpu::Queue, Option<Importer>), Box<dyn std::error::Error>> {
    // SAFETY: the adapter is only queried and opened, never destroyed.
    let vulkan = unsafe { adapter.as_hal::<Vulkan>() };
    let has_features = adapter.features().contains(descriptor.required_features);
    let Some(vulkan) = vulkan.filter(|vulkan| has_features && can_import(vulkan)) else {
        let (device, queue) = pollster::block_on(adapter.request_device(descriptor))?;
        return Ok((device, queue, None));
    };
    // SAFETY: the adapter supports the features and the extension, and nothing is taken away.
    let open = unsafe {
        vulkan.open_with_callback(
            descriptor.required_features,
            &descriptor.required_limits,
            &descriptor.memory_hints,
            Some(Box::new(|args| {
                args.extensions.push(external_memory_host::NAME);
            })),
        )
    }?;
    let importer = Importer::new(&open.device);
    // SAFETY: the device was just opened from this adapter, with the descriptor's features.
    let (device, queue) = unsafe { adapter.create_device_from_hal(open, descriptor) }?;
    Ok((device, queue, Some(importer)))
}

fn can_import(adapter: &hal::Adapter) -> bool {
    let capabilities = adapter.physical_device_capabilities();
    let instance_version = adapter.shared_instance().instance_api_version();
    instance_version.min(capabilities.properties().api_version) >= vk::API_VERSION_1_1
        && capabilities.supports_extension(external_memory_host::NAME)
}

impl Importer {
    fn new(device: &hal::Device) -> Self {
        let instance = device.shared_instance().raw_instance();
        let physical = device.raw_physical_device();
        let mut host = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut host);
        // SAFETY: both are queries of a live device that has Vulkan 1.1 and the extension.
        let memory = unsafe {
            instance.get_physical_device_properties2(physical, &mut properties);
            instance.get_physical_device_memory_properties(physical)
        };
        let coherent_types = (memory.memory_types_as_slice().iter().enumerate())
            .filter(|(_, t)| (t.property_flags).contains(vk::MemoryPropertyFlags::HOST_COHERENT))
            .fold(0, |bits, (index, _)| bits | 1 << index);
        Self {
            extension: external_memory_host::Device::new(instance, device.raw_device()),
            page_size: host.min_imported_host_pointer_alignment as usize,
            coherent_types,
        }
    }

    /// A buffer over the whole pages that hold `bytes`, and the address it starts at.
    ///
    /// # Safety
    ///
    /// `device` must be the one opened with this importer, and the memory must stay allocated
    /// until the buffer is destroyed.
    pub unsafe fn import(
        &self,
        device: &wgpu::Device,
        bytes: &[u8],
    ) -> Option<(wgpu::Buffer, usize)> {
        let lead = bytes.as_ptr().addr() % self.page_size;
        let pages = bytes
            .as_ptr()
            .wrapping_sub(lead)
            .cast_mut()
            .cast::<c_void>();
        let size = (lead + bytes.len()).next_multiple_of(self.page_size) as u64;
        // The shaders count bytes in 32 bits.
        let limit = (device.limits().max_storage_buffer_binding_size).min(u32::MAX.into());
        if bytes.is_empty() || size > limit {
            return None;
        }
        // SAFETY: the device is not destroyed here. A page stays mapped while any byte of it is
        // allocated, so the caller's promise covers the whole range.
        let raw = unsafe {
            let vulkan = device.as_hal::<Vulkan>()?;
            self.raw_buffer(vulkan.raw_device(), pages, size).ok()?
        };
        let descriptor = wgpu::BufferDescriptor {
            label: Some("imported frame"),
            size,
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        };
        // SAFETY: the buffer was made on this device, with this size and usage, and is bound.
        let buffer = unsafe { device.create_buffer_from_hal::<Vulkan>(raw, &descriptor) };
        Some((buffer, pages.addr()))
    }

    /// # Safety
    ///
    /// `pages` and `size` must be whole pages that stay mapped while the buffer lives.
    unsafe fn raw_buffer(
        &self,
        device: &ash::Device,
        pages: *mut c_void,
        size: u64,
    ) -> Result<hal::Buffer, vk::Result> {
        let mut external =
            vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST_ALLOCATION);
        let info = vk::BufferCreateInfo::default()
            .size(size)
            .usage(vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::TRANSFER_SRC)
            .push_next(&mut external);
        // SAFETY: the handles are made here, and either go to wgpu, which then owns them, or are
        // destroyed before anything has used them. The caller vouches for the pages.
        unsafe {
            let buffer = device.create_buffer(&info, None)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let bound = self.memory(device, pages, size, needs).and_then(|memory| {
                (device.bind_buffer_memory(buffer, memory, 0))
                    .map(|()| hal::Buffer::from_raw_managed(buffer, memory, 0, size))
                    .inspect_err(|_| device.free_memory(memory, None))
            });
            bound.inspect_err(|_| device.destroy_buffer(buffer, None))
        }
    }

    /// # Safety
    ///
    /// As [`Self::raw_buffer`].
    unsafe fn memory(
        &self,
        device: &ash::Device,
        pages: *mut c_void,
        size: u64,
        needs: vk::MemoryRequirements,
    ) -> Result<vk::DeviceMemory, vk::Result> {
        let mut offered = vk::MemoryHostPointerPropertiesEXT::default();
        let query = self.extension.fp().get_memory_host_pointer_properties_ext;
        // SAFETY: the extension is enabled on the device, and the pointer is page-aligned.
        unsafe { query(device.handle(), HOST_ALLOCATION, pages, &mut offered) }.result()?;
        let types = offered.memory_type_bits & needs.memory_type_bits & self.coherent_types;
        if types == 0 || needs.size > size {
            return Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE);
        }
        let mut import = vk::ImportMemoryHostPointerInfoEXT::default()
            .handle_type(HOST_ALLOCATION)
            .host_pointer(pages);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(size)
            .memory_type_index(types.trailing_zeros())
            .push_next(&mut import);
        // SAFETY: the driver offered this memory type for these pages, which outlive the result.
        unsafe { device.allocate_memory(&info, None) }
    }
}
