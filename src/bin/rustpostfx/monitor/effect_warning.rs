//! Boxes and masks that may not do what their user expects.

use frame::Size;
use serde::{Deserialize, Serialize};

use super::Spans;

/// A region is named as `--region` takes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum EffectWarning {
    #[error("The region {region} is outside the {}x{} frame.", frame[0], frame[1])]
    RegionOutside { region: String, frame: Size },
    #[error("No frame lies within the times of the region {region}.")]
    RegionUnused { region: String },
    #[error(
        "--follow {anchor} is lost at {times}. If its subject shows there, add a --follow for that time."
    )]
    SubjectLost { anchor: String, times: Spans },
    #[error(
        "--follow {anchor} seems to be outside the frame at {times}. If its subject shows there, add a --follow for that time."
    )]
    SubjectOutside { anchor: String, times: Spans },
    #[error("No box of the box file lies in any frame.")]
    BoxFileUnused,
    #[error("The boxes of all video tracks are in one file, and --boxes applies them to each.")]
    BoxesOfSeveralTracks,
    #[error("Some frames lie before the mask's start or after its end, and are filtered whole.")]
    MaskAbsent,
    #[error("The mask is black or transparent all over. It must be white where it applies.")]
    MaskBlack,
}
