//! A change of format to four bytes of RGB, which is what displays take.

use super::{ALPHA, ColorModel, Layout, PerAxis};

#[derive(Clone, Debug)]
pub struct Conversion {
    pub target: Layout,
    /// Whether a chroma sample lies on the first of its pixels, instead of between them.
    pub is_cosited: PerAxis<bool>,
}

impl Conversion {
    /// `None` unless `target` has such a format.
    pub fn to(target: Layout, is_cosited: PerAxis<bool>) -> Option<Self> {
        let format = target.format;
        let is_one_word = format.model == ColorModel::Rgb && format.components[0].step == 4;
        is_one_word.then_some(Self { target, is_cosited })
    }

    /// The unrounded bytes of the pixel that has these `codes` in `source`. It is an affine map.
    pub fn pixel(&self, source: &Layout, codes: [f64; 4]) -> [f64; 4] {
        let (from, to) = (source.format, self.target.format);
        let rgb = source.colorimetry.decode(from, &codes);
        let opaque = f64::from(to.sample.max_code());
        let mut values = self.target.colorimetry.encode(to, rgb);
        if from.has_alpha() {
            values.push(opaque * codes[ALPHA] / f64::from(from.sample.max_code()));
        }
        let mut bytes = [opaque; 4];
        for (component, value) in to.components.iter().zip(values) {
            bytes[component.offset as usize] = value;
        }
        bytes
    }
}
