//! A frame's way through the GPU's copy queues.
//!
//! On one queue, a frame comes in, is filtered and goes out before the next one starts. But the bus
//! carries both directions at once, and the shaders need none of it. With a queue for each
//! direction, three frames make progress at a time, for the price of a longer way for each.

use super::binding::{Binding, Bound, INPUT, OUTPUT};
use super::{CopyQueues, Relay, Source};
use crate::frame::Layout;
use crate::gpu::{Error, Gpu};

/// What one frame in flight needs for that.
pub struct Crossing {
    pub relay: Relay,
    landing: Bound,
    pub result: Binding,
}

impl Crossing {
    pub fn new(
        gpu: &Gpu,
        queues: &CopyQueues,
        source: &Source,
        output: &Layout,
    ) -> Result<Self, Error> {
        let relay = queues.relay([source.span.size(), output.bytes as u64])?;
        let [landing, result] = relay.buffers();
        Ok(Self {
            relay,
            landing: Bound::new(gpu, landing, INPUT),
            result: Bound::new(gpu, result, OUTPUT).frame(0, &output.planes),
        })
    }

    pub fn has_room_for(&self, source: &Source) -> bool {
        source.span.size() <= self.landing.buffer.size()
    }

    pub fn input(&self, source: &Source) -> Binding {
        source.within(&self.landing)
    }
}
