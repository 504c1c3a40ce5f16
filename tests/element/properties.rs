//! Properties, set before and while playing.

use gst::prelude::*;

use crate::support::{EFFECTS, Picture, Rig, Stats, assert_matches, run};

#[test]
fn a_change_takes_effect_on_the_next_frame() {
    let picture = Picture::scene("NV12", (70, 50), 1);
    let mut rig = Rig::new("", &picture.caps);
    let changes = [
        "mode=none",
        "mode=gaussian",
        "sigma=40",
        "sigma=0",
        "sigma=1",
        "mode=box",
        "radius=30",
        "mode=sobel",
        "gain=0.1",
        "edge-color=0xff00ff00",
        "background-color=0x00000000",
    ];
    let mut settings = String::new();
    for change in changes.iter().chain(EFFECTS) {
        rig.set(change);
        settings = format!("{settings} {change}");
        assert_matches(&settings, &picture, &rig.filter(&picture));
    }
}

#[test]
fn settings_that_change_nothing_pass_the_buffer_itself() {
    let picture = Picture::scene("I420", (32, 16), 2);
    for settings in [
        "mode=none",
        "mode=gaussian sigma=0",
        "mode=box radius=0",
        "mode=sobel edge-color=0x00ffffff background-color=0",
        "mode=sobel gain=0 background-color=0",
    ] {
        let (input, mut rig) = (picture.to_buffer(), Rig::new(settings, &picture.caps));
        assert_eq!(
            rig.push(input.clone()).as_ptr(),
            input.as_ptr(),
            "{settings}"
        );
        assert_eq!(Stats::of(&rig.element).frames, 0);
    }
}

#[test]
fn each_property_starts_at_its_default_and_keeps_what_is_set() {
    crate::support::init();
    let element = gst::ElementFactory::make("rustpostfx").build().unwrap();
    let text = |value: &glib::Value| value.serialize().map(String::from).ok();
    let own = (element.list_properties().into_iter())
        .filter(|spec| spec.owner_type() == element.type_() && spec.name() != "stats");
    for spec in own {
        let default = text(spec.default_value());
        assert_eq!(text(&element.property_value(spec.name())), default);
        let other = if spec.name() == "zero-copy" {
            "false"
        } else {
            "2"
        };
        element.set_property_from_str(spec.name(), other);
        assert_ne!(text(&element.property_value(spec.name())), default);
    }
}

fn adapter_in_use(wanted: Option<&str>) -> String {
    crate::support::init();
    let builder = gst::ElementFactory::make("rustpostfx").property("adapter", wanted);
    let element = builder.build().unwrap();
    element.set_state(gst::State::Paused).unwrap();
    let stats: gst::Structure = element.property("stats");
    element.set_state(gst::State::Null).unwrap();
    stats.get("adapter").unwrap()
}

#[test]
fn an_adapter_is_found_by_part_of_its_name_however_it_is_typed() {
    let best = adapter_in_use(None);
    let part = &best[1..5];
    for typed in [part, &part.to_uppercase(), &format!(" {part} "), &best, ""] {
        assert_eq!(adapter_in_use(Some(typed)), best);
    }
}

#[test]
fn an_unknown_adapter_is_an_error_that_lists_the_known_ones() {
    let outcome = run("videotestsrc ! rustpostfx name=fx adapter=Voodoo ! fakesink");
    let error = outcome.err().unwrap();
    assert!(error.contains("\"Voodoo\""), "{error}");
    assert!(error.contains(&adapter_in_use(None)), "{error}");
}
