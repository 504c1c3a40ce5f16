//! All the calls to GL itself, and so all of this folder's `unsafe`.

mod buffer;
mod copy;
mod functions;

use std::iter;
use std::marker::PhantomData;

pub use buffer::ImportedBuffer;
pub use copy::{Direction, TexturePlane};
use functions::*;
use gst_gl::prelude::*;
use gst_gl::{GLAPI, GLContext};

use crate::elements::error::Error;
use crate::gpu::{self, Uuids};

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
    /// For each [`Direction`], a program or zero.
    programs: [u32; 2],
}

impl Gl {
    pub fn load(thread @ &GlThread(context, _): &GlThread) -> Result<Self, Error> {
        let is_desktop = context.check_gl_version(GLAPI::OPENGL | GLAPI::OPENGL3, 4, 3);
        let has_compute = is_desktop || context.check_gl_version(GLAPI::GLES2, 3, 1);
        let functions = (Functions::load(context))
            .filter(|_| has_compute && context.check_feature("GL_EXT_memory_object_fd"))
            .ok_or_else(|| {
                Error::Gl("GL lacks GL_EXT_memory_object_fd or compute shaders.".into())
            })?;
        let mut uuids = Uuids::default();
        // SAFETY: the context is current and has the extension, and each UUID has room.
        unsafe {
            (functions.GetUnsignedBytei_vEXT)(DEVICE_UUID_EXT, 0, &mut uuids.device);
            (functions.GetUnsignedBytevEXT)(DRIVER_UUID_EXT, &mut uuids.driver);
        }
        let semaphores = SemaphoreFunctions::load(context)
            .filter(|_| context.check_feature("GL_EXT_semaphore_fd"));
        let mut gl = Self {
            context: context.clone(),
            uuids,
            functions,
            semaphores,
            programs: [0; 2],
        };
        gl.compile(
            thread,
            if is_desktop { "430" } else { "310 es" },
            Direction::ToBuffer,
        )?;
        // In GLES, shaders can write only to immutable textures, which GStreamer's are not.
        if is_desktop {
            gl.compile(thread, "430", Direction::ToTexture)?;
        }
        Ok(gl)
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

impl Drop for Gl {
    fn drop(&mut self) {
        // If this fails, the programs go with the context.
        let _ = on_gl_thread(&self.context, |_| {
            // SAFETY: the context is current, and ignores names of zero.
            Ok(self
                .programs
                .map(|program| unsafe { (self.functions.DeleteProgram)(program) }))
        });
    }
}
