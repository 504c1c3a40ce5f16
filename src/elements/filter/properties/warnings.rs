//! Settings that are valid, but do not do what their user is likely to mean.

use super::{Kind, PROPERTIES, Settings};
use crate::effects::{self, Mode, Subjects, nick};
use crate::plan::Bounds;

#[derive(Default)]
pub struct Warnings {
    /// Those that applied to the last frame, or `None` before the first.
    current: Option<Vec<String>>,
    /// The mode that was last said to be too weak. A face that grows must not repeat the warning.
    weak_mode: Option<Mode>,
}

impl Warnings {
    /// The warnings that begin to apply with a frame, of which players show the `visible` part.
    pub fn update(&mut self, settings: &mut Settings, visible: Bounds) -> Vec<String> {
        // An application that switches modes later has a reason to set the properties of several.
        let at_start = self
            .current
            .is_none()
            .then(|| [ignored(settings), replaced(settings)]);
        let mut all = Vec::from_iter(at_start.into_iter().flatten().flatten());
        all.extend(invisible_colors(settings));
        all.extend(regions_outside(settings, visible));
        let previous = self.current.replace(all.clone()).unwrap_or_default();
        all.retain(|text| !previous.contains(text));
        all
    }

    /// A warning if the effect does not hide a face of this width, once for each mode in turn.
    pub fn weak_for_faces(&mut self, settings: &Settings, face_width: f64) -> Option<String> {
        let mode = Some(settings.effect.mode);
        if face_width == 0.0 || self.weak_mode == mode {
            return None;
        }
        let warning = weak_for_faces(&settings.effect, face_width)?;
        self.weak_mode = mode;
        Some(warning)
    }
}

fn weak_for_faces(effect: &effects::Settings, face_width: f64) -> Option<String> {
    const LEAK: &str = "may leave faces recognizable.";
    let needed = Subjects::face_of_width(face_width).needed_strength(effect.mode);
    match effect.hiding_strength() {
        Some((name, value)) if value < needed => Some(format!(
            "{name}={value} {LEAK} It needs {needed} for the largest, and follows them if it is left out."
        )),
        Some(_) if effect.mode != Mode::Pixelate && effect.spread != [1.0; 2] => {
            Some(format!("A spread below 1 {LEAK}"))
        }
        Some(_) => None,
        None if effect.mode == Mode::Fill => {
            let is_opaque = effect.fill_color >> 24 == 0xff;
            (!is_opaque).then(|| format!("A fill-color that is not opaque {LEAK}"))
        }
        None => Some(format!(
            "mode={} {LEAK} The modes gaussian, box, pixelate and fill hide them.",
            nick(effect.mode)
        )),
    }
}

/// Names the properties that were set but do nothing in the current mode.
fn ignored(settings: &Settings) -> Option<String> {
    let mode = settings.effect.mode;
    let names: Vec<&str> = (PROPERTIES.iter())
        .filter(|property| property.scope.excludes(mode))
        .map(|property| property.name)
        .filter(|name| settings.assigned.contains(name))
        .collect();
    (!names.is_empty()).then(|| format!("mode={} ignores {}.", nick(mode), names.join(", ")))
}

/// In a pipeline's text, a preset applies after all properties, wherever it stands.
fn replaced(settings: &Settings) -> Option<String> {
    let names = Vec::from_iter(settings.replaced.keys().copied());
    (!names.is_empty()).then(|| format!("A preset has replaced the value of {}.", names.join(", ")))
}

fn invisible_colors(settings: &mut Settings) -> Vec<String> {
    let mut warnings = Vec::new();
    let (mode, draws_edges) = (
        settings.effect.mode,
        settings.effect.gain > 0.0 || settings.effect.mode == Mode::Canny,
    );
    for property in PROPERTIES.iter().filter(|p| !p.scope.excludes(mode)) {
        if let Kind::Color(field) = property.kind {
            let (name, argb) = (property.name, *field(settings));
            // A transparent background is how edges are drawn on the image itself.
            let is_intended = name == "background-color" && argb == 0 && draws_edges;
            if argb >> 24 == 0 && !is_intended {
                warnings.push(format!(
                    "{name} has no opacity, so it draws nothing. \
                     Write a colour as 0xAARRGGBB: opaque red is 0xffff0000."
                ));
            }
        }
    }
    warnings
}

fn regions_outside(settings: &Settings, visible: Bounds) -> Option<String> {
    let listed = settings.listed_regions(visible).ok()?;
    let all_miss = !listed.is_empty() && !listed.iter().any(|bounds| bounds.overlaps(&visible));
    let [width, height] = [0, 1].map(|axis| visible.end[axis] - visible.start[axis]);
    all_miss.then(|| format!("Every box in regions lies outside the frame of {width}×{height}."))
}
