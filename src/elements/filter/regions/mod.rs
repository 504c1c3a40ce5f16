//! Makes each frame's mask from the boxes in `regions`, those of a detector, and a mask meta.

mod analytics;
mod boxes;

pub use boxes::DetectedBoxes;

use super::properties::Settings;
use crate::elements::error::Error;
use crate::elements::mask_meta::MaskMeta;
use crate::frame::Size;
use crate::plan::{Bounds, Mask};

/// `None` if nothing limits the effect. `detected` is `None` if there are too many boxes.
pub fn mask(
    settings: &Settings,
    detected: Option<&[Bounds]>,
    meta: Option<MaskMeta>,
    size: Size,
    visible: Bounds,
) -> Result<Option<Mask>, Error> {
    let listed = settings.regions.in_frame(visible)?;
    let has_regions = !listed.is_empty() || settings.roi_types().is_some();
    let (detected, image) = match (detected, meta) {
        // What is to be hidden is unknown, so everything is.
        (None, _) | (_, Some(MaskMeta(None))) => return Ok(Some(Mask::full())),
        // Without regions the whole frame is filtered, so forgetting them reveals nothing.
        (_, None) if !has_regions => return Ok(None),
        (Some(detected), meta) => (detected, meta.and_then(|meta| meta.0)),
    };
    Ok(Some(Mask {
        image,
        ..settings.style.mask(&listed, detected, size)
    }))
}
