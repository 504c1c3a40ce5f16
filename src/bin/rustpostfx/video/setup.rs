//! What is known about a track before any of it is decoded.

use super::request::Encoding;
use super::target::Target;
use crate::container::{Description, Packets};
use crate::effect::Effect;
use crate::file::Source;
use crate::monitor::Monitor;
use crate::time::Cut;

/// What the flags ask for.
#[derive(Clone, Default)]
pub struct Task {
    pub effect: Effect,
    pub encoding: Encoding,
    pub cut: Cut,
}

pub struct Track {
    pub id: u64,
    /// 0 if it is unknown.
    pub frames: u64,
    pub caps: gst::Caps,
    pub description: Description,
    pub packets: Packets,
}

pub struct Setup {
    /// The caps of the track in its container.
    pub input_caps: gst::Caps,
    pub description: Description,
    /// The size of the largest frame, if an earlier attempt found one larger than the first.
    pub largest_size: Option<[u32; 2]>,
    pub target: Target,
    pub task: Task,
    pub source: Source,
}

impl Setup {
    pub fn monitor(&self) -> &Monitor {
        &self.source.monitor
    }
}
