//! How strong an effect must be to hide a face.

use crate::effect::Effect;

/// Each mode's strength, and its value for each pixel of a face's width. A box blur has the same
/// variance as the Gaussian at √3 times its sigma.
const STRENGTHS: [(&str, &str, f32); 3] = [
    ("gaussian", "sigma", 1.0 / 6.0),
    ("box", "radius", 1.732 / 6.0),
    ("pixelate", "block-size", 1.0 / 4.0),
];
/// The limit of all three properties.
const MAX_STRENGTH: u32 = 1024;
/// The strength is chosen for at least this width, so that it is never below the property's default.
const MIN_WIDTH: f32 = 64.0;

pub enum Strength {
    Keep,
    /// A property and its value.
    Set(&'static str, u32),
    Warn(String),
}

impl Strength {
    /// What to do about `effect` for a face of this `width`.
    pub fn to_hide(width: f32, effect: &Effect) -> Self {
        let number = |name| effect.given(name)?.parse::<f64>().ok();
        let weak = |flag: String, rest: &str| {
            Self::Warn(format!("{flag} may leave faces recognizable.{rest}"))
        };
        let mode = effect.mode();
        if effect.given("invert-regions") == Some("true") {
            return Self::Keep;
        }
        match (Self::needed(width, mode), mode) {
            (None, "fill")
                if number("fill-color").is_none_or(|color| color as u32 >> 24 == 0xff) =>
            {
                Self::Keep
            }
            (None, "fill") => weak("A --fill-color that is not opaque".into(), ""),
            (None, _) => weak(
                format!("--mode {mode}"),
                " The modes gaussian, box, pixelate and fill hide them.",
            ),
            (Some((name, needed)), _) => match number(name) {
                None => Self::Set(
                    name,
                    Self::needed(width.max(MIN_WIDTH), mode).map_or(needed, |row| row.1),
                ),
                Some(given) if given >= needed.into() => Self::Keep,
                Some(given) => weak(
                    format!("--{name} {given}"),
                    &format!(" It needs {needed} for the largest."),
                ),
            },
        }
    }

    /// The property and the value with which `mode` hides a face of this `width`.
    pub fn needed(width: f32, mode: &str) -> Option<(&'static str, u32)> {
        let &(_, name, share) = STRENGTHS.iter().find(|row| row.0 == mode)?;
        Some((name, ((share * width).ceil() as u32).min(MAX_STRENGTH)))
    }

    /// A spread weakens a blur, whatever its strength.
    pub fn spread_warning(effect: &Effect) -> Option<String> {
        let is_reduced = |name: &&str| effect.given(name).is_some_and(|value| value != "1");
        let name = ["spread-x", "spread-y"].into_iter().find(is_reduced)?;
        Some(format!("--{name} below 1 may leave faces recognizable."))
    }
}
