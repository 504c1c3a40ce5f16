//! When frames are pushed: how many are in flight, the latency that this adds, and QoS.

mod costs;
mod frame_times;
mod output_queue;
mod qos;
mod timing;

pub use costs::Cost;
pub use frame_times::FrameTimes;
pub use output_queue::{Depth, Flow, OutputQueue, is_fatal};
pub use timing::Timing;
