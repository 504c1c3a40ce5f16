//! Makes each frame's mask from the boxes in `regions`, those of a detector, and a mask meta.

mod analytics;
mod boxes;
mod upstream;

pub use boxes::{DetectedBoxes, FACE};
use frame::Size;
pub use upstream::{FrameMask, Upstream};

use super::properties::Settings;
use crate::elements::error::Error;
use crate::plan::{Bounds, Mask};

/// `None` if nothing limits the effect. `detected` is `None` if those boxes are unknown.
pub fn mask(
    settings: &Settings,
    detected: Option<&[Bounds]>,
    from_upstream: FrameMask,
    size: Size,
    visible: Bounds,
) -> Result<Option<Mask>, Error> {
    let listed = settings.listed_regions(visible)?;
    let has_regions = !listed.is_empty() || settings.roi_types().is_some();
    let (detected, image) = match (detected, from_upstream) {
        // What is to be hidden is unknown, so everything is.
        (None, _) | (_, FrameMask::Missing) => return Ok(Some(Mask::full())),
        // With no regions and no mask the whole frame is filtered, so forgetting them reveals nothing.
        (_, FrameMask::Unused) if !has_regions => return Ok(None),
        (Some(detected), FrameMask::Unused) => (detected, None),
        (Some(detected), FrameMask::Image(image)) => (detected, Some(image)),
    };
    let mut style = settings.style;
    style.feather *= settings.region_scale(visible);
    Ok(Some(Mask {
        image,
        ..style.mask(&listed, detected, size)
    }))
}
