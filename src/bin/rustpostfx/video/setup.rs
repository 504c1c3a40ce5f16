//! What is known about a track before any of it is decoded.

use std::sync::Arc;

use super::request::Encoding;
use crate::container::{Container, Description};
use crate::effect::Effect;
use crate::monitor::Monitor;

pub struct Setup {
    /// The caps of the track in its container.
    pub input_caps: gst::Caps,
    pub description: Description,
    /// The size of the largest frame, if an earlier attempt found one larger than the first.
    pub largest_size: Option<[u32; 2]>,
    pub container: Container,
    pub effect: Effect,
    pub encoding: Encoding,
    pub monitor: Arc<Monitor>,
}
