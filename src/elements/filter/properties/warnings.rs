//! Settings that are valid, but do not do what their user is likely to mean.

use super::{Kind, PROPERTIES, Settings, nick};
use crate::effects::Mode;
use crate::plan::Bounds;

/// The warnings that applied to the last frame, or `None` before the first.
#[derive(Default)]
pub struct Warnings(Option<Vec<String>>);

impl Warnings {
    /// The warnings that begin to apply with a frame, of which players show the `visible` part.
    pub fn update(&mut self, settings: &mut Settings, visible: Bounds) -> Vec<String> {
        // An application that switches modes later has a reason to set the properties of several.
        let at_start = self
            .0
            .is_none()
            .then(|| [ignored(settings), replaced(settings)]);
        let mut all = Vec::from_iter(at_start.into_iter().flatten().flatten());
        all.extend(invisible_colors(settings));
        all.extend(regions_outside(settings, visible));
        let previous = self.0.replace(all.clone()).unwrap_or_default();
        all.retain(|text| !previous.contains(text));
        all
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
