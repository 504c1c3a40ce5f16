//! Makes each frame's mask from the boxes in `regions` and those of a detector.

mod analytics;
mod boxes;

pub use boxes::DetectedBoxes;

use super::properties::Settings;
use crate::elements::error::Error;
use crate::frame::Size;
use crate::plan::{Bounds, Mask};

/// `None` if the settings name no regions. `detected` is `None` if there are too many boxes.
pub fn mask(
    settings: &Settings,
    detected: Option<&[Bounds]>,
    size: Size,
    visible: Bounds,
) -> Result<Option<Mask>, Error> {
    let listed = settings.regions.in_frame(visible)?;
    Ok(match detected {
        None => Some(Mask::full()),
        // Without regions the whole frame is filtered, so forgetting them reveals nothing.
        Some(_) if listed.is_empty() && settings.roi_types().is_none() => None,
        Some(detected) => Some(settings.style.mask(&listed, detected, size)),
    })
}
