//! Properties, set before and while playing.

use gst::prelude::*;

use crate::support::{
    Fixture, Frame, Stats, assert_matches, init, modes, modes_using, new_element, own_properties,
    range,
};

#[test]
fn settings_that_change_nothing_pass_the_buffer_through() {
    let frame = Frame::pattern("I420", (32, 16), 2);
    for settings in [
        "mode=none",
        "mode=gaussian sigma=0",
        "mode=gaussian spread-x=0 spread-y=0",
        "mode=box radius=0",
        "mode=cross spacing=0",
        "mode=sharpen amount=0",
        "mode=sharpen sigma=0",
        "mode=pixelate block-size=1",
        "mode=outline edge-color=0",
        "mode=sobel edge-color=0x00ffffff background-color=0",
        "mode=sobel gain=0 background-color=0",
        "mode=fill fill-color=0x00ffffff",
        "mode=motion radius=0",
        "mode=motion angle=90 spread-y=0",
        "mode=zoom radius=0",
        "mode=disc radius=0",
        "mode=median radius=0.4",
        "mode=bilateral range-sigma=0",
        "mode=canny edge-color=0 background-color=0",
        "sigma=0 graded=true regions=<<1,1,5,5>>",
    ] {
        let (input, mut fixture) = (frame.to_buffer(), Fixture::new(settings, &frame.caps));
        assert_eq!(
            fixture.push(input.clone()).as_ptr(),
            input.as_ptr(),
            "{settings}"
        );
        assert_eq!(Stats::of(&fixture.element).frames, 0);
    }
}

#[test]
fn each_property_starts_at_its_default_and_keeps_what_is_set() {
    init();
    let element = gst::ElementFactory::make("rustpostfx").build().unwrap();
    let text = |value: &glib::Value| value.serialize().map(String::from).ok();
    for spec in own_properties().filter(|spec| spec.name() != "stats") {
        let default = text(spec.default_value());
        assert_eq!(text(&element.property_value(spec.name())), default);
        element.set_property_from_str(spec.name(), another_value(&spec));
        assert_ne!(text(&element.property_value(spec.name())), default);
    }
}

fn another_value(spec: &glib::ParamSpec) -> &'static str {
    match spec.name() {
        "zero-copy" => "false",
        "invert-regions" | "isolate" | "graded" | "disable-passthrough" => "true",
        "region-shape" => "ellipse",
        "regions" => "<<1,2,3,4>>",
        _ if range(spec) == Some([0.0, 1.0]) => "0.4",
        name if name.ends_with("color") => "0x80402010",
        _ => "2",
    }
}

#[test]
fn a_mode_uses_exactly_the_properties_that_say_so_and_warns_of_the_others() {
    // Without a feathered region, `isolate` and `graded` change nothing.
    const REGION: &str = "regions=<<3,3,30,18>> feather=3";
    let frame = Frame::pattern("NV12", (40, 24), 3);
    for mode in modes() {
        // A horizontal line has no vertical spread.
        let angle = if mode == "motion" { "angle=40" } else { "" };
        let base = format!("{REGION} mode={mode} {angle}");
        let mut plain = Fixture::new(&base, &frame.caps);
        let unchanged = plain.filter(&frame).components;
        assert!(plain.warnings().is_empty());
        for spec in own_properties().filter(|spec| !modes_using(spec).is_empty()) {
            let (name, value) = (spec.name(), another_value(&spec));
            let mut fixture = Fixture::new(&format!("{base} {name}={value}"), &frame.caps);
            let has_effect = fixture.filter(&frame).components != unchanged;
            assert_eq!(
                has_effect,
                modes_using(&spec).contains(&mode),
                "{name} in {mode}"
            );

            fixture.filter(&frame);
            let warning = (!has_effect).then(|| format!("mode={mode} ignores {name}."));
            assert_eq!(fixture.warnings(), Vec::from_iter(warning));
        }
    }
}

#[test]
fn ignored_properties_share_one_warning_even_at_their_defaults() {
    let frame = Frame::pattern("NV12", (8, 8), 4);
    let mut fixture = Fixture::new(
        "sigma=3 mode=box radius=2 gain=1 zero-copy=false",
        &frame.caps,
    );
    fixture.filter(&frame);
    assert_eq!(fixture.warnings(), ["mode=box ignores sigma, gain."]);
}

#[test]
fn a_value_out_of_range_is_clamped() {
    let element = new_element();
    let is_clamped = |spec: &glib::ParamSpec| {
        spec.flags().contains(gst::PARAM_FLAG_CONTROLLABLE) && !spec.name().ends_with("color")
    };
    for spec in own_properties().filter(is_clamped) {
        let Some([min, max]) = range(&spec) else {
            continue;
        };
        let mut cases = vec![(min - 1.0, min), (max + 1.0, max)];
        if spec.value_type() == f64::static_type() {
            cases.extend([(f64::NEG_INFINITY, min), (f64::INFINITY, max)]);
        } else {
            cases.retain(|&(given, _)| (0.0..=f64::from(u32::MAX)).contains(&given));
            // GStreamer's parser wraps -1 around to the largest unsigned value.
            cases.push((-1.0, max));
        }
        for (given, expected) in cases {
            element.set_property_from_str(spec.name(), &given.to_string());
            let kept = element.property_value(spec.name()).transform::<f64>();
            let kept: f64 = kept.unwrap().get().unwrap();
            assert_eq!(kept, expected, "{}={given}", spec.name());
        }
    }
}

#[test]
fn a_nan_value_is_an_error_until_it_is_replaced() {
    let frame = Frame::pattern("NV12", (23, 13), 6);
    for spec in own_properties().filter(|spec| spec.value_type() == f64::static_type()) {
        let (name, mut fixture) = (spec.name(), Fixture::new("", &frame.caps));
        fixture.element.set_property(name, f64::NAN);
        let error = fixture.expect_error(frame.to_buffer());
        assert_eq!(error, format!("{name} is not a number."));
        let valid = format!("{name}=1");
        fixture.set(&valid);
        assert_matches(&valid, &frame, &fixture.filter(&frame));
    }
}
