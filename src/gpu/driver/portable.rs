//! Stands in for `vulkan/` where there is no Vulkan: every frame is staged, on one queue.
//!
//! No value of these types exists, so none of their methods can be called.

use std::ffi::c_int;
use std::time::Duration;

use super::{HostRanges, OpenedDevice, Ownership, Uuids};
use crate::gpu::Error;

pub enum Importer {}
pub enum Exporter {}
pub enum ExportedBuffer {}
pub enum CopyQueues {}
pub enum CopyCommands {}

pub struct SharedBuffer {
    pub buffer: wgpu::Buffer,
}

pub fn open_device(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Result<OpenedDevice, Box<dyn std::error::Error>> {
    OpenedDevice::without_extensions(adapter, descriptor)
}

impl Importer {
    pub unsafe fn import(&self, _: &[u8]) -> Option<(SharedBuffer, usize)> {
        match *self {}
    }
}

impl Exporter {
    pub fn uuids(&self) -> Uuids {
        match *self {}
    }

    pub fn new_buffer(&self, _: u64, _: bool) -> Result<ExportedBuffer, Error> {
        match *self {}
    }
}

impl ExportedBuffer {
    pub fn buffer(&self) -> &wgpu::Buffer {
        match *self {}
    }

    pub fn export_memory(&self) -> Result<(c_int, u64), Error> {
        match *self {}
    }

    pub fn export_semaphore(&self) -> Result<Option<c_int>, Error> {
        match *self {}
    }

    pub fn record_ownership_transfer(&self, _: &mut wgpu::CommandEncoder, _: Ownership) {}

    pub fn synchronize<T>(_: &wgpu::Queue, _: [Option<&Self>; 2], submit: impl FnOnce() -> T) -> T {
        submit()
    }
}

impl CopyQueues {
    pub fn are_worth_it_for(&self, _: usize) -> bool {
        match *self {}
    }

    pub fn new_commands(&self, _: [u64; 3]) -> Result<CopyCommands, Error> {
        match *self {}
    }

    pub fn wait_until_idle(&mut self) {}
}

impl CopyCommands {
    pub fn buffers(&self) -> [wgpu::Buffer; 3] {
        match *self {}
    }

    pub unsafe fn submit(
        &mut self,
        _: &wgpu::Queue,
        _: HostRanges,
        _: &[u8],
        _: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        match *self {}
    }

    pub fn has_finished(&self, _: Duration) -> Result<bool, Error> {
        match *self {}
    }
}
