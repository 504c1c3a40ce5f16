//! Stands in for `vulkan.rs` where there is no Vulkan: every frame is staged.

pub enum Importer {}

pub fn open_device(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Result<(wgpu::Device, wgpu::Queue, Option<Importer>), Box<dyn std::error::Error>> {
    let (device, queue) = pollster::block_on(adapter.request_device(descriptor))?;
    Ok((device, queue, None))
}

impl Importer {
    /// # Safety
    ///
    /// It cannot be called: no importer exists.
    pub unsafe fn import(&self, _: &wgpu::Device, _: &[u8]) -> Option<(wgpu::Buffer, usize)> {
        match *self {}
    }
}
