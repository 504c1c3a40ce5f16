//! A stream's output textures, and the way of each frame: through shared memory, or through a map.

use std::sync::Arc;

use frame::Layout;
use gst::prelude::*;
use gst_gl::{GLBaseMemory, GLBufferPool, GLContext, GLSyncMeta, GLVideoFrameRef};
use gst_video::{VideoFrameRef, VideoInfo};

use super::CAT;
use super::calls::on_gl_thread;
use super::sharing::{SharedBufferPair, Sharing};
use crate::elements::error::Error;
use crate::gpu::{DeviceFrame, Gpu};

pub struct GlStream {
    info: VideoInfo,
    layout: Layout,
    /// `None` if frames are filtered on the CPU.
    gpu: Option<Arc<Gpu>>,
    /// For the context of the last frame.
    resources: Option<ContextResources>,
}

struct ContextResources {
    context: GLContext,
    /// It has no maximum, so it never blocks.
    pool: GLBufferPool,
    sharing: Option<Sharing>,
}

impl GlStream {
    pub fn new(info: &VideoInfo, layout: &Layout, gpu: Option<Arc<Gpu>>) -> Self {
        Self {
            info: info.clone(),
            layout: layout.clone(),
            gpu,
            resources: None,
        }
    }

    /// Makes the input ready to be read: in shared memory if that is allowed and possible, and
    /// otherwise by a map.
    pub fn begin(&mut self, input: &gst::Buffer, may_share: bool) -> Result<GlOutput, Error> {
        let first = input.iter_memories().next();
        let memory = first.and_then(|memory| memory.downcast_memory_ref::<GLBaseMemory>());
        let context = memory.ok_or(Error::NotInGlMemory)?.context();
        let known = self
            .resources
            .take()
            .filter(|known| known.context == *context);
        let resources = known.map_or_else(|| self.new_resources(context), Ok)?;
        let ContextResources { pool, sharing, .. } = self.resources.insert(resources);

        let shared = match sharing.as_ref().filter(|_| may_share) {
            Some(usable) => usable.copy_in(input).unwrap_or_else(|cause| {
                gst::warning!(CAT, "Frames will be mapped, not shared. {cause}");
                *sharing = None;
                None
            }),
            None => None,
        };
        if let Some(meta) = input.meta::<GLSyncMeta>().filter(|_| shared.is_none()) {
            meta.wait(context);
        }
        Ok(GlOutput {
            buffer: pool
                .acquire_buffer(None)
                .map_err(|_| Error::Gl("GL cannot make a texture.".into()))?,
            info: self.info.clone(),
            context: context.clone(),
            shared,
        })
    }

    fn new_resources(&self, context: &GLContext) -> Result<ContextResources, Error> {
        let pool = GLBufferPool::new(context);
        let mut config = pool.config();
        // The pool works out the size of its buffers.
        config.set_params(self.info.to_caps().ok().as_ref(), 0, 0, 0);
        config.add_option(gst_video::BUFFER_POOL_OPTION_VIDEO_META);
        config.add_option(gst_gl::BUFFER_POOL_OPTION_GL_SYNC_META);
        (pool.set_config(config).and_then(|()| pool.set_active(true)))
            .map_err(|error| Error::Gl(error.to_string()))?;
        let sharing = self.gpu.as_ref().and_then(|gpu| {
            let sharing = Sharing::new(context, gpu, &self.info, &self.layout);
            sharing
                .inspect_err(|cause| gst::info!(CAT, "Frames will be mapped, not shared. {cause}"))
                .ok()
        });
        Ok(ContextResources {
            context: context.clone(),
            pool,
            sharing,
        })
    }
}

impl Drop for ContextResources {
    fn drop(&mut self) {
        // This frees each buffer as it comes back.
        let _ = self.pool.set_active(false);
    }
}

/// The textures that are to hold one frame's result.
pub struct GlOutput {
    buffer: gst::Buffer,
    info: VideoInfo,
    context: GLContext,
    shared: Option<SharedBufferPair>,
}

impl GlOutput {
    pub fn buffer_mut(&mut self) -> &mut gst::BufferRef {
        self.buffer.make_mut()
    }

    /// The engine's input and output, unless the frame is to be mapped.
    pub fn device_frames(&self) -> Option<[Arc<DeviceFrame>; 2]> {
        self.shared.as_ref().map(SharedBufferPair::device_frames)
    }

    /// Fills the textures once the engine has finished. `host_result` is its result, if that is in system memory.
    pub fn finish(self, host_result: Option<&gst::Buffer>) -> Result<gst::Buffer, Error> {
        let Self {
            mut buffer,
            info,
            context,
            shared,
        } = self;
        let target = buffer.make_mut();
        if let Some(result) = host_result {
            let mut copy = || {
                VideoFrameRef::from_buffer_ref_readable(result, &info)?
                    .copy(&mut VideoFrameRef::from_buffer_ref_writable(target, &info)?)
            };
            copy().or(Err(Error::Unmappable))?;
        }
        on_gl_thread(&context, |thread| {
            match shared {
                Some(shared) => shared.copy_out(thread, target)?,
                // Mapping for GL uploads the frame, and the sync point must come after that.
                None => drop(
                    GLVideoFrameRef::from_buffer_ref_readable(target, &info)
                        .or(Err(Error::Unmappable))?,
                ),
            }
            target
                .meta::<GLSyncMeta>()
                .inspect(|meta| meta.set_sync_point(&context));
            Ok(())
        })?;
        Ok(buffer)
    }
}
