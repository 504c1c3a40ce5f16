//! Where a frame's samples are.

use std::sync::Arc;

use super::transfer::{DeviceFrame, Import};

/// An engine's input or output.
pub enum Frame<Bytes> {
    Host(HostFrame<Bytes>),
    Device(Arc<DeviceFrame>),
}

pub struct HostFrame<Bytes> {
    /// The import of `bytes`, if they have one. It comes first, so that it is dropped first.
    pub import: Option<Arc<Import>>,
    pub bytes: Bytes,
}

impl<Bytes> Frame<Bytes> {
    /// A frame that goes through a staging buffer.
    pub(super) fn staged(bytes: Bytes) -> Self {
        Self::Host(HostFrame {
            import: None,
            bytes,
        })
    }

    pub(super) fn on_host(&mut self) -> Option<&mut HostFrame<Bytes>> {
        match self {
            Self::Host(frame) => Some(frame),
            Self::Device(_) => None,
        }
    }

    pub(super) fn on_device(&self) -> Option<&DeviceFrame> {
        match self {
            Self::Host(_) => None,
            Self::Device(frame) => Some(frame),
        }
    }
}
