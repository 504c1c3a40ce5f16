//! A Vulkan layer that makes the driver fail on demand, so that faults reach wgpu as real ones do.
//!
//! The Vulkan loader opens the shared library. Tests link this crate too, to reach that library's state.

#![cfg(target_os = "linux")]

mod chain;
mod hooks;

use std::collections::HashMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::{env, fs, io};

const LIBRARY: &str = "libfaulty_driver.so";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    Lost,
    /// Submissions succeed, and the wait for them reports the lost device.
    LostWhileBusy,
    /// Submissions succeed but never run. Semaphore waits time out early, and `vkQueueWaitIdle`
    /// never returns.
    Hung,
    /// Allocations fail after this many more have succeeded.
    OutOfMemory(u32),
    NoImports,
    NoExports,
    /// Each submission takes a tenth of a second.
    Slow,
    /// Listing the adapters does not return while this lasts.
    Starting,
}

#[derive(Default)]
pub struct Driver {
    pub fault: Fault,
    /// This and the next three fields override the properties that adapters report.
    pub is_hardware: Option<bool>,
    pub vendor: Option<u32>,
    pub longest_side: Option<u32>,
    pub device_uuid: Option<[u8; 16]>,
    pub instances_made: u32,
    /// The host addresses of each imported `VkDeviceMemory`.
    pub imports: HashMap<u64, Range<usize>>,
}

#[unsafe(no_mangle)]
static FAULTY_DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);

fn library() -> PathBuf {
    let program = env::current_exe().expect("the program has a path");
    program.with_file_name(LIBRARY)
}

/// Installs the layer in `folder`, and returns the environment variables that enable it.
pub fn install(folder: &Path) -> io::Result<Vec<(&'static str, OsString)>> {
    fs::write(folder.join("layer.json"), include_str!("layer.json"))?;
    std::os::unix::fs::symlink(library(), folder.join(LIBRARY))?;
    let name = "VK_LAYER_RUSTPOSTFX_faulty_driver";
    Ok(vec![
        ("VK_LAYER_PATH", folder.into()),
        ("VK_INSTANCE_LAYERS", name.into()),
    ])
}

/// The state inside the shared library that the Vulkan loader has loaded.
pub fn driver() -> MutexGuard<'static, Driver> {
    // SAFETY: the library runs no code as it loads.
    static LOADED: LazyLock<libloading::Library> = LazyLock::new(|| unsafe {
        libloading::Library::new(library()).expect("Cargo builds it beside the tests")
    });
    // SAFETY: one run of the compiler made the library and this crate, so the type is the same.
    // The library is never unloaded.
    let driver: &LazyLock<Mutex<Driver>> =
        unsafe { *(LOADED.get(b"FAULTY_DRIVER")).expect("the library exports it") };
    driver.lock().expect("no hook panics")
}
