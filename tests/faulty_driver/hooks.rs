//! The intercepted Vulkan calls, which inject faults or report false properties.

use std::ffi::CStr;
use std::sync::MutexGuard;
use std::thread;
use std::time::Duration;

use ash::vk::{self, Handle};

use crate::chain::{find, next};
use crate::{Driver, FAULTY_DRIVER, Fault};

const LOST: vk::Result = vk::Result::ERROR_DEVICE_LOST;

/// The cap on a wait's time-out while the device is hung, in nanoseconds.
const LONGEST_HUNG_WAIT: u64 = 1_000_000;

pub fn named(name: &CStr) -> Option<*const ()> {
    Some(match name.to_bytes() {
        b"vkQueueSubmit" => submit as _,
        b"vkWaitSemaphores" => wait as _,
        b"vkQueueWaitIdle" => wait_idle as _,
        b"vkAllocateMemory" => allocate as _,
        b"vkFreeMemory" => free as _,
        b"vkGetPhysicalDeviceProperties" => describe as _,
        b"vkGetPhysicalDeviceProperties2" | b"vkGetPhysicalDeviceProperties2KHR" => identify as _,
        _ => return None,
    })
}

pub fn driver() -> MutexGuard<'static, Driver> {
    FAULTY_DRIVER.lock().expect("no hook panics")
}

fn fault() -> Fault {
    driver().fault
}

unsafe extern "system" fn describe(
    adapter: vk::PhysicalDevice,
    properties: *mut vk::PhysicalDeviceProperties,
) {
    while fault() == Fault::Starting {
        thread::sleep(Duration::from_millis(5));
    }
    let name = c"vkGetPhysicalDeviceProperties";
    // SAFETY: the call is passed on as it came, and fills in `properties`.
    let properties = unsafe {
        next::<vk::PFN_vkGetPhysicalDeviceProperties>(name)(adapter, properties);
        &mut *properties
    };
    let driver = driver();
    properties.device_type = match driver.is_hardware {
        Some(true) => vk::PhysicalDeviceType::DISCRETE_GPU,
        Some(false) => vk::PhysicalDeviceType::CPU,
        None => properties.device_type,
    };
    properties.vendor_id = driver.vendor.unwrap_or(properties.vendor_id);
    if let Some(side) = driver.longest_side {
        properties.limits.max_image_dimension2_d = side;
    }
}

unsafe extern "system" fn identify(
    adapter: vk::PhysicalDevice,
    properties: *mut vk::PhysicalDeviceProperties2,
) {
    let (name, kind) = (
        c"vkGetPhysicalDeviceProperties2",
        vk::StructureType::PHYSICAL_DEVICE_ID_PROPERTIES,
    );
    // SAFETY: the call is passed on as it came, and fills in the chain of `properties`.
    unsafe {
        next::<vk::PFN_vkGetPhysicalDeviceProperties2>(name)(adapter, properties);
        for ids in find::<vk::PhysicalDeviceIDProperties>((*properties).p_next, kind) {
            (*ids).device_uuid = driver().device_uuid.unwrap_or((*ids).device_uuid);
        }
    }
}

unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    work: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    if fault() == Fault::Slow {
        thread::sleep(Duration::from_millis(100));
    }
    match fault() {
        Fault::Lost => LOST,
        Fault::Hung => vk::Result::SUCCESS,
        // SAFETY: the call is passed on as it came.
        _ => unsafe { next::<vk::PFN_vkQueueSubmit>(c"vkQueueSubmit")(queue, count, work, fence) },
    }
}

unsafe extern "system" fn wait(
    device: vk::Device,
    info: *const vk::SemaphoreWaitInfo,
    timeout: u64,
) -> vk::Result {
    // SAFETY: the call is passed on, with any time-out.
    let real = |timeout| unsafe {
        next::<vk::PFN_vkWaitSemaphores>(c"vkWaitSemaphores")(device, info, timeout)
    };
    match fault() {
        Fault::Lost | Fault::LostWhileBusy => {
            driver().fault = Fault::Lost;
            LOST
        }
        Fault::Hung => real(timeout.min(LONGEST_HUNG_WAIT)),
        _ => real(timeout),
    }
}

unsafe extern "system" fn wait_idle(queue: vk::Queue) -> vk::Result {
    if fault() == Fault::Hung {
        loop {
            thread::park();
        }
    }
    // SAFETY: the call is passed on as it came.
    let result = unsafe { next::<vk::PFN_vkQueueWaitIdle>(c"vkQueueWaitIdle")(queue) };
    if fault() == Fault::Lost { LOST } else { result }
}

unsafe extern "system" fn allocate(
    device: vk::Device,
    info: *const vk::MemoryAllocateInfo,
    allocator: *const vk::AllocationCallbacks,
    memory: *mut vk::DeviceMemory,
) -> vk::Result {
    let kind = vk::StructureType::IMPORT_MEMORY_HOST_POINTER_INFO_EXT;
    // SAFETY: the pointers are valid during the call, which is passed on as it came.
    unsafe {
        let import = find::<vk::ImportMemoryHostPointerInfoEXT>((*info).p_next, kind).next();
        let export = vk::StructureType::EXPORT_MEMORY_ALLOCATE_INFO;
        let is_export = find::<()>((*info).p_next, export).next().is_some();
        let mut driver = driver();
        match (&mut driver.fault, import) {
            (Fault::NoImports, Some(_)) => return vk::Result::ERROR_INVALID_EXTERNAL_HANDLE,
            (Fault::NoExports, _) if is_export => return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            (Fault::OutOfMemory(0), _) => return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            (Fault::OutOfMemory(left), _) => *left -= 1,
            _ => {}
        }
        let real = next::<vk::PFN_vkAllocateMemory>(c"vkAllocateMemory");
        let result = real(device, info, allocator, memory);
        if let Some(import) = import.filter(|_| result == vk::Result::SUCCESS) {
            let start = (*import).p_host_pointer.addr();
            let addresses = start..start + (*info).allocation_size as usize;
            driver.imports.insert((*memory).as_raw(), addresses);
        }
        result
    }
}

unsafe extern "system" fn free(
    device: vk::Device,
    memory: vk::DeviceMemory,
    allocator: *const vk::AllocationCallbacks,
) {
    let mut driver = driver();
    driver.imports.remove(&memory.as_raw());
    // SAFETY: the call is passed on as it came.
    unsafe { next::<vk::PFN_vkFreeMemory>(c"vkFreeMemory")(device, memory, allocator) }
}
