//! Why a stream stops, and how that reaches the bus.

use frame::{PerAxis, Size, TooLarge};
use gst::subclass::prelude::*;

use crate::{cpu, gpu};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Gpu(#[from] gpu::Error),

    #[error(transparent)]
    Cpu(#[from] cpu::Error),

    #[error("The filter's threads could not be started: {0}. Lower n-threads.")]
    Threads(glib::Error),

    #[error(transparent)]
    TooLarge(#[from] TooLarge),

    #[cfg(feature = "faces")]
    #[error(transparent)]
    Detector(#[from] detect::Error),

    #[cfg(feature = "faces")]
    #[error(
        "There is no {purpose} model. Save {url} as {path:?}, or set the property model. The command rustpostfx does the first when it needs the model."
    )]
    NoModel {
        purpose: detect::Purpose,
        url: String,
        path: std::path::PathBuf,
    },

    #[cfg(feature = "faces")]
    #[error("A thread of the face detector could not be started: {0}.")]
    DetectorThread(#[from] std::io::Error),

    #[error("{0}")]
    Settings(String),

    #[error("The caps {0} do not describe video that can be filtered.")]
    Caps(gst::Caps),

    #[error("Video with interlace-mode={0} is not supported. Deinterlace it first.")]
    SeparateFields(gst_video::VideoInterlaceMode),

    #[error("A buffer holds {size} bytes, but its frame needs {needed}.")]
    ShortBuffer { size: usize, needed: usize },

    #[error("A buffer's video meta is wrong: {0}.")]
    VideoMeta(String),

    #[error(
        "A buffer's crop meta is wrong: {}×{} at ({}, {}) does not lie within a frame of {}×{}.",
        size[0], size[1], corner[0], corner[1], frame[0], frame[1]
    )]
    Crop {
        corner: PerAxis<u32>,
        size: Size,
        frame: Size,
    },

    #[error("A buffer has GstAnalytics boxes, which this build cannot read: {0}.")]
    Analytics(String),

    #[error("A buffer's memory could not be mapped.")]
    Unmappable,

    #[cfg(feature = "gl")]
    #[error("The caps say memory:GLMemory, but a buffer holds other memory.")]
    NotInGlMemory,

    #[cfg(feature = "gl")]
    #[error("{0}")]
    Gl(String),

    /// It is returned upstream. Only after EOS, when that is too late, is it posted.
    #[error("Downstream refused the last frames: {0}.")]
    Flow(#[from] gst::FlowError),

    #[error("GStreamer cannot convert {from} to {to}.")]
    Conversion {
        from: gst_video::VideoFormat,
        to: gst_video::VideoFormat,
    },
}

impl Error {
    /// Posts the error, and returns the flow error for upstream.
    pub fn report(self, element: &impl ElementImpl) -> gst::FlowError {
        if let Self::Flow(flow) = self {
            return flow;
        }
        element.post_error_message(self.to_message());
        gst::FlowError::Error
    }

    /// The cause goes in the text that applications show, not in the debug details.
    pub fn to_message(&self) -> gst::ErrorMessage {
        use gst::{CoreError, LibraryError, ResourceError, StreamError, error_msg};
        match self {
            Self::Gpu(gpu::Error::NoDriver | gpu::Error::NoSuchAdapter { .. }) => {
                error_msg!(ResourceError::NotFound, ("{self}"))
            }
            Self::TooLarge(_)
            | Self::Gpu(gpu::Error::TooLarge(_))
            | Self::ShortBuffer { .. }
            | Self::Crop { .. }
            | Self::VideoMeta(_) => error_msg!(StreamError::Format, ("{self}")),
            Self::Gpu(_) | Self::Cpu(_) | Self::Threads(_) | Self::Unmappable => {
                error_msg!(ResourceError::Failed, ("{self}"))
            }
            #[cfg(feature = "faces")]
            Self::NoModel { .. } => error_msg!(ResourceError::NotFound, ("{self}")),
            #[cfg(feature = "faces")]
            Self::Detector(_) | Self::DetectorThread(_) => {
                error_msg!(LibraryError::Failed, ("{self}"))
            }
            #[cfg(feature = "gl")]
            Self::NotInGlMemory => error_msg!(StreamError::Format, ("{self}")),
            #[cfg(feature = "gl")]
            Self::Gl(_) => error_msg!(ResourceError::Failed, ("{self}")),
            Self::Flow(_) => error_msg!(StreamError::Failed, ("{self}")),
            Self::Settings(_) => error_msg!(LibraryError::Settings, ("{self}")),
            Self::Analytics(_) => error_msg!(StreamError::NotImplemented, ("{self}")),
            Self::Caps(_) | Self::SeparateFields(_) | Self::Conversion { .. } => {
                error_msg!(CoreError::Negotiation, ("{self}"))
            }
        }
    }
}
