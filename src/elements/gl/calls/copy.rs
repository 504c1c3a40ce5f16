//! Copies planes between textures and a buffer. With GL's pixel transfers in place of the compute
//! shader, a frame takes up to three times as long on a data-centre GPU.

use std::ffi::CString;
use std::ptr;

use frame::Plane;
use glib::translate::IntoGlib;
use gst_gl::{GLFormat, GLVideoFrameExt};

use super::functions::*;
use super::{Gl, GlThread};
use crate::elements::error::Error;

/// That of `copy.comp`.
const WORKGROUP_SIZE: [u32; 2] = [32, 8];

/// A texture, and the default plane that holds its samples in a buffer.
pub struct TexturePlane {
    pub in_buffer: Plane,
    pub size: [i32; 2],
    pub texel_bytes: i32,
}

impl TexturePlane {
    /// Its base format and its sized one.
    pub fn formats(&self) -> [GLFormat; 2] {
        match self.texel_bytes {
            1 => [GLFormat::Red, GLFormat::R8],
            2 => [GLFormat::Rg, GLFormat::Rg8],
            _ => [GLFormat::Rgba, GLFormat::Rgba8],
        }
    }
}

#[derive(Clone, Copy)]
pub enum Direction {
    ToBuffer,
    ToTexture,
}

impl Gl {
    pub(super) fn compile(
        &mut self,
        thread: &GlThread,
        version: &str,
        direction: Direction,
    ) -> Result<(), Error> {
        let (shader, index) = (include_str!("copy.comp"), direction as usize);
        let source = CString::new(format!(
            "#version {version}\n#define TO_TEXTURE {index}\n{shader}"
        ))
        .expect("it has no zero byte");
        let mut program = 0;
        // SAFETY: the context is current, and the source is one C string.
        let outcome = self.checked(thread, |gl| unsafe {
            program = (gl.CreateShaderProgramv)(COMPUTE_SHADER, 1, &source.as_ptr());
            // This gives an error unless the program has been linked.
            (gl.UseProgram)(program);
            (gl.UseProgram)(0);
            Ok(())
        });
        self.programs[index] = program;
        outcome
    }

    /// The frame's textures must be as `planes` describe them, and `buffer` must hold all of those.
    pub(super) fn copy(
        &self,
        thread: &GlThread,
        direction: Direction,
        buffer: u32,
        frame: &impl GLVideoFrameExt,
        planes: &[TexturePlane],
    ) -> Result<(), Error> {
        self.checked(thread, |_| {
            for (index, plane) in (0..).zip(planes) {
                let texture = frame.texture_id(index).or(Err(Error::Unmappable))?;
                match self.programs[direction as usize] {
                    0 => self.unpack(thread, buffer, texture, plane),
                    _ => self.dispatch(thread, direction, buffer, texture, plane),
                }
            }
            Ok(())
        })
    }

    fn dispatch(
        &self,
        _: &GlThread,
        direction: Direction,
        buffer: u32,
        texture: u32,
        plane: &TexturePlane,
    ) {
        let (gl, Plane { offset, stride }, rows) =
            (&self.functions, plane.in_buffer, plane.size[1]);
        let (words, format) = (stride as i32 / 4, plane.formats()[1].into_glib() as u32);
        let [x, y] = [0, 1].map(|axis| ([words, rows][axis] as u32).div_ceil(WORKGROUP_SIZE[axis]));
        // SAFETY: the context is current, and the shader stays within the plane, which is within the buffer.
        unsafe {
            let bind = |program, buffer, texture| {
                (gl.UseProgram)(program);
                (gl.BindBufferBase)(SHADER_STORAGE_BUFFER, 0, buffer);
                match direction {
                    Direction::ToBuffer => (gl.BindTexture)(TEXTURE_2D, texture),
                    Direction::ToTexture => {
                        (gl.BindImageTexture)(0, texture, 0, 0, 0, WRITE_ONLY, format)
                    }
                }
            };
            // GStreamer's filters leave another unit active.
            (gl.ActiveTexture)(TEXTURE0);
            bind(self.programs[direction as usize], buffer, texture);
            (gl.Uniform4i)(0, offset as i32 / 4, words, plane.texel_bytes, rows);
            (gl.DispatchCompute)(x, y, 1);
            (gl.MemoryBarrier)(ALL_BARRIER_BITS);
            bind(0, 0, 0);
        }
    }

    /// By default, GL expects each row to be padded to four bytes, as those of a default plane are.
    fn unpack(&self, _: &GlThread, buffer: u32, texture: u32, plane: &TexturePlane) {
        let (gl, [width, height]) = (&self.functions, plane.size);
        let (format, at) = (
            plane.formats()[0].into_glib() as u32,
            ptr::without_provenance(plane.in_buffer.offset),
        );
        // SAFETY: the context is current. With a buffer bound, the pointer is an offset, which GL checks.
        unsafe {
            let bind = |buffer, texture| {
                (gl.BindBuffer)(PIXEL_UNPACK_BUFFER, buffer);
                (gl.BindTexture)(TEXTURE_2D, texture);
            };
            bind(buffer, texture);
            (gl.TexSubImage2D)(
                TEXTURE_2D,
                0,
                0,
                0,
                width,
                height,
                format,
                UNSIGNED_BYTE,
                at,
            );
            bind(0, 0);
        }
    }
}
