//! What the report says about a file that is done.

use remux::Loss;
use serde::{Deserialize, Serialize};

use super::{EffectWarning, PackagingLoss, VideoLoss};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Warning {
    #[error("{0}")]
    Loss(Loss),
    #[error(transparent)]
    Effect(#[from] EffectWarning),
    #[error(transparent)]
    Video(#[from] VideoLoss),
    #[error(transparent)]
    Packaging(#[from] PackagingLoss),
    #[error(
        "The video stream signals a rotation or mirroring, which some players ignore. Regions refer to the rotated frame."
    )]
    OrientationInStream,
    #[error(
        "The image is the first frame, and has only the boxes of that time. --start chooses another."
    )]
    FirstFrameOnly,
    #[error("--start and --end do not apply to an image.")]
    CutOfImage,
    /// Posted by a GStreamer element.
    #[error("{0}")]
    Element(String),
    #[error("No face was found.")]
    NoFaces,
    #[error("There are more warnings, which are not shown.")]
    TooMany,
}

impl Warning {
    /// The place of the recording has been left out. A run says so once, for all its files.
    pub const LOCATION: Self = Self::Loss(Loss::Location);

    pub(super) fn repeats(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            // One fault shows in several places.
            (Self::Loss(Loss::Salvaged(_)), Self::Loss(Loss::Salvaged(_))) => true,
            _ => self == earlier,
        }
    }
}

impl From<Loss> for Warning {
    fn from(loss: Loss) -> Self {
        Self::Loss(loss)
    }
}
