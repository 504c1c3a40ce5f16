//! The flags with which `filter` and `batch` give what the preview shows.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use detect::SELFIE_SEGMENTER;

use super::boxes;
use super::controls::Controls;
use crate::effect::properties::{Properties, PropertyValue};
use crate::parse::shell;
use crate::transcode::format::FileFormat;

/// A shell refuses this, so a line that lacks some boxes cannot be run by mistake.
const UNSAVED_BOXES: &str = "--boxes (press S to save them)";

/// The flags that belong to no single effect.
pub struct SharedFlags {
    /// Those of the search for faces.
    pub search: Vec<String>,
    pub processor: Properties,
}

pub fn of_stack(effects: &[Controls], shared: &SharedFlags) -> String {
    let mut search = Some(&shared.search);
    let mut words = Vec::new();
    for controls in effects {
        if !words.is_empty() {
            words.push("--then".into());
        }
        words.extend(of_effect(controls));
        if controls.effect.hides_faces {
            words.extend(search.take().into_iter().flatten().cloned());
        }
    }
    words.extend(
        shared
            .processor
            .iter()
            .map(|(name, value)| of_property(name, value)),
    );
    words.join(" ")
}

fn of_effect(controls: &Controls) -> Vec<String> {
    let effect = &controls.effect;
    let mut words = Vec::new();
    if let Some(preset) = &effect.preset {
        words.push(format!("--preset {}", shell::word(&preset.name)));
    }
    words.push(format!("--mode {}", controls.mode()));
    let mut properties = Vec::from_iter(&effect.properties);
    properties.sort_by_key(|&(&name, _)| Some(name) != controls.given_strength());
    for (&name, value) in properties {
        if name != "mode" && controls.uses(name) {
            words.push(of_property(name, value));
        }
    }
    for region in &effect.regions {
        words.push(format!("--region {region}"));
    }
    for anchor in &effect.anchors {
        words.push(format!("--follow {anchor}"));
    }
    if let Some(path) = &effect.box_path {
        words.push(format!("--boxes {}", shell::path(path)));
    }
    if boxes::has_unsaved_tracks(effect) {
        words.push(UNSAVED_BOXES.into());
    }
    if let Some(path) = &effect.mask_path {
        words.push(format!("--mask {}", shell::path(path)));
    }
    match &effect.person_model {
        Some(path) if *path == SELFIE_SEGMENTER.path() => words.push("--blur-background".into()),
        Some(path) => words.push(format!("--person-model {}", shell::path(path))),
        None => {}
    }
    if effect.hides_faces {
        words.push("--faces".into());
    }
    words.extend(
        effect
            .kept_faces
            .iter()
            .map(|id| format!("--keep-face {id}")),
    );
    words
}

fn of_property(name: &str, value: &PropertyValue) -> String {
    match value {
        PropertyValue::Color(color) => format!("--{name} {color:#010x}"),
        PropertyValue::Switch(true) => format!("--{name}"),
        PropertyValue::Switch(false) => format!("--{name}=false"),
        PropertyValue::Text(text) => format!("--{name}={}", shell::word(text)),
        _ => format!("--{name} {value}"),
    }
}

/// The whole command for `file`, with an output in the current folder.
pub fn command(file: Option<&Path>, flags: &str) -> String {
    let Some(file) = file else {
        return format!("rustpostfx filter INPUT OUTPUT {flags}");
    };
    let writable =
        |path: &Path| FileFormat::by_extension(path).is_some_and(|format| format.writer.is_some());
    let extension = match file.extension() {
        Some(extension) if writable(file) => extension,
        _ if FileFormat::of(file).is_ok_and(FileFormat::is_image) => "png".as_ref(),
        _ => "mkv".as_ref(),
    };
    let output = unused_name(Some(file), "-filtered", extension);
    format!(
        "rustpostfx filter {} {} {flags}",
        shell::path(file),
        shell::path(&output)
    )
}

/// A name in the current folder that nothing has yet: the file's own, then `suffix` and if need be a number.
pub fn unused_name(file: Option<&Path>, suffix: &str, extension: &OsStr) -> PathBuf {
    let mut stem = file
        .and_then(Path::file_stem)
        .unwrap_or("camera".as_ref())
        .to_owned();
    stem.push(suffix);
    let mut path = Path::new(&stem).with_added_extension(extension);
    let mut number = 1;
    while path.symlink_metadata().is_ok() {
        number += 1;
        let mut numbered = stem.clone();
        numbered.push(format!("-{number}"));
        path = Path::new(&numbered).with_added_extension(extension);
    }
    path
}
