//! Stands in for `vulkan/` where there is no Vulkan: every frame is staged, on one queue.
//!
//! No value of these types exists, so none of their methods can be called.

use std::time::Duration;

use super::{Ends, Opened};
use crate::gpu::Error;

pub enum Importer {}
pub enum CopyQueues {}
pub enum Relay {}

pub struct SharedBuffer {
    pub buffer: wgpu::Buffer,
}

pub fn open_device(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Result<Opened, Box<dyn std::error::Error>> {
    Opened::plain(adapter, descriptor)
}

impl Importer {
    pub unsafe fn import(&self, _: &[u8]) -> Option<(SharedBuffer, usize)> {
        match *self {}
    }
}

impl CopyQueues {
    pub fn are_worth_it_for(&self, _: usize) -> bool {
        match *self {}
    }

    pub fn relay(&self, _: [u64; 2]) -> Result<Relay, Error> {
        match *self {}
    }

    pub fn wait_until_idle(&mut self) {}
}

impl Relay {
    pub fn buffers(&self) -> [wgpu::Buffer; 2] {
        match *self {}
    }

    pub unsafe fn submit(
        &mut self,
        _: &wgpu::Queue,
        _: Ends,
        _: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        match *self {}
    }

    pub fn has_ended(&self, _: Duration) -> Result<bool, Error> {
        match *self {}
    }
}
