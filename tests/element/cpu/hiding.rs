//! How the chosen strength changes over time, and warnings about a weak one.

use crate::both::hiding::{frame, push, strength};
use crate::support::Fixture;

#[test]
fn the_strength_does_not_fall_while_a_detectors_box_is_held() {
    let mut fixture = Fixture::new("mode=pixelate roi-type=plate", &frame().caps);
    for (milliseconds, height, expected) in [
        (0, 30, 30),
        (40, 50, 50),
        (80, 20, 50),
        (280, 20, 50),
        (500, 20, 20),
    ] {
        push(&mut fixture, milliseconds, &[("plate", (0, 0, 90, height))]);
        assert_eq!(strength(&fixture.element), f64::from(expected));
    }
}

#[test]
fn settings_that_do_not_hide_a_face_give_one_warning() {
    for (settings, expected) in [
        (
            "sigma=15",
            Some("sigma=15 may leave faces recognizable. It needs 16"),
        ),
        ("sigma=20", None),
        ("sigma=1 invert-regions=true", None),
        ("spread-y=0.5", Some("A spread")),
        ("mode=median radius=1", Some("mode=median may")),
        ("mode=fill", None),
        ("mode=fill fill-color=0x80000000", Some("not opaque")),
    ] {
        let mut fixture = Fixture::new(&format!("roi-type=face {settings}"), &frame().caps);
        for width in [96, 100, 110] {
            push(&mut fixture, 0, &[("face", (0, 0, width, 100))]);
        }
        let warnings = fixture.warnings();
        assert_eq!(
            warnings.len(),
            usize::from(expected.is_some()),
            "{settings}"
        );
        assert!(
            expected.is_none_or(|text| warnings[0].contains(text)),
            "{warnings:?}"
        );
    }
}
