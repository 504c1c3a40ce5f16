//! Exports buffers and semaphores as file descriptors, so that another API on the same GPU can use them.

use std::ffi::{CStr, c_int};

use ash::khr::{external_memory_fd, external_semaphore_fd};
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan as hal;

use super::{Buffers, SharedBuffer};
use crate::gpu::Error;
use crate::gpu::driver::{Ownership, Uuids};

const MEMORY_FD: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
const SEMAPHORE_FD: vk::ExternalSemaphoreHandleTypeFlags =
    vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;

#[derive(Clone)]
pub struct Exporter {
    memory: external_memory_fd::Device,
    semaphores: Option<external_semaphore_fd::Device>,
    uuids: Uuids,
    buffers: Buffers,
}

impl Exporter {
    /// wgpu itself enables the extension for memory.
    pub(super) const EXTENSION: &CStr = external_semaphore_fd::NAME;

    /// `device` must have Vulkan 1.1.
    pub(super) fn new(device: &hal::Device, buffers: Buffers) -> Option<Self> {
        let (instance, adapter) = (
            device.shared_instance().raw_instance(),
            device.raw_physical_device(),
        );
        let (mut ids, mut memory, mut semaphore) = Default::default();
        let buffer_info = (vk::PhysicalDeviceExternalBufferInfo::default().usage(Buffers::USAGE))
            .handle_type(MEMORY_FD);
        let semaphore_info =
            vk::PhysicalDeviceExternalSemaphoreInfo::default().handle_type(SEMAPHORE_FD);
        // SAFETY: they are queries of a live device that has Vulkan 1.1.
        unsafe {
            let mut all = vk::PhysicalDeviceProperties2::default()
                .push_next::<vk::PhysicalDeviceIDProperties>(&mut ids);
            instance.get_physical_device_properties2(adapter, &mut all);
            instance.get_physical_device_external_buffer_properties(
                adapter,
                &buffer_info,
                &mut memory,
            );
            instance.get_physical_device_external_semaphore_properties(
                adapter,
                &semaphore_info,
                &mut semaphore,
            );
        }
        let is_enabled = |name| device.enabled_device_extensions().contains(&name);
        let features = memory.external_memory_properties.external_memory_features;
        let exports_memory = is_enabled(external_memory_fd::NAME)
            && features.contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE)
            && !features.contains(vk::ExternalMemoryFeatureFlags::DEDICATED_ONLY);
        let exports_semaphores = is_enabled(Self::EXTENSION)
            && (semaphore.external_semaphore_features)
                .contains(vk::ExternalSemaphoreFeatureFlags::EXPORTABLE);
        exports_memory.then(|| Self {
            memory: external_memory_fd::Device::new(instance, &buffers.raw),
            semaphores: exports_semaphores
                .then(|| external_semaphore_fd::Device::new(instance, &buffers.raw)),
            uuids: Uuids {
                device: ids.device_uuid,
                driver: ids.driver_uuid,
            },
            buffers,
        })
    }

    pub fn uuids(&self) -> Uuids {
        self.uuids
    }

    /// A buffer in the GPU's own memory. It gets a semaphore if one is wanted and the driver can export it.
    pub fn new_buffer(&self, size: u64, wants_semaphore: bool) -> Result<ExportedBuffer, Error> {
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(MEMORY_FD);
        let info = (vk::BufferCreateInfo::default().size(size)).push_next(&mut external);
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(MEMORY_FD);
        let (mut memory, mut memory_size) = Default::default();
        let allocate = |needs: vk::MemoryRequirements| {
            let info = vk::MemoryAllocateInfo::default().push_next(&mut export);
            (memory, memory_size) = (self.buffers.allocate_local(info, needs)?, needs.size);
            Ok(memory)
        };
        // SAFETY: the memory is new, and has the size, type and handle type that the buffer asked for.
        let shared = unsafe { self.buffers.create("exported frame", info, allocate) }?;

        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(SEMAPHORE_FD);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut export);
        // SAFETY: the driver has said that it can export such a semaphore.
        let new_semaphore = || unsafe { self.buffers.raw.create_semaphore(&info, None) };
        Ok(ExportedBuffer {
            semaphore: (wants_semaphore && self.semaphores.is_some())
                .then(new_semaphore)
                .transpose()?,
            shared,
            memory,
            memory_size,
            exporter: self.clone(),
        })
    }
}

pub struct ExportedBuffer {
    shared: SharedBuffer,
    /// It belongs to `shared`.
    memory: vk::DeviceMemory,
    memory_size: u64,
    semaphore: Option<vk::Semaphore>,
    exporter: Exporter,
}

impl ExportedBuffer {
    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.shared.buffer
    }

    /// A new descriptor of the memory, which the caller must import, and the memory's size.
    pub fn export_memory(&self) -> Result<(c_int, u64), Error> {
        let info = (vk::MemoryGetFdInfoKHR::default().memory(self.memory)).handle_type(MEMORY_FD);
        // SAFETY: the memory is alive, and was allocated for this handle type.
        Ok((
            unsafe { self.exporter.memory.get_memory_fd(&info) }?,
            self.memory_size,
        ))
    }

    /// A new descriptor of the semaphore, if there is one, which the caller must import.
    pub fn export_semaphore(&self) -> Result<Option<c_int>, Error> {
        let Some((semaphore, extension)) = self.semaphore.zip(self.exporter.semaphores.as_ref())
        else {
            return Ok(None);
        };
        let info =
            (vk::SemaphoreGetFdInfoKHR::default().semaphore(semaphore)).handle_type(SEMAPHORE_FD);
        // SAFETY: the semaphore is alive, and was made for this handle type.
        Ok(Some(unsafe { extension.get_semaphore_fd(&info) }?))
    }

    /// Records the buffer's transfer from or to the other API. wgpu refuses to record commands of its
    /// own in the same `encoder`.
    pub fn record_ownership_transfer(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        transfer: Ownership,
    ) {
        let (buffers, any_access) = (
            &self.exporter.buffers,
            Access::MEMORY_READ | Access::MEMORY_WRITE,
        );
        let whole =
            (vk::BufferMemoryBarrier::default().buffer(self.shared.raw())).size(vk::WHOLE_SIZE);
        let barrier = match transfer {
            Ownership::Acquire => (whole.src_queue_family_index(vk::QUEUE_FAMILY_EXTERNAL))
                .dst_queue_family_index(buffers.owner())
                .dst_access_mask(any_access),
            Ownership::Release => (whole.src_queue_family_index(buffers.owner()))
                .dst_queue_family_index(vk::QUEUE_FAMILY_EXTERNAL)
                .src_access_mask(any_access),
        };
        let (all, flags) = (Stage::ALL_COMMANDS, Default::default());
        // SAFETY: the command buffer is open, and is left so. The buffer lives while it is in flight.
        unsafe {
            encoder.as_hal_mut::<Vulkan, _, _>(|raw| {
                // It is absent only after an error, which finishing the encoder reports.
                if let Some(raw) = raw {
                    (buffers.raw).cmd_pipeline_barrier(
                        raw.raw_handle(),
                        all,
                        all,
                        flags,
                        &[],
                        &[barrier],
                        &[],
                    );
                }
            });
        }
    }

    /// Makes the submission in `submit` wait for the input's semaphore and signal the output's. No
    /// other thread may submit to `queue` meanwhile.
    pub fn synchronize<T>(
        queue: &wgpu::Queue,
        frames: [Option<&Self>; 2],
        submit: impl FnOnce() -> T,
    ) -> T {
        let [wait, signal] = frames.map(|frame| frame?.semaphore);
        // SAFETY: the queue is not destroyed, and the semaphores live while they are in flight.
        let Some(raw) = (unsafe { queue.as_hal::<Vulkan>() }) else {
            return submit();
        };
        wait.inspect(|&wait| raw.add_wait_semaphore(wait, None, Stage::ALL_COMMANDS));
        signal.inspect(|&signal| raw.add_signal_semaphore(signal, None));
        let outcome = submit();
        // If wgpu refused the submission, these would stay pending and attach to the next one.
        wait.map(|wait| raw.remove_wait_semaphore(wait));
        signal.map(|signal| raw.remove_signal_semaphore(signal));
        outcome
    }
}

impl Drop for ExportedBuffer {
    fn drop(&mut self) {
        // SAFETY: a submission keeps this until it has finished. A null handle is ignored.
        unsafe {
            (self.exporter.buffers.raw).destroy_semaphore(self.semaphore.unwrap_or_default(), None)
        };
    }
}
