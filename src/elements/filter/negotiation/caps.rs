//! Chooses caps: only the format and what depends on it may change, and only if it must.

use std::sync::LazyLock;

use gst::CapsIntersectMode::First;
use gst::prelude::*;
use gst_video::{VideoColorimetry, VideoInfo};

use crate::elements::{formats, gl};

/// The fields that a conversion may change.
const CONVERTIBLE: [&str; 3] = ["format", "colorimetry", "chroma-site"];

static SYSTEM: LazyLock<gst::Caps> = LazyLock::new(formats::system_caps);

pub fn template() -> gst::Caps {
    let mut caps = SYSTEM.clone();
    caps.merge(gl::caps());
    caps
}

pub fn has_gl_memory(caps: &gst::CapsRef) -> bool {
    caps.iter_with_features()
        .any(|(_, features)| features.contains("memory:GLMemory"))
}

/// Takes GL memory out of the answer to upstream if both neighbours can use system memory. Some
/// decoders, and `gldownload`, would choose GL memory wherever it is offered.
pub fn prefer_system_memory(query: &mut gst::query::Caps, src: &gst::Pad) {
    let has_system = |caps: &gst::CapsRef| caps.can_intersect(&SYSTEM);
    // The filter says what upstream can make. Asking upstream itself would deadlock `playsink`.
    if let Some(offered) = query.result_owned().filter(|caps| has_gl_memory(caps))
        && query
            .filter()
            .is_some_and(|filter| !filter.is_any() && has_system(filter))
        && has_system(&src.peer_query_caps(Some(&SYSTEM)))
    {
        query.set_result(&offered.intersect_with_mode(&SYSTEM, First));
    }
}

/// What one pad can carry while the other carries `caps`: the same, or else any conversion within
/// system memory.
pub fn transform(caps: &gst::Caps, template: &gst::Caps) -> gst::Caps {
    let mut converted = caps.clone();
    for structure in converted.make_mut().iter_mut() {
        structure.remove_fields(CONVERTIBLE);
    }
    let mut result = caps.intersect_with_mode(template, First);
    result.merge(converted.intersect_with_mode(&SYSTEM, First));
    result
}

/// The choice among `candidates` that changes `fixed` the least.
pub fn fixate(fixed: &gst::Caps, candidates: &gst::Caps) -> Option<gst::Caps> {
    let (from, stated) = (formats::video_info(fixed).ok()?, fixed.structure(0)?);
    let offered =
        formats::all().filter(|format| narrow(candidates, "format", format.to_str()).is_some());
    let format = formats::closest(from.format(), offered)?;
    let mut result = narrow(candidates, "format", format.to_str())?;

    let default = VideoInfo::builder(format, from.width(), from.height())
        .build()
        .ok()?;
    let same_model = formats::same_model(&from.format_info(), &default.format_info());
    let colorimetry = match stated.get::<&str>("colorimetry") {
        Ok(text) if same_model => Some(text.to_owned()),
        Ok(_) if from.is_gray() => Some(default.colorimetry().to_string()),
        Ok(_) => Some(converted_colorimetry(&from, &default)),
        Err(_) => (result.structure(0)?.has_field("colorimetry"))
            .then(|| default.colorimetry().to_string()),
    };
    let site = stated
        .get::<String>("chroma-site")
        .ok()
        .filter(|_| same_model);
    // All candidates are searched: encoders echo the input's colorimetry in their first, even
    // beside a format that it does not fit.
    for (field, preferred) in [("colorimetry", colorimetry), ("chroma-site", site)] {
        if let Some(narrowed) = preferred.and_then(|preferred| narrow(&result, field, &preferred)) {
            result = narrowed;
        }
    }
    result.fixate();
    Some(result)
}

/// The part of `caps` in which `field` is `value`, unless there is none.
fn narrow(caps: &gst::Caps, field: &str, value: &str) -> Option<gst::Caps> {
    let preferred = gst::Caps::builder("video/x-raw")
        .field(field, value)
        .build();
    Some(caps.intersect_with_mode(&preferred, First)).filter(|part| !part.is_empty())
}

/// A conversion between RGB and YUV changes how colours are coded, but not which they are.
fn converted_colorimetry(from: &VideoInfo, to: &VideoInfo) -> String {
    let (from, to) = (from.colorimetry(), to.colorimetry());
    VideoColorimetry::new(to.range(), to.matrix(), from.transfer(), from.primaries()).to_string()
}
