//! Imports a buffer and its semaphore from Vulkan, and hands it back and forth.

use std::ptr;
use std::sync::Arc;

use gst_gl::GLVideoFrameExt;

use super::functions::*;
use super::{Direction, Gl, GlThread, TexturePlane, on_gl_thread};
use crate::elements::error::Error;
use crate::elements::gl::CAT;
use crate::gpu::DeviceFrame;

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
            (functions.BindBuffer)(PIXEL_UNPACK_BUFFER, this.buffer);
            (functions.BufferStorageMemEXT)(PIXEL_UNPACK_BUFFER, bytes as isize, this.memory, 0);
            (functions.BindBuffer)(PIXEL_UNPACK_BUFFER, 0);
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

    /// Starts a copy. The frame's textures must be as `planes` describe them.
    pub fn copy(
        &self,
        thread: &GlThread,
        direction: Direction,
        frame: &impl GLVideoFrameExt,
        planes: &[TexturePlane],
    ) -> Result<(), Error> {
        self.gl.copy(thread, direction, self.buffer, frame, planes)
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
