//! Staging buffers, for frames that cannot be imported. They have the default planes.

use frame::{Layout, Plane};
use wgpu::{BufferUsages, MapMode};

use super::binding::{BoundBuffer, FrameBinding};
use super::{Copier, CopySource, buffer};
use crate::gpu::{Error, Gpu};

pub struct UploadBuffer {
    /// Mapped, except while a submission uses it.
    host: wgpu::Buffer,
}

impl UploadBuffer {
    pub fn new(gpu: &Gpu, layout: &Layout) -> Self {
        let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
        Self {
            host: buffer(gpu, "upload", layout.bytes, usage),
        }
    }

    /// Copies these planes of a frame in. The buffer is mapped again once `encoder` has run.
    pub fn write(
        &self,
        copier: &Copier,
        encoder: &mut wgpu::CommandEncoder,
        layout: &Layout,
        bytes: &[u8],
        planes: &[Plane],
    ) -> Result<CopySource, Error> {
        let mut staged = self.host.get_mapped_range_mut(..)?;
        copier.copy_planes(bytes, planes, staged.slice(..), layout);
        drop(staged);
        self.host.unmap();
        encoder.map_buffer_on_submit(&self.host, MapMode::Write, .., drop);
        let filled = &layout.planes[..planes.len()];
        Ok(CopySource::new(&self.host, 0, layout, filled))
    }
}

pub struct DownloadBuffer {
    device: wgpu::Buffer,
    host: wgpu::Buffer,
    pub binding: FrameBinding,
}

impl DownloadBuffer {
    pub fn new(gpu: &Gpu, layout: &Layout) -> Self {
        let buffer = |usage| buffer(gpu, "download", layout.bytes, usage);
        let device = buffer(BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        Self {
            host: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            binding: BoundBuffer::new(gpu, device.clone()).frame(0, &layout.planes),
            device,
        }
    }

    pub fn record_copy(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.copy_buffer_to_buffer(&self.device, 0, &self.host, 0, None);
        encoder.map_buffer_on_submit(&self.host, MapMode::Read, .., drop);
    }

    /// Lets `copy` take the result, once its submission has finished.
    pub fn read(&self, copy: impl FnOnce(&[u8])) -> Result<(), Error> {
        copy(&self.host.get_mapped_range(..)?);
        self.host.unmap();
        Ok(())
    }
}
