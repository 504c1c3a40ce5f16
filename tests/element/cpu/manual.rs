//! The manual agrees with the element's properties, modes and formats.

use gst::prelude::*;

use crate::support::{EFFECTS, FORMATS, modes, modes_using, own_properties, range};

const EFFECTS_PAGE: &str = include_str!("../../../docs/effects.md");
const PIPELINES_PAGE: &str = include_str!("../../../docs/pipelines.md");

fn row(spec: &glib::ParamSpec) -> String {
    let default = spec.default_value();
    let (values, default) = match range(spec) {
        Some(_) if spec.name().ends_with("color") => (
            "0xAARRGGBB".into(),
            format!("{:#010x}", default.get::<u32>().unwrap()),
        ),
        Some([min, max]) => {
            let whole = if spec.value_type() == u32::static_type() {
                ", whole"
            } else {
                ""
            };
            let default = default.transform::<f64>().unwrap().get::<f64>().unwrap();
            (format!("{min}–{max}{whole}"), default.to_string())
        }
        None => match spec.name() {
            "mode" => ("a mode".into(), default.serialize().unwrap().into()),
            "region-shape" => (
                "rectangle, ellipse".into(),
                default.serialize().unwrap().into(),
            ),
            "backend" => ("auto, gpu, cpu".into(), default.serialize().unwrap().into()),
            _ if spec.value_type() == bool::static_type() => {
                ("true, false".into(), default.serialize().unwrap().into())
            }
            "adapter" | "roi-type" => ("text".into(), "unset".into()),
            "regions" => ("a list".into(), "empty".into()),
            _ => ("read-only".into(), "–".into()),
        },
    };
    let modes = Some(modes_using(spec).join(", ")).filter(|list| !list.is_empty());
    let meaning = spec.blurb().unwrap().split(" (modes").next().unwrap();
    let (name, modes) = (spec.name(), modes.unwrap_or("all".into()));
    format!("| `{name}` | {values} | {default} | {modes} | {meaning} |")
}

#[test]
fn the_property_table_matches_the_element() {
    let table = EFFECTS_PAGE
        .lines()
        .skip_while(|l| !l.starts_with("| Property |"));
    let written: Vec<&str> = table.skip(2).take_while(|l| l.starts_with('|')).collect();
    let actual: Vec<String> = own_properties().map(|spec| row(&spec)).collect();
    assert!(
        written == actual,
        "the table should read:\n{}",
        actual.join("\n")
    );
}

#[test]
fn every_mode_has_an_image_and_is_tested() {
    for mode in modes() {
        assert!(
            EFFECTS_PAGE.contains(&format!("(images/{mode}.png)")),
            "{mode}"
        );
        let uses_mode =
            |effect: &&str| effect.split(' ').any(|word| word == format!("mode={mode}"));
        assert!(mode == "none" || EFFECTS.iter().any(uses_mode), "{mode}");
    }
}

#[test]
fn every_native_format_is_listed() {
    let words: Vec<&str> = PIPELINES_PAGE.split([' ', ',', '\n']).collect();
    for format in FORMATS {
        assert!(words.contains(format), "{format}");
    }
}
