//! `GstPreset`: the built-in presets, and those in a user's file.

use std::fs;

use gst::prelude::*;

use crate::both::hiding::strength;
use crate::support::{
    Fixture, Frame, assert_matches, in_subprocess, launch, new_element, own_properties,
};

const PAGE: &str = include_str!("../../../docs/effects.md");

fn presets(element: &gst::Element) -> &gst::Preset {
    element.dynamic_cast_ref().unwrap()
}

fn values(element: &gst::Element) -> Vec<String> {
    // An unset string cannot be serialized, and means the same as an empty one.
    let text = |name| {
        element
            .property_value(name)
            .serialize()
            .unwrap_or_default()
            .replace('"', "")
    };
    let value = |name| format!("{name}={}", text(name));
    Vec::from_iter(
        own_properties()
            .filter(|spec| spec.name() != "stats")
            .map(|spec| value(spec.name())),
    )
}

/// Runs `body` in a process whose user has this file of presets.
fn with_user_file(text: &str, body: impl FnOnce()) {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("gstreamer-1.0/presets");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("GstRustPostFx.prs"), text).unwrap();
    in_subprocess(vec![("XDG_DATA_HOME", home.path().into())], body);
}

#[test]
fn each_built_in_preset_sets_what_the_manual_says_and_warns_of_nothing() {
    with_user_file("", || {
        let frame = Frame::pattern("NV12", (48, 36), 1);
        let names = presets(&new_element()).preset_names();
        assert_eq!(names.len(), 5);
        for name in names {
            let row = PAGE
                .lines()
                .find(|line| line.starts_with(&format!("| `{name}` |")))
                .unwrap();
            let by_hand = Fixture::new(
                &row.split('`').nth(3).unwrap().replace('"', ""),
                &frame.caps,
            );
            let mut fixture = Fixture::new("", &frame.caps);
            presets(&fixture.element).load_preset(&name).unwrap();
            assert_eq!(values(&fixture.element), values(&by_hand.element));
            assert!(row.contains(&*presets(&fixture.element).meta(&name, "comment").unwrap()));
            assert_ne!(fixture.filter(&frame).components, frame.components);
            assert_eq!(fixture.warnings(), [""; 0]);
        }
    });
}

#[test]
fn a_preset_undoes_the_last_one_and_keeps_what_was_set_by_hand() {
    let frame = Frame::pattern("NV12", (200, 108), 1);
    let mut fixture = Fixture::new("spread-x=0.5", &frame.caps);
    presets(&fixture.element).load_preset("Tilt Shift").unwrap();
    let band =
        "spread-x=0.5 sigma=8 graded=true invert-regions=true regions=<<0,50,200,16>> feather=40";
    assert_matches(band, &frame, &fixture.filter(&frame));
    presets(&fixture.element).load_preset("anonymize").unwrap();
    assert_matches(
        "mode=pixelate block-size=64",
        &frame,
        &fixture.filter(&frame),
    );
    assert_eq!(fixture.element.property::<f64>("spread-x"), 0.5);

    let before = values(&fixture.element);
    assert!(
        presets(&fixture.element)
            .load_preset("no such preset")
            .is_err()
    );
    assert_eq!(values(&fixture.element), before);
}

#[test]
fn a_value_that_a_preset_replaced_comes_back_with_the_next() {
    let fixture = Fixture::new(
        "invert-regions=true sigma=5",
        &Frame::pattern("NV12", (8, 8), 1).caps,
    );
    let element = &fixture.element;
    for (name, sigma) in [
        ("background-blur", 16.0),
        ("smooth-skin", 3.0),
        ("anonymize", 5.0),
    ] {
        presets(element).load_preset(name).unwrap();
        assert_eq!(element.property::<f64>("sigma"), sigma);
        assert!(element.property::<bool>("invert-regions"));
    }
}

#[test]
fn a_comment_does_not_empty_a_built_in_preset() {
    with_user_file("", || {
        let element = new_element();
        presets(&element)
            .set_meta("anonymize", "comment", Some("mine"))
            .unwrap();
        presets(&element).load_preset("anonymize").unwrap();
        assert_eq!(element.property::<u32>("block-size"), 64);
    });
}

#[test]
fn a_pipeline_description_can_name_a_preset() {
    let bin =
        launch("videotestsrc ! rustpostfx name=fx @preset=anonymize roi-type=face ! fakesink");
    let element = bin.by_name("fx").unwrap();
    assert_eq!(element.property::<u32>("block-size"), 64);
    assert_eq!(element.property::<String>("roi-type"), "face");
}

#[test]
fn a_saved_preset_restores_the_effect_and_no_setting_of_the_machine() {
    with_user_file("", || {
        let frame = Frame::pattern("NV12", (48, 36), 1);
        let effect = "mode=motion radius=7.125 angle=-30.5 regions=<<-4,2,30,9>,<5,20,9,9>> region-shape=ellipse \
                      edge-color=0xff102030 roi-type=visage,café;*";
        for settings in [effect, "sigma=5"] {
            let saved = Fixture::new(&format!("{settings} zero-copy=false"), &frame.caps);
            presets(&saved.element).save_preset("Mon réglage").unwrap();
            saved.set("zero-copy=true");
            let mut fixture = Fixture::new("regions=<<1,1,1,1>> feather=0", &frame.caps);
            presets(&fixture.element)
                .load_preset("Mon réglage")
                .unwrap();
            assert_eq!(values(&fixture.element), values(&saved.element));
            assert_matches(settings, &frame, &fixture.filter(&frame));
            assert_eq!(
                fixture.warnings(),
                ["A preset has replaced the value of regions."]
            );
        }
        assert_eq!(presets(&new_element()).preset_names().len(), 6);
    });
}

#[test]
fn a_preset_leaves_to_the_element_the_strengths_that_nobody_gave() {
    with_user_file(include_str!("samples/GstRustPostFx.prs"), || {
        let frame = Frame::pattern("NV12", (200, 108), 1);
        let strength_of = |preset: &str, settings: &str| {
            let mut fixture = Fixture::new("", &frame.caps);
            presets(&fixture.element).load_preset(preset).unwrap();
            fixture.set(settings);
            fixture.filter(&frame);
            strength(&fixture.element)
        };
        for (given, expected) in [("sigma=3", 3.0), ("radius=3", 50.0)] {
            let saved = Fixture::new(&format!("regions=<<0,0,150,100>> {given}"), &frame.caps);
            presets(&saved.element).save_preset("mine").unwrap();
            assert_eq!(strength_of("mine", ""), expected);
        }
        assert_eq!(strength_of("plate", "mode=gaussian"), 3.0);
        assert_eq!(strength_of("automatic", ""), 50.0);
    });
}

#[test]
fn anonymize_has_blocks_of_64_unless_a_box_needs_larger_ones() {
    let frame = Frame::pattern("NV12", (200, 108), 1);
    for (settings, expected) in [
        ("", 64.0),
        ("regions=<<0,0,20,20>>", 64.0),
        ("regions=<<0,0,150,100>>", 100.0),
    ] {
        let mut fixture = Fixture::new(settings, &frame.caps);
        presets(&fixture.element).load_preset("anonymize").unwrap();
        fixture.filter(&frame);
        assert_eq!(strength(&fixture.element), expected);
    }
}

/// Every later version must read this file.
#[test]
fn a_stored_file_loads_and_overrides_a_built_in_preset() {
    with_user_file(include_str!("samples/GstRustPostFx.prs"), || {
        let frame = Frame::pattern("NV12", (48, 36), 1);
        for (name, settings) in [
            (
                "plate",
                "mode=disc radius=4.5 regions=<<4,2,30,9>> feather=3",
            ),
            ("anonymize", "mode=fill"),
        ] {
            let mut fixture = Fixture::new("", &frame.caps);
            presets(&fixture.element).load_preset(name).unwrap();
            assert_matches(settings, &frame, &fixture.filter(&frame));
        }
    });
}
