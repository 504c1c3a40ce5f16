//! Passes that were recorded before their frame came.
//!
//! A live frame meets a CPU with cold caches, on which recording takes longer than the frame's
//! way across the bus. wgpu's command buffers run only once, but a pool's buffers come again. So
//! the idle time after a frame can record the same passes for the next one in those buffers.

use std::collections::VecDeque;

use super::transfer::Binding;

/// A live stream seldom has more output buffers.
const MOST: usize = 8;

/// Each with the input and the output that it is for, oldest first.
#[derive(Default)]
pub struct Recordings(VecDeque<([Binding; 2], wgpu::CommandBuffer)>);

impl Recordings {
    pub fn keep(&mut self, frames: [Binding; 2], passes: wgpu::CommandBuffer) {
        self.take(&frames);
        if self.0.len() == MOST {
            self.0.pop_front();
        }
        self.0.push_back((frames, passes));
    }

    pub fn take(&mut self, frames: &[Binding; 2]) -> Option<wgpu::CommandBuffer> {
        let index = self.0.iter().position(|(known, _)| known == frames)?;
        self.0.remove(index).map(|(_, passes)| passes)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.0.len()
    }
}
