//! Holds results to the accuracy that the manual promises.

use super::{Picture, filter};
use crate::reference;

/// Filters `picture` on both transfer paths, and compares the result with the reference.
pub fn check(settings: &str, picture: &Picture) -> Picture {
    let result = filter(settings, &picture.caps, picture.to_buffer());
    assert_matches(settings, picture, &result);
    result
}

pub fn assert_matches(settings: &str, source: &Picture, result: &Picture) {
    let exact = reference::apply(settings, source);
    let max = source.max_code();
    // One code at 8 bits and two at 10.
    let allowed = ((max + 1.0) / 512.0).max(1.0);
    let alpha = exact.components.get(3);
    for (c, (exact, result)) in exact.components.iter().zip(&result.components).enumerate() {
        for (i, (&exact_value, &value)) in exact.values.iter().zip(&result.values).enumerate() {
            let invisible = c < 3 && alpha.is_some_and(|alpha| alpha.values[i] < max / 8.0);
            let expected = exact_value.clamp(0.0, max).round();
            assert!(
                invisible || (value - expected).abs() <= allowed,
                "{settings} on {}: component {c} at ({}, {}) is {value}, not {exact_value:.2}",
                source.caps,
                i % exact.width,
                i / exact.width,
            );
        }
    }
}
