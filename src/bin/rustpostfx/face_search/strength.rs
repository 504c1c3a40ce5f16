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
/// A mosaic's default is no weaker than this face needs, and `--region` boxes should not get less.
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
        let mode = effect.given("mode").unwrap_or("gaussian");
        if mode == "fill" || effect.given("invert-regions") == Some("true") {
            return Self::Keep;
        }
        let Some(&(_, name, share)) = STRENGTHS.iter().find(|row| row.0 == mode) else {
            return Self::Warn(format!(
                "--mode {mode} may leave faces recognizable. The modes gaussian, box, pixelate and fill hide them."
            ));
        };
        let needed = |width: f32| ((share * width).ceil() as u32).min(MAX_STRENGTH);
        match effect
            .given(name)
            .and_then(|value| value.parse::<f64>().ok())
        {
            None => Self::Set(name, needed(width.max(MIN_WIDTH))),
            Some(given) if given >= needed(width).into() => Self::Keep,
            Some(given) => Self::Warn(format!(
                "--{name} {given} may leave the largest face recognizable. It needs {}.",
                needed(width)
            )),
        }
    }
}
