//! The one table of properties. Their defaults are those of [`Settings`](super::Settings).

use super::Scope::{AnyMode, Modes, ReadOnly, Startup, Transfer};
use super::{Kind, MAX_FRAMES_IN_FLIGHT, Property, Scope};
use crate::effects::Mode::{
    self, Bilateral, Canny, Cross, Disc, Dual, Fill, Gaussian, Gaussian3, Gaussian5, Gaussian7,
    Mean2, Mean3, Median, Motion, Outline, Pixelate, Sharpen, Sobel, Zoom,
};
use crate::effects::ranges;

#[rustfmt::skip]
const SPREAD: Scope = Modes(&[
    Gaussian, Mode::Box, Mean2, Cross, Mean3, Gaussian3, Gaussian5, Gaussian7, Dual, Sharpen,
    Motion, Zoom, Disc, Median, Bilateral,
]);

/// Rows are `property(name, nick, kind, scope, blurb)`.
#[rustfmt::skip]
pub static PROPERTIES: &[Property] = &[
    property("mode", "Mode", Kind::Mode(|s| &mut s.effect.mode),
        AnyMode,
        "The effect to apply"),
    property("sigma", "Sigma", Kind::Double(ranges::SIGMA, |s| &mut s.effect.sigma),
        Modes(&[Gaussian, Sharpen, Bilateral]),
        "Standard deviation of the Gaussian, in pixels; unless it is given, gaussian raises it to hide what boxes or a mask select"),
    property("radius", "Radius", Kind::Double(ranges::RADIUS, |s| &mut s.effect.radius),
        Modes(&[Mode::Box, Motion, Zoom, Disc, Median]),
        "Pixels that the filter reaches on each side of its centre; unless it is given, box raises it to hide what boxes or a mask select"),
    property("spacing", "Spacing", Kind::Double(ranges::SPACING, |s| &mut s.effect.spacing),
        Modes(&[Mean2, Cross, Mean3, Gaussian3, Gaussian5, Gaussian7, Dual]),
        "Pixels between the taps of a fixed kernel"),
    property("iterations", "Iterations", Kind::UInt(ranges::ITERATIONS, |s| &mut s.effect.iterations),
        Modes(&[Mode::Box, Mean2, Cross, Mean3, Gaussian3, Gaussian5, Gaussian7, Dual]),
        "How often the blur is repeated; for dual, how often the image is halved"),
    property("downsample", "Downsample", Kind::UInt(ranges::DOWNSAMPLE, |s| &mut s.effect.downsample),
        Modes(&[Mean2, Cross, Mean3, Gaussian3, Gaussian5, Gaussian7]),
        "How often the image is halved before the blur, and doubled after it"),
    property("spread-x", "Horizontal spread", Kind::Double(ranges::FRACTION, |s| &mut s.effect.spread[0]),
        SPREAD,
        "Multiplies sigma, radius and spacing horizontally"),
    property("spread-y", "Vertical spread", Kind::Double(ranges::FRACTION, |s| &mut s.effect.spread[1]),
        SPREAD,
        "Multiplies sigma, radius and spacing vertically"),
    property("angle", "Angle", Kind::Double(ranges::ANGLE, |s| &mut s.effect.angle),
        Modes(&[Motion]),
        "Degrees by which the line is turned anticlockwise from the horizontal"),
    property("center-x", "Horizontal centre", Kind::Double(ranges::FRACTION, |s| &mut s.effect.center[0]),
        Modes(&[Zoom]),
        "Where the lines meet, as a fraction of the width"),
    property("center-y", "Vertical centre", Kind::Double(ranges::FRACTION, |s| &mut s.effect.center[1]),
        Modes(&[Zoom]),
        "Where the lines meet, as a fraction of the height"),
    property("range-sigma", "Range sigma", Kind::Double(ranges::FRACTION, |s| &mut s.effect.range_sigma),
        Modes(&[Bilateral]),
        "Differences under about this fraction of the range are smoothed"),
    property("amount", "Amount", Kind::Double(ranges::AMOUNT, |s| &mut s.effect.amount),
        Modes(&[Sharpen]),
        "How much of the detail is added again"),
    property("block-size", "Block size", Kind::UInt(ranges::BLOCK_SIZE, |s| &mut s.effect.block_size),
        Modes(&[Pixelate]),
        "Side of each block, in pixels; unless it is given, it rises to hide what boxes or a mask select"),
    property("gain", "Gain", Kind::Double(ranges::GAIN, |s| &mut s.effect.gain),
        Modes(&[Sobel]),
        "Multiplies the strength of edges"),
    property("threshold", "Threshold", Kind::Double(ranges::THRESHOLD, |s| &mut s.effect.threshold),
        Modes(&[Outline, Canny]),
        "The weakest gradient that is drawn; a step from black to white is 4"),
    property("low-threshold", "Low threshold", Kind::Double(ranges::THRESHOLD, |s| &mut s.effect.low_threshold),
        Modes(&[Canny]),
        "The weakest gradient that continues an edge"),
    property("pre-blur", "Pre-blur", Kind::Double(ranges::PRE_BLUR, |s| &mut s.effect.pre_blur),
        Modes(&[Sobel, Outline, Canny]),
        "Sigma of a Gaussian that removes noise before edges are detected"),
    property("edge-color", "Edge colour", Kind::Color(|s| &mut s.effect.edge_color),
        Modes(&[Sobel, Outline, Canny]),
        "Colour and opacity of edges, as 0xAARRGGBB"),
    property("background-color", "Background colour", Kind::Color(|s| &mut s.effect.background_color),
        Modes(&[Sobel, Canny]),
        "Colour and opacity laid over the image behind the edges, as 0xAARRGGBB"),
    property("fill-color", "Fill colour", Kind::Color(|s| &mut s.effect.fill_color),
        Modes(&[Fill]),
        "Colour and opacity laid over the image, as 0xAARRGGBB"),
    property("regions", "Regions", Kind::Regions(|s| &mut s.regions),
        AnyMode,
        "Boxes to filter, each an array of x, y, width and height; with no boxes, no roi-type and no mask, the whole frame"),
    property("reference-height", "Reference height", Kind::UInt(0..=16384, |s| &mut s.reference_height),
        AnyMode,
        "The frame height for which regions and feather are given, so that they scale with the frame; 0 never scales them"),
    property("roi-type", "ROI type", Kind::String(|s| &mut s.roi_type),
        AnyMode,
        "Also filter the regions of interest and the detected objects of these comma-separated types; * takes all"),
    property("roi-margin", "ROI margin", Kind::Double(0.0..=4.0, |s| &mut s.style.margin),
        AnyMode,
        "Fraction of its size by which a region of interest grows on each side"),
    property("roi-hold", "ROI hold", Kind::UInt(0..=u32::MAX, |s| &mut s.roi_hold_ms),
        AnyMode,
        "Milliseconds of stream time for which a region of interest stays after its frame"),
    property("region-shape", "Region shape", Kind::Shape(|s| &mut s.style.shape),
        AnyMode,
        "What is filtered of each box"),
    property("feather", "Feather", Kind::Double(ranges::FEATHER, |s| &mut s.style.feather),
        AnyMode,
        "Pixels over which the effect fades out, outside each shape"),
    property("invert-regions", "Invert regions", Kind::Boolean(|s| &mut s.style.invert),
        AnyMode,
        "Filter everything but the regions, or the white part of a mask"),
    property("isolate", "Isolate", Kind::Boolean(|s| &mut s.effect.isolate),
        Modes(Mode::LINEAR),
        "Blur only with the pixels that are filtered, so that what stays sharp leaves no halo"),
    property("graded", "Graded", Kind::Boolean(|s| &mut s.effect.graded),
        Modes(&[Gaussian]),
        "Make the blur weaker in a feather or a grey mask, instead of fading it out"),
    property("backend", "Back end", Kind::Backend(|s| &mut s.backend),
        Startup,
        "What filters the frames; auto takes a hardware GPU, and the CPU if there is none or it fails"),
    property("adapter", "Adapter", Kind::String(|s| &mut s.adapter),
        Startup,
        "Part of the name of the GPU to use, in any letter case; it makes backend=auto mean gpu"),
    property("n-threads", "Threads", Kind::UInt(0..=256, |s| &mut s.threads),
        Startup,
        "The most threads that filter on the CPU; 0 takes one for each core, up to 16"),
    property("zero-copy", "Zero copy", Kind::Boolean(|s| &mut s.zero_copy),
        Transfer,
        "Let the GPU read and write frames where they are, if it can"),
    property("disable-passthrough", "Disable passthrough", Kind::Boolean(|s| &mut s.disable_passthrough),
        Transfer,
        "Send a frame through the GPU or CPU even if nothing would change it"),
    property("frames-in-flight", "Frames in flight", Kind::UInt(0..=MAX_FRAMES_IN_FLIGHT, |s| &mut s.frames_in_flight),
        Transfer,
        "How many frames may be worked on at once; 0 takes one for a live source, and otherwise three, or up to eight in GL memory"),
    property("stats", "Statistics", Kind::Stats,
        ReadOnly,
        "The back end and adapter in use, the frames filtered, and how many needed no copy in and out"),
];

const fn property(
    name: &'static str,
    nick: &'static str,
    kind: Kind,
    scope: Scope,
    blurb: &'static str,
) -> Property {
    Property {
        name,
        nick,
        blurb,
        scope,
        kind,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::effects::Settings;

    #[test]
    fn the_effect_checks_the_range_of_each_of_its_numbers() {
        let defaults = super::super::Settings::default();
        for property in PROPERTIES {
            let mut settings = defaults.clone();
            match &property.kind {
                Kind::Double(range, field) => *field(&mut settings) = range.end() + 1.0,
                Kind::UInt(range, field) => *field(&mut settings) = range.end().wrapping_add(1),
                _ => continue,
            }
            if settings.effect != defaults.effect {
                let refusal = settings.effect.check().expect_err(property.name);
                assert!(refusal.starts_with(property.name), "{refusal}");
            }
        }
    }

    #[test]
    fn each_strength_is_a_property_that_its_mode_uses() {
        let modes = glib::EnumClass::new::<Mode>();
        for value in modes.values() {
            let mode = value.to_value(&modes).get().unwrap();
            let settings = Settings {
                mode,
                ..Settings::default()
            };
            let Some((strength, _)) = settings.strength() else {
                assert!(matches!(mode, Mode::None | Fill), "{mode:?}");
                continue;
            };
            let property = PROPERTIES
                .iter()
                .find(|each| each.name == strength.property);
            assert!(!property.unwrap().scope.excludes(mode), "{mode:?}");
        }
    }
}
