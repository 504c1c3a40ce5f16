//! All the calls to GL itself.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::sync::Arc;
use std::{iter, mem, ptr};

use glib::translate::IntoGlib;
use gst_gl::prelude::*;
use gst_gl::{GLAPI, GLContext, GLFormat};

use super::CAT;
use crate::elements::error::Error;
use crate::gpu::{self, DeviceFrame, Uuids};

const TEXTURE_2D: u32 = 0x0DE1;
const UNSIGNED_BYTE: u32 = 0x1401;
const PIXEL_PACK_BUFFER: u32 = 0x88EB;
const PIXEL_UNPACK_BUFFER: u32 = 0x88EC;
const SYNC_FLUSH_COMMANDS_BIT: u32 = 1;
const SYNC_GPU_COMMANDS_COMPLETE: u32 = 0x9117;
const ALREADY_SIGNALED: u32 = 0x911A;
const CONDITION_SATISFIED: u32 = 0x911C;
const HANDLE_TYPE_OPAQUE_FD_EXT: u32 = 0x9586;
const DEVICE_UUID_EXT: u32 = 0x9597;
const DRIVER_UUID_EXT: u32 = 0x9598;

/// Declares a table of functions, each under GL's name without its prefix.
macro_rules! functions {
    ($table:ident { $($name:ident($($argument:ty),*) $(-> $result:ty)?;)* }) => {
        #[expect(non_snake_case)]
        struct $table {
            $($name: unsafe extern "system" fn($($argument),*) $(-> $result)?,)*
        }

        impl $table {
            fn load(context: &GLContext) -> Option<Self> {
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
    BindTexture(u32, u32);
    TexSubImage2D(u32, i32, i32, i32, i32, i32, u32, u32, *const c_void);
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

/// Proof that this thread is the context's, on which the context is current.
pub struct GlThread<'a>(&'a GLContext, PhantomData<*const ()>);

/// Runs `work` on the context's thread, and waits for it.
pub fn on_gl_thread<T: Send>(
    context: &GLContext,
    work: impl FnOnce(&GlThread) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let mut outcome = None;
    context.thread_add(|context| outcome = Some(work(&GlThread(context, PhantomData))));
    outcome.unwrap_or_else(|| Err(Error::Gl("The GL context has no thread.".into())))
}

/// A context that can import Vulkan's memory.
pub struct Gl {
    pub context: GLContext,
    pub uuids: Uuids,
    functions: Functions,
    semaphores: Option<SemaphoreFunctions>,
}

impl Gl {
    pub fn load(&GlThread(context, _): &GlThread) -> Result<Self, Error> {
        let has_fences = context.check_gl_version(GLAPI::OPENGL | GLAPI::OPENGL3, 3, 2)
            || context.check_gl_version(GLAPI::GLES2, 3, 0);
        let functions = (Functions::load(context))
            .filter(|_| has_fences && context.check_feature("GL_EXT_memory_object_fd"))
            .ok_or_else(|| Error::Gl("GL lacks GL_EXT_memory_object_fd or fences.".into()))?;
        let mut uuids = Uuids::default();
        // SAFETY: the context is current and has the extension, and each UUID has room.
        unsafe {
            (functions.GetUnsignedBytei_vEXT)(DEVICE_UUID_EXT, 0, &mut uuids.device);
            (functions.GetUnsignedBytevEXT)(DRIVER_UUID_EXT, &mut uuids.driver);
        }
        let semaphores = SemaphoreFunctions::load(context)
            .filter(|_| context.check_feature("GL_EXT_semaphore_fd"));
        Ok(Self {
            context: context.clone(),
            uuids,
            functions,
            semaphores,
        })
    }

    pub fn has_semaphores(&self) -> bool {
        self.semaphores.is_some()
    }

    /// Runs `calls`, and fails if GL reports an error in them.
    fn checked(
        &self,
        thread: &GlThread,
        calls: impl FnOnce(&Functions) -> Result<(), Error>,
    ) -> Result<(), Error> {
        debug_assert_eq!(*thread.0, self.context);
        // SAFETY: the context is current.
        let next_error = || Some(unsafe { (self.functions.GetError)() }).filter(|&code| code != 0);
        // GL keeps a flag for each kind of error, and a lost context may report its own for ever.
        let take_errors = || iter::from_fn(next_error).take(8).last();
        // Other elements may have left some.
        take_errors();
        calls(&self.functions)?;
        take_errors().map_or(Ok(()), |code| {
            Err(Error::Gl(format!("GL reports the error {code:#06x}.")))
        })
    }

    /// Waits until the GPU has finished all of the context's commands.
    fn wait_for_fence(&self, _: &GlThread) -> Result<(), Error> {
        let gl = &self.functions;
        // SAFETY: the context is current, and GL refuses a fence that could not be made.
        let status = unsafe {
            let fence = (gl.FenceSync)(SYNC_GPU_COMMANDS_COMPLETE, 0);
            let status = (gl.ClientWaitSync)(
                fence,
                SYNC_FLUSH_COMMANDS_BIT,
                gpu::TIMEOUT.as_nanos() as u64,
            );
            (gl.DeleteSync)(fence);
            status
        };
        match status {
            ALREADY_SIGNALED | CONDITION_SATISFIED => Ok(()),
            _ => Err(Error::Gl("GL's commands did not finish.".into())),
        }
    }
}

/// A texture, and where its rows start in a buffer. GL pads each row to four bytes, as default planes do.
pub struct TexturePlane {
    pub offset: usize,
    pub size: [i32; 2],
    pub format: GLFormat,
}

/// A [`DeviceFrame`] as a GL buffer. A name of zero stands for no object.
pub struct ImportedBuffer {
    gl: Arc<Gl>,
    memory: u32,
    buffer: u32,
    semaphore: u32,
}

impl ImportedBuffer {
    /// The frame must be on the device and driver that `gl` names.
    pub fn new(
        thread: &GlThread,
        gl: &Arc<Gl>,
        frame: &DeviceFrame,
        bytes: usize,
    ) -> Result<Self, Error> {
        let mut this = Self {
            gl: Arc::clone(gl),
            memory: 0,
            buffer: 0,
            semaphore: 0,
        };
        // SAFETY: the context is current, and takes over each descriptor, which is of the stated type and size.
        gl.checked(thread, |functions| unsafe {
            let (descriptor, size) = frame.exported.export_memory()?;
            (functions.CreateMemoryObjectsEXT)(1, &mut this.memory);
            (functions.ImportMemoryFdEXT)(this.memory, size, HANDLE_TYPE_OPAQUE_FD_EXT, descriptor);
            (functions.GenBuffers)(1, &mut this.buffer);
            (functions.BindBuffer)(PIXEL_PACK_BUFFER, this.buffer);
            (functions.BufferStorageMemEXT)(PIXEL_PACK_BUFFER, bytes as isize, this.memory, 0);
            (functions.BindBuffer)(PIXEL_PACK_BUFFER, 0);
            if let Some(functions) = &gl.semaphores
                && let Some(descriptor) = frame.exported.export_semaphore()?
            {
                (functions.GenSemaphoresEXT)(1, &mut this.semaphore);
                (functions.ImportSemaphoreFdEXT)(
                    this.semaphore,
                    HANDLE_TYPE_OPAQUE_FD_EXT,
                    descriptor,
                );
            }
            Ok(())
        })?;
        gst::debug!(
            CAT,
            "Sharing {bytes} bytes; with a semaphore: {}",
            this.semaphore != 0
        );
        Ok(this)
    }

    pub fn read_textures(
        &self,
        thread: &GlThread,
        frame: &impl GLVideoFrameExt,
        planes: &[TexturePlane],
    ) -> Result<(), Error> {
        self.for_each_plane(
            thread,
            PIXEL_PACK_BUFFER,
            frame,
            planes,
            |_, texture, plane| {
                let (texture, offset) = (
                    texture.as_mut_ptr(),
                    ptr::without_provenance_mut(plane.offset),
                );
                // SAFETY: the context is current. With a buffer bound, the pointer is an offset, which GL checks.
                unsafe { gst_gl::ffi::gst_gl_memory_read_pixels(texture, offset) != 0 }
            },
        )
    }

    pub fn write_textures(
        &self,
        thread: &GlThread,
        frame: &impl GLVideoFrameExt,
        planes: &[TexturePlane],
    ) -> Result<(), Error> {
        self.for_each_plane(
            thread,
            PIXEL_UNPACK_BUFFER,
            frame,
            planes,
            |gl, texture, plane| {
                let ([width, height], format) = (plane.size, plane.format.into_glib() as u32);
                let offset = ptr::without_provenance(plane.offset);
                // SAFETY: the context is current. With a buffer bound, the pointer is an offset, which GL checks.
                unsafe {
                    (gl.BindTexture)(TEXTURE_2D, texture.texture_id());
                    (gl.TexSubImage2D)(
                        TEXTURE_2D,
                        0,
                        0,
                        0,
                        width,
                        height,
                        format,
                        UNSIGNED_BYTE,
                        offset,
                    );
                    (gl.BindTexture)(TEXTURE_2D, 0);
                }
                true
            },
        )
    }

    /// Calls `copy` with this buffer bound to `target`. It returns whether it succeeded.
    fn for_each_plane(
        &self,
        thread: &GlThread,
        target: u32,
        frame: &impl GLVideoFrameExt,
        planes: &[TexturePlane],
        copy: impl Fn(&Functions, &gst_gl::GLMemoryRef, &TexturePlane) -> bool,
    ) -> Result<(), Error> {
        self.gl.checked(thread, |gl| {
            // SAFETY: the context is current, and the buffer is one of its own.
            let bind = |buffer| unsafe { (gl.BindBuffer)(target, buffer) };
            bind(self.buffer);
            let copied = (0..).zip(planes).all(|(index, plane)| {
                frame
                    .memory(index)
                    .is_ok_and(|texture| copy(gl, texture, plane))
            });
            bind(0);
            copied
                .then_some(())
                .ok_or_else(|| Error::Gl("GL cannot copy these textures.".into()))
        })
    }

    /// Lets the next submission that reads this buffer begin, once GL is done with it and with `other`.
    pub fn hand_to_vulkan(&self, thread: &GlThread, other: &Self) -> Result<(), Error> {
        let Some(semaphores) = self.semaphore_functions() else {
            return self.gl.wait_for_fence(thread);
        };
        let buffers = [self.buffer, other.buffer];
        // SAFETY: the context is current, and the counts are those of the lists.
        self.gl.checked(thread, |gl| unsafe {
            (semaphores.SignalSemaphoreEXT)(
                self.semaphore,
                2,
                buffers.as_ptr(),
                0,
                ptr::null(),
                ptr::null(),
            );
            // Vulkan may wait only for a signal that has been submitted.
            (gl.Flush)();
            Ok(())
        })
    }

    /// Lets GL use this buffer and `other` again, after the submission that wrote this one has finished.
    pub fn take_from_vulkan(&self, thread: &GlThread, other: &Self) -> Result<(), Error> {
        let Some(semaphores) = self.semaphore_functions() else {
            return Ok(());
        };
        let buffers = [self.buffer, other.buffer];
        // SAFETY: the context is current, and the counts are those of the lists.
        self.gl.checked(thread, |_| unsafe {
            (semaphores.WaitSemaphoreEXT)(
                self.semaphore,
                2,
                buffers.as_ptr(),
                0,
                ptr::null(),
                ptr::null(),
            );
            Ok(())
        })
    }

    fn semaphore_functions(&self) -> Option<&SemaphoreFunctions> {
        self.gl.semaphores.as_ref().filter(|_| self.semaphore != 0)
    }
}

impl Drop for ImportedBuffer {
    fn drop(&mut self) {
        // If this fails, the objects go with the context.
        let _ = on_gl_thread(&self.gl.context, |thread| {
            // Mesa's software driver unmaps the memory at once, even if a copy still needs it.
            self.gl.wait_for_fence(thread)?;
            // SAFETY: the context is current, and ignores names of zero.
            unsafe {
                (self.gl.functions.DeleteBuffers)(1, &self.buffer);
                (self.gl.functions.DeleteMemoryObjectsEXT)(1, &self.memory);
                self.semaphore_functions()
                    .inspect(|functions| (functions.DeleteSemaphoresEXT)(1, &self.semaphore));
            }
            Ok(())
        });
    }
}
