//! Settings that are valid, but do not do what their user is likely to mean.

use super::{Field, PROPERTIES, Settings, nick};
use crate::plan::Bounds;

/// About the properties that were set but do nothing in the current mode.
pub fn ignored(settings: &Settings) -> Option<String> {
    let mode = settings.effect.mode;
    let names: Vec<&str> = (PROPERTIES.iter())
        .filter(|property| property.scope.excludes(mode))
        .map(|property| property.name)
        .filter(|name| settings.assigned.contains(name))
        .collect();
    (!names.is_empty()).then(|| format!("mode={} ignores {}.", nick(mode), names.join(", ")))
}

/// The warnings that held for the last frame. Each is given once, as it begins to hold.
#[derive(Default)]
pub struct Standing(Vec<String>);

impl Standing {
    /// The new warnings for a frame of which a player shows the part `shown`.
    pub fn update(&mut self, settings: &mut Settings, shown: Bounds) -> Vec<String> {
        let mut all = invisible_colors(settings);
        all.extend(regions_outside(settings, shown));
        let new = all.iter().filter(|text| !self.0.contains(text));
        let new = new.cloned().collect();
        self.0 = all;
        new
    }
}

fn invisible_colors(settings: &mut Settings) -> Vec<String> {
    let mut warnings = Vec::new();
    let (mode, draws_edges) = (settings.effect.mode, settings.effect.gain > 0.0);
    for property in PROPERTIES.iter().filter(|p| !p.scope.excludes(mode)) {
        if let Field::Color(place) = property.field {
            let (name, argb) = (property.name, *place(settings));
            // That is the way to draw edges on the picture itself.
            let is_meant = name == "background-color" && argb == 0 && draws_edges;
            if argb >> 24 == 0 && !is_meant {
                warnings.push(format!(
                    "{name} has no opacity, so it draws nothing. \
                     Write a colour as 0xAARRGGBB: opaque red is 0xffff0000."
                ));
            }
        }
    }
    warnings
}

fn regions_outside(settings: &Settings, shown: Bounds) -> Option<String> {
    let listed = settings.regions.within(shown).ok()?;
    let all_miss = !listed.is_empty() && !listed.iter().any(|bounds| bounds.overlaps(&shown));
    let [width, height] = [0, 1].map(|axis| shown.end[axis] - shown.start[axis]);
    all_miss.then(|| format!("Every box in regions lies outside the frame of {width}×{height}."))
}
