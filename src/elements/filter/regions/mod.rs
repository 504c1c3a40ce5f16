//! Makes each frame's mask from the boxes in `regions`, those of a detector, and a mask meta.

mod analytics;
mod boxes;
mod upstream;

pub use boxes::{DetectedBoxes, FACE};
use frame::Size;
pub use upstream::{FrameMask, Upstream};

use super::properties::Settings;
use crate::effects::{Subjects, size_within};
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

/// What `mask` is to hide in a frame of this `size`. `detected` are the subjects of a detector's boxes.
pub fn subjects(
    settings: &Settings,
    mask: &Mask,
    detected: Subjects,
    size: Size,
    visible: Bounds,
) -> Result<Subjects, Error> {
    let mut all = detected;
    for bounds in settings.listed_regions(visible)? {
        all = all.max(Subjects::text(size_within(bounds, size)));
    }
    if mask.image.is_some() || *mask == Mask::full() {
        all = all.max(Subjects::unknown(size));
    }
    Ok(all)
}
