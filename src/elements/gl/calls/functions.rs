//! GL's constants and functions, which GStreamer's bindings do not have.

use std::ffi::{c_char, c_int, c_void};
use std::mem;

use gst_gl::GLContext;
use gst_gl::prelude::*;

pub const TEXTURE_2D: u32 = 0x0DE1;
pub const UNSIGNED_BYTE: u32 = 0x1401;
pub const TEXTURE0: u32 = 0x84C0;
pub const WRITE_ONLY: u32 = 0x88B9;
pub const PIXEL_UNPACK_BUFFER: u32 = 0x88EC;
pub const SHADER_STORAGE_BUFFER: u32 = 0x90D2;
pub const COMPUTE_SHADER: u32 = 0x91B9;
pub const ALL_BARRIER_BITS: u32 = u32::MAX;
pub const SYNC_FLUSH_COMMANDS_BIT: u32 = 1;
pub const SYNC_GPU_COMMANDS_COMPLETE: u32 = 0x9117;
pub const ALREADY_SIGNALED: u32 = 0x911A;
pub const CONDITION_SATISFIED: u32 = 0x911C;
pub const HANDLE_TYPE_OPAQUE_FD_EXT: u32 = 0x9586;
pub const DEVICE_UUID_EXT: u32 = 0x9597;
pub const DRIVER_UUID_EXT: u32 = 0x9598;

/// Declares a table of functions, each under GL's name without its prefix.
macro_rules! functions {
    ($table:ident { $($name:ident($($argument:ty),*) $(-> $result:ty)?;)* }) => {
        #[expect(non_snake_case)]
        pub struct $table {
            $(pub $name: unsafe extern "system" fn($($argument),*) $(-> $result)?,)*
        }

        impl $table {
            pub fn load(context: &GLContext) -> Option<Self> {
                Some(Self {
                    // SAFETY: GL's specification gives the function this type, and null becomes `None`.
                    $($name: unsafe {
                        mem::transmute::<usize, Option<_>>(context.proc_address(concat!("gl", stringify!($name))))
                    }?,)*
                })
            }
        }
    };
}

functions!(Functions {
    GetError() -> u32;
    Flush();
    FenceSync(u32, u32) -> *mut c_void;
    ClientWaitSync(*mut c_void, u32, u64) -> u32;
    DeleteSync(*mut c_void);
    GenBuffers(i32, &mut u32);
    BindBuffer(u32, u32);
    DeleteBuffers(i32, &u32);
    BindBufferBase(u32, u32, u32);
    ActiveTexture(u32);
    BindTexture(u32, u32);
    BindImageTexture(u32, u32, i32, u8, i32, u32, u32);
    TexSubImage2D(u32, i32, i32, i32, i32, i32, u32, u32, *const c_void);
    CreateShaderProgramv(u32, i32, &*const c_char) -> u32;
    UseProgram(u32);
    DeleteProgram(u32);
    Uniform4i(i32, i32, i32, i32, i32);
    DispatchCompute(u32, u32, u32);
    MemoryBarrier(u32);
    GetUnsignedBytevEXT(u32, &mut [u8; 16]);
    GetUnsignedBytei_vEXT(u32, u32, &mut [u8; 16]);
    CreateMemoryObjectsEXT(i32, &mut u32);
    ImportMemoryFdEXT(u32, u64, u32, c_int);
    BufferStorageMemEXT(u32, isize, u32, u64);
    DeleteMemoryObjectsEXT(i32, &u32);
});

functions!(SemaphoreFunctions {
    GenSemaphoresEXT(i32, &mut u32);
    ImportSemaphoreFdEXT(u32, u32, c_int);
    SignalSemaphoreEXT(u32, u32, *const u32, u32, *const u32, *const u32);
    WaitSemaphoreEXT(u32, u32, *const u32, u32, *const u32, *const u32);
    DeleteSemaphoresEXT(i32, &u32);
});
