//! A change of format: the codes that give the same colours in another.

use std::array;

use super::{ALPHA, ColorModel, Format, Layout};

/// A smaller weight is rounding noise from terms that cancel, and becomes zero.
const MIN_WEIGHT: f64 = 1e-9;

/// An affine map between the codes of each side's [`Layout::stream_sample`].
#[derive(Clone, Debug)]
pub struct Conversion {
    pub target: Layout,
    /// For each channel of the target, the weight of each channel of the source.
    pub weights: [[f64; 4]; 4],
    pub offsets: [f64; 4],
}

impl Conversion {
    pub fn new(source: &Layout, target: Layout) -> Self {
        let offsets = convert(source, &target, [0.0; 4]);
        let units: [_; 4] =
            array::from_fn(|one| convert(source, &target, array::from_fn(|c| (c == one).into())));
        let weights = array::from_fn(|channel| {
            let weights = units.map(|unit| unit[channel] - offsets[channel]);
            weights.map(|w| if w.abs() < MIN_WEIGHT { 0.0 } else { w })
        });
        Self {
            target,
            weights,
            offsets,
        }
    }

    /// Whether any colour has other codes in `target`, or the x of RGBx becomes alpha there.
    pub fn changes_codes(source: &Layout, target: &Layout) -> bool {
        let coding = |layout: &Layout| {
            let model = layout.format.model;
            let colorimetry = layout.colorimetry;
            let matrix = (model == ColorModel::Yuv).then_some(colorimetry.matrix);
            (model, layout.stream_sample.bits, colorimetry.range, matrix)
        };
        let gains_alpha = source.format.padding_byte().is_some() && target.format.has_alpha();
        gains_alpha || coding(source) != coding(target)
    }
}

/// The unrounded codes of one pixel in `target`. It is opaque if the source has no alpha.
fn convert(source: &Layout, target: &Layout, codes: [f64; 4]) -> [f64; 4] {
    let [from, to] = [source, target].map(|layout| Format {
        sample: layout.stream_sample,
        ..*layout.format
    });
    let mut colorimetry = target.colorimetry;
    if from.model == ColorModel::Yuv && to.model == ColorModel::Gray {
        // With the source's matrix, grey is exactly the source's luma.
        colorimetry.matrix = source.colorimetry.matrix;
    }
    let colors = colorimetry.encode(&to, source.colorimetry.decode(&from, &codes));
    let mut result = [f64::from(to.sample.max_code()); 4];
    result[..colors.len()].copy_from_slice(&colors);
    if from.has_alpha() {
        result[ALPHA] *= codes[ALPHA] / f64::from(from.sample.max_code());
    }
    result
}
