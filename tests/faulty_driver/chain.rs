//! Inserts the layer into the call chain between the Vulkan loader and the driver.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::mem::transmute_copy;
use std::sync::Mutex;

use ash::vk;

use crate::hooks;

type Function = unsafe extern "system" fn();

/// The functions of the next layer, which are the same for every device of one driver.
static NEXT: Mutex<BTreeMap<CString, Function>> = Mutex::new(BTreeMap::new());

/// The leading fields of `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LoaderInfo {
    header: vk::BaseOutStructure<'static>,
    purpose: u32,
    link: *const Link,
}

const LINK_INFO: u32 = 0;

#[repr(C)]
struct Link {
    next: *const Link,
    instance_function: Function,
    /// Valid only in a `VkLayerDeviceLink`.
    device_function: Option<Function>,
}

fn remember(name: &CStr, function: Function) {
    (NEXT.lock().expect("no hook panics")).insert(name.into(), function);
}

/// # Safety
///
/// `F` must be the type of the function called `name`.
pub unsafe fn next<F>(name: &CStr) -> F {
    let function = NEXT.lock().expect("no hook panics")[name];
    // SAFETY: the caller guarantees the type.
    unsafe { transmute_copy(&function) }
}

/// The structures of one type in a `pNext` chain.
///
/// # Safety
///
/// The chain must be valid while the result is used, and `T` must suit `kind`.
pub unsafe fn find<T>(
    first: *const std::ffi::c_void,
    kind: vk::StructureType,
) -> impl Iterator<Item = *mut T> {
    let present = |entry: *mut vk::BaseOutStructure<'static>| (!entry.is_null()).then_some(entry);
    // SAFETY: every entry starts with this header.
    unsafe {
        std::iter::successors(present(first.cast_mut().cast()), move |&entry| {
            present((*entry).p_next)
        })
        .filter(move |&entry| (*entry).s_type == kind)
        .map(<*mut _>::cast)
    }
}

/// Takes this layer's link off the loader's list.
///
/// # Safety
///
/// `chain` must be the `pNext` of a create info that comes from the loader.
unsafe fn take_link<'a>(chain: *const std::ffi::c_void, kind: vk::StructureType) -> &'a Link {
    // SAFETY: the loader puts the list there for layers to advance.
    unsafe {
        let info = find::<LoaderInfo>(chain, kind).find(|&info| (*info).purpose == LINK_INFO);
        let info = &mut *info.expect("the loader links its layers");
        let link = &*info.link;
        info.link = link.next;
        link
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: *mut vk::Instance,
) -> vk::Result {
    hooks::driver().instances_made += 1;
    // SAFETY: the arguments come from the loader, and each function has the type of its name.
    unsafe {
        let link = take_link(
            (*info).p_next,
            vk::StructureType::LOADER_INSTANCE_CREATE_INFO,
        );
        remember(c"vkGetInstanceProcAddr", link.instance_function);
        let get: vk::PFN_vkGetInstanceProcAddr = next(c"vkGetInstanceProcAddr");
        let create = get(vk::Instance::null(), c"vkCreateInstance".as_ptr());
        transmute_copy::<_, vk::PFN_vkCreateInstance>(&create)(info, allocator, instance)
    }
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: as in `create_instance`.
    unsafe {
        let link = take_link((*info).p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
        remember(
            c"vkGetDeviceProcAddr",
            link.device_function.expect("it is a device's link"),
        );
        let get: vk::PFN_vkGetInstanceProcAddr = transmute_copy(&link.instance_function);
        let create = get(vk::Instance::null(), c"vkCreateDevice".as_ptr());
        transmute_copy::<_, vk::PFN_vkCreateDevice>(&create)(physical, info, allocator, device)
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn faulty_instance_function(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the name is a C string, and the caller casts the result back to its type.
    unsafe {
        let own = match CStr::from_ptr(name).to_bytes() {
            b"vkGetInstanceProcAddr" => faulty_instance_function as *const (),
            b"vkCreateInstance" => create_instance as _,
            b"vkCreateDevice" => create_device as _,
            _ => {
                let get = next::<vk::PFN_vkGetInstanceProcAddr>(c"vkGetInstanceProcAddr");
                hooked(CStr::from_ptr(name), get(instance, name)?)
            }
        };
        transmute_copy(&own)
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn faulty_device_function(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: as in `faulty_instance_function`.
    unsafe {
        let real = next::<vk::PFN_vkGetDeviceProcAddr>(c"vkGetDeviceProcAddr")(device, name)?;
        let name = CStr::from_ptr(name);
        if name == c"vkGetDeviceProcAddr" {
            return transmute_copy(&(faulty_device_function as *const ()));
        }
        transmute_copy(&hooked(name, real))
    }
}

/// The hook for the function called `name`, or `real` if it has none.
fn hooked(name: &CStr, real: Function) -> *const () {
    let hook = hooks::named(name).inspect(|_| remember(name, real));
    hook.unwrap_or(real as *const ())
}
