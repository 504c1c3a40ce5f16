//! Command buffers that were recorded before their frame arrived.
//!
//! A live frame finds the CPU's caches cold, and recording its passes then takes longer than its
//! upload. A wgpu command buffer runs only once, but a pool's buffers are reused. So the idle time
//! after a frame records the same passes for the next frame that will use the same buffers.

use std::collections::VecDeque;

use super::transfer::FrameBinding;

/// A live stream seldom has more output buffers.
const CAPACITY: usize = 8;

/// Each with the input and the output that it is for, oldest first.
#[derive(Default)]
pub struct Prerecorded(VecDeque<([FrameBinding; 2], wgpu::CommandBuffer)>);

impl Prerecorded {
    pub fn insert(&mut self, frames: [FrameBinding; 2], passes: wgpu::CommandBuffer) {
        self.take(&frames);
        if self.0.len() == CAPACITY {
            self.0.pop_front();
        }
        self.0.push_back((frames, passes));
    }

    pub fn take(&mut self, frames: &[FrameBinding; 2]) -> Option<wgpu::CommandBuffer> {
        let index = self.0.iter().position(|(known, _)| known == frames)?;
        self.0.remove(index).map(|(_, passes)| passes)
    }

    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.0.len()
    }
}
