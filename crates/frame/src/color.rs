//! What code values mean.

use super::{ColorModel, Format};

/// The codes that lie between black and white.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Range {
    Full,
    /// 16–235, and 16–240 for chroma, at 8 bits.
    Limited,
}

/// The weights of red and blue in luma.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matrix {
    pub red: f64,
    pub blue: f64,
}

impl Matrix {
    pub const BT601: Self = Self {
        red: 0.299,
        blue: 0.114,
    };
    pub const BT709: Self = Self {
        red: 0.2126,
        blue: 0.0722,
    };
    pub const BT2020: Self = Self {
        red: 0.2627,
        blue: 0.0593,
    };

    pub fn luma_weights(self) -> [f64; 3] {
        [self.red, 1.0 - self.red - self.blue, self.blue]
    }
}

/// What turns colours into codes, and back.
#[derive(Clone, Copy, Debug)]
pub struct Colorimetry {
    pub range: Range,
    pub matrix: Matrix,
}

/// Code values as `zero + span · value`.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub zero: f64,
    pub span: f64,
}

impl Scale {
    fn encode(self, value: f64) -> f64 {
        self.zero + self.span * value
    }

    fn decode(self, code: f64) -> f64 {
        (code - self.zero) / self.span
    }
}

impl Colorimetry {
    /// The scale of Y, R, G and B, whose values run from 0 to 1.
    pub fn luma_scale(self, format: &Format) -> Scale {
        match self.range {
            Range::Full => scale(0.0, format.sample.max_code().into()),
            Range::Limited => scale(deepen(16, format), deepen(219, format)),
        }
    }

    /// The scale of U and V, whose values run from −½ to ½.
    fn chroma_scale(self, format: &Format) -> Scale {
        match self.range {
            Range::Full => scale(deepen(128, format), format.sample.max_code().into()),
            Range::Limited => scale(deepen(128, format), deepen(224, format)),
        }
    }

    /// The unrounded code value of each colour component, for `rgb` from 0 to 1.
    pub fn encode(self, format: &Format, rgb: [f64; 3]) -> Vec<f64> {
        let luma = self.luma_scale(format);
        let chroma = self.chroma_scale(format);
        let weights = self.matrix.luma_weights();
        let y: f64 = rgb.iter().zip(weights).map(|(v, w)| v * w).sum();
        let difference = |of: usize| chroma.encode((rgb[of] - y) / (2.0 * (1.0 - weights[of])));
        match format.model {
            ColorModel::Rgb => rgb.map(|value| luma.encode(value)).to_vec(),
            ColorModel::Yuv => vec![luma.encode(y), difference(2), difference(0)],
            ColorModel::Gray => vec![luma.encode(y)],
        }
    }

    /// The reverse of [`Self::encode`]. It does not clamp.
    pub fn decode(self, format: &Format, codes: &[f64]) -> [f64; 3] {
        let luma = self.luma_scale(format);
        let chroma = self.chroma_scale(format);
        let y = luma.decode(codes[0]);
        let weights = self.matrix.luma_weights();
        let primary = |of: usize, code| y + 2.0 * (1.0 - weights[of]) * chroma.decode(code);
        match format.model {
            ColorModel::Rgb => [0, 1, 2].map(|channel| luma.decode(codes[channel])),
            ColorModel::Yuv => {
                let red = primary(0, codes[2]);
                let blue = primary(2, codes[1]);
                let green = (y - weights[0] * red - weights[2] * blue) / weights[1];
                [red, green, blue]
            }
            ColorModel::Gray => [y; 3],
        }
    }
}

/// The brightness of a full-range `luma` of opacity `alpha`, in front of black.
#[inline]
pub fn over_black(luma: u8, alpha: u8) -> u8 {
    ((u16::from(luma) * u16::from(alpha) + 127) / 255) as u8
}

fn scale(zero: f64, span: f64) -> Scale {
    Scale { zero, span }
}

/// An 8-bit level at the depth of `format`.
fn deepen(level: u32, format: &Format) -> f64 {
    f64::from(level << (format.sample.bits - 8))
}
