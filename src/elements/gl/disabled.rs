//! Stands in for this folder without the feature `gl`.
//!
//! No caps have GL memory, so no value of these types exists.

use std::sync::Arc;

use frame::Layout;
use gst_video::VideoInfo;

use super::error::Error;
use crate::gpu::{DeviceFrame, Gpu};

pub enum GlStream {}
pub enum GlOutput {}

pub fn caps() -> gst::Caps {
    gst::Caps::new_empty()
}

pub fn ask_for_sync_meta(_: &mut gst::query::Allocation) {}

impl GlStream {
    pub fn new(_: &VideoInfo, _: &Layout, _: Option<Arc<Gpu>>) -> Self {
        unreachable!("GL memory cannot be negotiated")
    }

    pub fn begin(&mut self, _: &gst::Buffer, _: bool) -> Result<GlOutput, Error> {
        match *self {}
    }
}

impl GlOutput {
    pub fn buffer_mut(&mut self) -> &mut gst::BufferRef {
        match *self {}
    }

    pub fn device_frames(&self) -> Option<[Arc<DeviceFrame>; 2]> {
        match *self {}
    }

    pub fn finish(self, _: Option<&gst::Buffer>) -> Result<gst::Buffer, Error> {
        match self {}
    }
}
