//! Copies frames between GL's textures and buffers that GL and Vulkan share, inside the GPU.
//!
//! Upstream's textures cannot be exported, so one copy is needed. The shaders read and write
//! packed bytes, so it goes to a buffer, and the result comes back from one.

use std::sync::{Arc, Weak};

use frame::Layout;
use gst_gl::{GLContext, GLMemory, GLMemoryRef, GLSyncMeta, GLTextureTarget, GLVideoFrameRef};
use gst_video::VideoInfo;
use parking_lot::Mutex;

use super::calls::{Direction, Gl, GlThread, ImportedBuffer, TexturePlane, on_gl_thread};
use crate::elements::error::Error;
use crate::gpu::{DeviceFrame, Gpu};

/// An input and an output, each as GL and as the engine see it.
type Pair = [(ImportedBuffer, Arc<DeviceFrame>); 2];

pub struct Sharing {
    gl: Arc<Gl>,
    gpu: Arc<Gpu>,
    info: VideoInfo,
    layout: Layout,
    planes: Arc<[TexturePlane]>,
    free: Arc<Mutex<Vec<Pair>>>,
}

impl Sharing {
    pub fn new(
        context: &GLContext,
        gpu: &Arc<Gpu>,
        info: &VideoInfo,
        layout: &Layout,
    ) -> Result<Self, Error> {
        let gl = on_gl_thread(context, Gl::load)?;
        if gpu.uuids() != Some(gl.uuids) {
            let name = gpu.name();
            return Err(Error::Gl(format!(
                "GL is on another device or driver than {name}, or that exports no memory."
            )));
        }
        // In these formats, each plane starts with the component of the same number.
        let plane = |index: u8| TexturePlane {
            in_buffer: layout.planes[usize::from(index)],
            size: [info.comp_width(index), info.comp_height(index)].map(|side| side as i32),
            texel_bytes: info.comp_pstride(index),
        };
        Ok(Self {
            gl: Arc::new(gl),
            gpu: Arc::clone(gpu),
            info: info.clone(),
            layout: layout.clone(),
            planes: (0..info.n_planes() as u8).map(plane).collect(),
            free: Arc::default(),
        })
    }

    /// Starts to copy the frame to shared memory. `None` if its textures do not match the caps.
    pub fn copy_in(&self, buffer: &gst::BufferRef) -> Result<Option<SharedBufferPair>, Error> {
        if !self.textures_match_caps(buffer) {
            return Ok(None);
        }
        let free = self.free.lock().pop();
        let pair = free.map_or_else(
            || Ok::<_, Error>([self.new_buffer()?, self.new_buffer()?]),
            Ok,
        )?;
        let [(input, _), (output, _)] = &pair;
        on_gl_thread(&self.gl.context, |thread| {
            buffer
                .meta::<GLSyncMeta>()
                .inspect(|meta| meta.wait(&self.gl.context));
            let frame = GLVideoFrameRef::from_buffer_ref_readable(buffer, &self.info)
                .or(Err(Error::Unmappable))?;
            input.copy(thread, Direction::ToBuffer, &frame, &self.planes)?;
            // This also covers GL's last read of the output, which the shaders are about to overwrite.
            input.hand_to_vulkan(thread, output)
        })?;
        Ok(Some(SharedBufferPair {
            pair,
            info: self.info.clone(),
            planes: Arc::clone(&self.planes),
            free: Arc::downgrade(&self.free),
        }))
    }

    fn textures_match_caps(&self, buffer: &gst::BufferRef) -> bool {
        let fits = |texture: &GLMemoryRef, plane: &TexturePlane| {
            *texture.context() == self.gl.context
                && texture.texture_target() == GLTextureTarget::_2d
                && [texture.texture_width(), texture.texture_height()] == plane.size
                && plane.formats().contains(&texture.texture_format())
        };
        buffer.n_memory() == self.planes.len()
            && (buffer.iter_memories().zip(&*self.planes)).all(|(memory, plane)| {
                memory
                    .downcast_memory_ref::<GLMemory>()
                    .is_some_and(|texture| fits(texture, plane))
            })
    }

    fn new_buffer(&self) -> Result<(ImportedBuffer, Arc<DeviceFrame>), Error> {
        let frame = DeviceFrame::new(&self.gpu, &self.layout, self.gl.has_semaphores())?;
        let import =
            |thread: &GlThread| ImportedBuffer::new(thread, &self.gl, &frame, self.layout.bytes);
        Ok((on_gl_thread(&self.gl.context, import)?, frame))
    }
}

/// The shared memory of one frame in flight. If it is dropped unfinished, a semaphore may be left
/// signalled, so it is not used again.
pub struct SharedBufferPair {
    pair: Pair,
    info: VideoInfo,
    planes: Arc<[TexturePlane]>,
    free: Weak<Mutex<Vec<Pair>>>,
}

impl SharedBufferPair {
    pub fn device_frames(&self) -> [Arc<DeviceFrame>; 2] {
        self.pair.each_ref().map(|(_, frame)| Arc::clone(frame))
    }

    /// Starts to copy the result to the textures of `buffer`. The engine must have finished.
    pub fn copy_out(self, thread: &GlThread, buffer: &mut gst::BufferRef) -> Result<(), Error> {
        let [(input, _), (output, _)] = &self.pair;
        let frame = GLVideoFrameRef::from_buffer_ref_writable(buffer, &self.info)
            .or(Err(Error::Unmappable))?;
        output.take_from_vulkan(thread, input)?;
        output.copy(thread, Direction::ToTexture, &frame, &self.planes)?;
        self.free
            .upgrade()
            .inspect(|free| free.lock().push(self.pair));
        Ok(())
    }
}
