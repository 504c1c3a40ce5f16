//! One scale of quality for all encoders.

/// The JPEG qualities for `--quality` 1, the default and 100.
pub const JPEG_LEVELS: [f64; 3] = [10.0, 95.0, 100.0];

#[derive(Clone, Copy, PartialEq)]
pub struct Quality(pub u8);

impl Default for Quality {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Quality {
    /// The default shows no visible artefacts.
    pub const DEFAULT: Self = Self(80);

    /// Maps to an encoder's own scale, given its levels at quality 1, the default and 100.
    pub fn level(self, [lowest, clean, highest]: [f64; 3]) -> u8 {
        let [quality, default] = [self, Self::DEFAULT].map(|quality| f64::from(quality.0));
        let (end, level_there) = if quality < default {
            (1.0, lowest)
        } else {
            (100.0, highest)
        };
        (clean + (level_there - clean) * (quality - default) / (end - default)).round() as u8
    }
}
