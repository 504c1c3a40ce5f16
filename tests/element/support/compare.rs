//! Compares results with the reference, to the accuracy that the manual promises.

use super::{Frame, Grid, filter};
use crate::reference;

/// Filters `frame` on each transfer path, and compares the result with the reference.
pub fn check(settings: &str, frame: &Frame) -> Frame {
    let result = filter(settings, &frame.caps, frame.to_buffer());
    assert_matches(settings, frame, &result);
    result
}

pub fn assert_matches(settings: &str, source: &Frame, result: &Frame) {
    assert_matches_with_mask(settings, source, None, result);
}

pub fn assert_matches_with_mask(
    settings: &str,
    source: &Frame,
    image: Option<&Grid>,
    result: &Frame,
) {
    if let Some(message) = mismatch(settings, source, image, result) {
        panic!("{message}");
    }
}

/// Describes the first sample of `result` that is out of tolerance, if there is one.
pub fn mismatch(
    settings: &str,
    source: &Frame,
    image: Option<&Grid>,
    result: &Frame,
) -> Option<String> {
    let sizes =
        |frame: &Frame| Vec::from_iter(frame.components.iter().map(|c| (c.width, c.height)));
    if sizes(source) != sizes(result) {
        return Some(format!("{} became {}", source.caps, result.caps));
    }
    let settings = &reference::with_hiding_strength(settings, source, image.is_some());
    let parsed = reference::Settings::parse(settings);
    let mask = reference::mask(&parsed, source, image);
    let (exact, support) = reference::apply_within(settings, source, &mask);
    // An outline may fall either way where the gradient is this close to the threshold.
    let bounds = match parsed.mode() {
        "outline" => [-0.002, 0.002].map(|slack| {
            let threshold = parsed.number("threshold") + slack;
            reference::apply(&format!("{settings} threshold={threshold}"), source)
        }),
        "canny" => [-0.0002, 0.0002]
            .map(|slack| reference::apply(&format!("{settings} slack={slack}"), source)),
        _ => [exact.clone(), exact],
    };
    let max = source.max_code();
    // The tolerance is one code value at 8 bits, and two at 10.
    let mut allowed = ((max + 1.0) / 512.0).max(1.0);
    allowed *= match parsed.mode() {
        "sharpen" => parsed.number("amount").max(1.0),
        "bilateral" => 2.0,
        _ => 1.0,
    };

    let is_graded = parsed.is_graded();
    let mix = |effect: &Frame, c: usize, i: usize| {
        let (before, m) = (source.components[c].values[i], mask.components[c].values[i]);
        match m {
            0.0 => before,
            _ if is_graded => effect.components[c].values[i],
            _ => (before + m * (effect.components[c].values[i] - before)).clamp(0.0, max),
        }
    };
    let has_color = |i: usize| match bounds[0].components.get(3) {
        Some(alpha) => mix(&bounds[0], 3, i) >= max / 8.0 && alpha.values[i] >= max / 255.0,
        None => true,
    };
    for (c, result) in result.components.iter().enumerate() {
        for (i, &value) in result.values.iter().enumerate() {
            let a = mix(&bounds[0], c, i);
            let b = mix(&bounds[1], c, i);
            let range = a.min(b).round() - allowed..=a.max(b).round() + allowed;
            let is_right = match mask.components[c].values[i] {
                0.0 => value == a,
                // With `isolate`, accuracy is promised only where enough of the mask is in reach.
                _ if support.components[c].values[i] < 0.125 => true,
                _ => range.contains(&value) || (c < 3 && !has_color(i)),
            };
            if !is_right {
                return Some(format!(
                    "{settings} on {}: component {c} at ({}, {}) is {value}, not {a:.2}",
                    source.caps,
                    i % result.width,
                    i / result.width,
                ));
            }
        }
    }
    None
}
