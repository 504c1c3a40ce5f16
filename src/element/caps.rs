//! Negotiation: only the format and what depends on it may change, and only if it must.

use gst::CapsIntersectMode::First;
use gst_video::{VideoCapsBuilder, VideoColorimetry, VideoFormat, VideoInfo};

use super::formats;

/// The fields that a conversion may change.
const CONVERTIBLE: [&str; 3] = ["format", "colorimetry", "chroma-site"];

pub fn template() -> gst::Caps {
    VideoCapsBuilder::new().format_list(formats::all()).build()
}

/// What one pad can carry while the other carries `caps`: the same, or else any conversion.
pub fn transform(caps: &gst::Caps, template: &gst::Caps) -> gst::Caps {
    let mut converted = caps.clone();
    for structure in converted.make_mut().iter_mut() {
        structure.remove_fields(CONVERTIBLE);
    }
    let mut result = caps.intersect_with_mode(template, First);
    result.merge(converted.intersect_with_mode(template, First));
    result
}

/// The choice among `candidates` that changes `fixed` the least.
pub fn fixate(fixed: &gst::Caps, candidates: &gst::Caps) -> Option<gst::Caps> {
    let from = formats::video_info(fixed).ok()?;
    let of_format = |format: VideoFormat| {
        gst::Caps::builder("video/x-raw")
            .field("format", format.to_str())
            .build()
    };
    let mut result = candidates.intersect_with_mode(fixed, First);
    if result.is_empty() {
        let offered = formats::all().filter(|&format| candidates.can_intersect(&of_format(format)));
        let format = formats::closest(from.format(), offered)?;
        result = candidates.intersect_with_mode(&of_format(format), First);
    }
    result.truncate();
    let (stated, chosen) = (fixed.structure(0)?, result.make_mut().structure_mut(0)?);

    let format = VideoFormat::from_string(chosen.get("format").ok()?);
    let usual = (VideoInfo::builder(format, from.width(), from.height()).build()).ok()?;
    let same_model = formats::same_model(&from.format_info(), &usual.format_info());
    match stated.get::<&str>("colorimetry") {
        Ok(text) if same_model => prefer(chosen, "colorimetry", text),
        Ok(_) if !from.is_gray() => prefer(chosen, "colorimetry", &recoded(&from, &usual)),
        _ if chosen.has_field("colorimetry") => {
            prefer(chosen, "colorimetry", &usual.colorimetry().to_string());
        }
        _ => {}
    }
    if let Ok(site) = stated.get::<&str>("chroma-site")
        && same_model
    {
        prefer(chosen, "chroma-site", site);
    }
    result.fixate();
    Some(result)
}

/// A conversion between RGB and YUV changes how colours are coded, but not which they are.
fn recoded(from: &VideoInfo, to: &VideoInfo) -> String {
    let (from, to) = (from.colorimetry(), to.colorimetry());
    VideoColorimetry::new(to.range(), to.matrix(), from.transfer(), from.primaries()).to_string()
}

fn prefer(structure: &mut gst::StructureRef, field: &str, value: &str) {
    if structure.has_field(field) {
        structure.fixate_field_str(field, value);
    } else {
        structure.set(field, value);
    }
}
