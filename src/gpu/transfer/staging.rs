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
        for (index, (from, to)) in planes.iter().zip(&layout.planes).enumerate() {
            let (rows, row_bytes) = (layout.rows(index), layout.row_bytes(index) as usize);
            let (stride, end) = (to.stride as usize, to.row_start(rows - 1) + row_bytes);
            copier.in_bands(staged.slice(to.offset..end), stride, |start, band| {
                let (step, length) = match from.stride == to.stride {
                    true => (band.len(), band.len()),
                    false => (stride, row_bytes),
                };
                for at in (0..band.len()).step_by(step) {
                    let first = from.row_start(((start + at) / stride) as u32);
                    (band.slice(at..at + length)).copy_from_slice(&bytes[first..][..length]);
                }
            });
        }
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

    /// Copies the result out, once its submission has finished.
    pub fn read(&self, copier: &Copier, bytes: &mut [u8]) -> Result<(), Error> {
        let staged = self.host.get_mapped_range(..)?;
        let result = &staged[..];
        copier.in_bands((&mut bytes[..result.len()]).into(), 1, |start, band| {
            band.copy_from_slice(&result[start..][..band.len()]);
        });
        drop(staged);
        self.host.unmap();
        Ok(())
    }
}
