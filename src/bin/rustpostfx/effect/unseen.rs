//! Paints over what a file stores and does not show, since no search or box has looked at it.

use anyhow::Result;
use frame::{DisplayTransform, Edges};
use gst::prelude::*;
use gst_video::{VideoInfo, VideoRegionOfInterestMeta};

use super::stack::Stack;
use crate::pipeline;

const ROI_TYPE: &str = "unseen";

/// Returns an element that blackens what `transform` crops from frames like `info`, and all of a
/// frame that is not shown.
pub fn cover_unseen(
    info: &VideoInfo,
    transform: DisplayTransform,
    is_shown: impl Fn(&gst::BufferRef) -> bool + Send + Sync + 'static,
) -> Result<gst::Element> {
    let element = Stack::on_cpu("fill").element(0)?;
    element.set_properties(&[
        ("frames-in-flight", &1u32),
        ("roi-type", &ROI_TYPE),
        ("roi-hold", &0u32),
        ("roi-margin", &0.0),
    ]);
    let whole = [Edges::of_frame([info.width(), info.height()])];
    let borders = borders(info, transform);
    let pad = pipeline::pad(&element, "sink")?;
    pad.add_probe(gst::PadProbeType::BUFFER, move |_, probe| {
        if let Some(buffer) = probe.buffer_mut().map(gst::Buffer::make_mut) {
            let unseen = if is_shown(buffer) {
                &borders[..]
            } else {
                &whole[..]
            };
            for edges in unseen {
                VideoRegionOfInterestMeta::add(buffer, ROI_TYPE, edges.to_rect());
            }
        }
        gst::PadProbeReturn::Ok
    });
    Ok(element)
}

/// The four sides that are cropped, less any pixels that share their chroma with a shown one.
#[rustfmt::skip]
fn borders(info: &VideoInfo, transform: DisplayTransform) -> [Edges; 4] {
    let format = info.format_info();
    let [across, rows] =
        [format.w_sub(), format.h_sub()].map(|shifts| 1 << shifts.get(1).unwrap_or(&0));
    // Chroma rows alternate between the fields.
    let down = if info.is_interlaced() && rows > 1 {
        2 * rows
    } else {
        rows
    };
    let [[left, top], [right, bottom]] = transform.crop;
    let frame = Edges::of_frame([info.width(), info.height()]);
    let shown = Edges {
        left: (left / across * across).into(),
        top: (top / down * down).into(),
        right: (info.width() - right).next_multiple_of(across).into(),
        bottom: (info.height() - bottom).next_multiple_of(down).into(),
    };
    [
        Edges { right: shown.left, ..frame },
        Edges { bottom: shown.top, ..frame },
        Edges { left: shown.right, ..frame },
        Edges { top: shown.bottom, ..frame },
    ]
}
