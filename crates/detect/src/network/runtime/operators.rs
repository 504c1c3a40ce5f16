//! A depthwise convolution and a bilinear resize, on tensors whose channels are planes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use frame::PerAxis;
use rten::Value;
use rten_tensor::NdTensorView;
use rten_tensor::prelude::*;

use crate::network::Cause;
use crate::network::onnx::NodeProto;
use crate::picture::Between;

const LANES: usize = 16;
/// The results that are summed at once, which fill half of the registers of AVX2.
const RUN: usize = 4 * LANES;
/// Bounds the memory that a damaged file can ask for.
const MAX_VALUES: usize = 1 << 28;
const BAD_SHAPE: &str = "a tensor has the wrong shape";

pub enum Operator {
    Depthwise(Depthwise),
    /// Bilinear, with the pixels' centres at halves.
    Resize,
}

pub struct Depthwise {
    stride: usize,
    /// At the left and the top.
    before: PerAxis<usize>,
    after: PerAxis<usize>,
}

impl Operator {
    /// `weights` is the shape of the node's second input, if that is a constant.
    pub fn of(node: &NodeProto, weights: Option<&[i64]>) -> Option<Self> {
        match (node.op_type.as_str(), weights) {
            ("Conv", Some(&[channels, 1, _, _]))
                if node.has_all("group", channels, 1)
                    && node.has_all("dilations", 1, 1)
                    && matches!(node.text("auto_pad"), b"" | b"NOTSET") =>
            {
                let stride = [1, 2]
                    .into_iter()
                    .find(|&by| node.has_all("strides", by, 1));
                let pads = node.numbers("pads").iter();
                let pads = pads.map(|&pad| u8::try_from(pad).ok().map(usize::from));
                let [top, left, bottom, right] = match pads.collect::<Option<Vec<_>>>()?[..] {
                    [] => [0; 4],
                    ref pads => pads.try_into().ok()?,
                };
                Some(Self::Depthwise(Depthwise {
                    stride: stride? as usize,
                    before: [left, top],
                    after: [right, bottom],
                }))
            }
            ("Resize", _)
                if node.input.len() > 2
                    && node.text("mode") == b"linear"
                    && node.has_all("antialias", 0, 0)
                    && node.numbers("axes").is_empty()
                    && matches!(
                        node.text("coordinate_transformation_mode"),
                        b"" | b"half_pixel" | b"pytorch_half_pixel"
                    ) =>
            {
                Some(Self::Resize)
            }
            _ => None,
        }
    }

    /// `inputs` are the node's, with `None` for one that is left out.
    pub fn run(&self, inputs: &[Option<&Value>]) -> Result<Value, Cause> {
        let input = |index: usize| inputs.get(index).copied().flatten().map(Value::as_view);
        let source: NdTensorView<f32, 4> = input(0).ok_or(BAD_SHAPE)?.try_into()?;
        if source.is_empty() {
            return Err(BAD_SHAPE.into());
        }
        let [images, channels, height, width] = source.shape();
        let source = source.to_slice();
        let planes = Planes {
            size: [width, height],
            values: &source,
        };
        let (values, [width, height]) = match self {
            Self::Depthwise(depthwise) => {
                let weights: NdTensorView<f32, 4> = input(1).ok_or(BAD_SHAPE)?.try_into()?;
                let biases = input(2).map(NdTensorView::<f32, 1>::try_from).transpose()?;
                let biases = biases.map_or(vec![0.0; channels], |biases| biases.to_vec());
                let fits = weights.size(0) == channels && biases.len() == channels;
                let size = depthwise.result_size(planes.size, weights).filter(|_| fits);
                let size = size.ok_or(BAD_SHAPE)?;
                let values = dispatch!(Level::new(), simd => depthwise.run(simd, planes, weights, &biases, size));
                (values, size)
            }
            Self::Resize => {
                let mut sides = Vec::new();
                if let Some(sizes) = input(3).filter(|sizes| !sizes.is_empty()) {
                    let sizes: NdTensorView<i32, 1> = sizes.try_into()?;
                    sides.extend(sizes.iter().map(|&side| side as usize));
                } else {
                    let scales: NdTensorView<f32, 1> = input(2).ok_or(BAD_SHAPE)?.try_into()?;
                    let old = [images, channels, height, width].map(|side| side as f32);
                    sides.extend(scales.iter().zip(old).map(|(by, old)| (by * old) as usize));
                }
                let count = sides.iter().copied().fold(1, usize::saturating_mul);
                let [_, _, height, width] = sides[..] else {
                    return Err(BAD_SHAPE.into());
                };
                if !(1..=MAX_VALUES).contains(&count) || sides[..2] != [images, channels] {
                    return Err(BAD_SHAPE.into());
                }
                let size = [width, height];
                (dispatch!(Level::new(), _ => resize(planes, size)), size)
            }
        };
        Ok(Value::from_shape(
            [images, channels, height, width],
            values,
        )?)
    }
}

#[derive(Clone, Copy)]
struct Planes<'a> {
    size: PerAxis<usize>,
    values: &'a [f32],
}

impl<'a> Planes<'a> {
    fn each(self) -> impl ExactSizeIterator<Item = &'a [f32]> {
        self.values.chunks_exact(self.size[0] * self.size[1])
    }
}

impl Depthwise {
    fn result_size(
        &self,
        size: PerAxis<usize>,
        weights: NdTensorView<f32, 4>,
    ) -> Option<PerAxis<usize>> {
        let side = |axis: usize| {
            let padded = self.before[axis] + size[axis] + self.after[axis];
            Some(padded.checked_sub(weights.size(3 - axis))? / self.stride + 1)
        };
        Some([side(0)?, side(1)?]).filter(|_| !weights.is_empty())
    }

    /// Each plane is padded, and with a stride of 2 is split into its four phases. A tap then lies
    /// at one distance from all results, so that short rows are summed as one long one.
    #[inline(always)]
    fn run<S: Simd>(
        &self,
        simd: S,
        planes: Planes,
        weights: NdTensorView<f32, 4>,
        biases: &[f32],
        [width, height]: PerAxis<usize>,
    ) -> Vec<f32> {
        let stride = self.stride;
        let [pitch, rows] = [0, 1].map(|axis| {
            (self.before[axis] + planes.size[axis] + self.after[axis]).div_ceil(stride)
        });
        let index = |x: usize, y: usize| {
            let phase = y % stride * stride + x % stride;
            (phase * rows + y / stride) * pitch + x / stride
        };
        let [_, _, tall, wide] = weights.shape();
        let taps = Vec::from_iter((0..tall * wide).map(|tap| index(tap % wide, tap / wide)));
        let [left, top] = self.before;
        let row_starts = (top..top + planes.size[1]).map(|y| [index(left, y), index(left + 1, y)]);
        let row_starts = Vec::from_iter(row_starts);

        let mut padded = vec![0.0; (stride * stride * rows + 1) * pitch + RUN];
        let mut sums = vec![[0.0; RUN]; (height * pitch).div_ceil(RUN)];
        let mut results = Vec::with_capacity(planes.each().len() * width * height);
        let weights = weights.to_slice();
        let filters = weights.chunks(taps.len()).zip(biases).cycle();
        for (plane, (weights, &bias)) in planes.each().zip(filters) {
            for (row, &[even, odd]) in plane.chunks(planes.size[0]).zip(&row_starts) {
                if stride == 1 {
                    padded[even..][..row.len()].copy_from_slice(row);
                    continue;
                }
                let (pairs, last) = row.as_chunks::<2>();
                for (side, start) in [even, odd].into_iter().enumerate() {
                    for (value, pair) in padded[start..].iter_mut().zip(pairs) {
                        *value = pair[side];
                    }
                }
                padded[even + pairs.len()..][..last.len()].copy_from_slice(last);
            }
            for (run, results) in sums.iter_mut().enumerate() {
                let mut sums = [f32x16::splat(simd, bias); RUN / LANES];
                for (tap, &weight) in taps.iter().zip(weights) {
                    let values = padded[run * RUN + tap..][..RUN].as_chunks().0;
                    for (sum, values) in sums.iter_mut().zip(values) {
                        *sum = f32x16::load_array_ref(simd, values).mul_add(weight, *sum);
                    }
                }
                for (sum, results) in sums.iter().zip(results.as_chunks_mut().0) {
                    sum.store_array(results);
                }
            }
            for row in sums.as_flattened().chunks(pitch).take(height) {
                results.extend_from_slice(&row[..width]);
            }
        }
        results
    }
}

#[inline(always)]
fn resize(planes: Planes, [width, height]: PerAxis<usize>) -> Vec<f32> {
    let columns = Between::all(planes.size[0], width);
    let rows = Between::all(planes.size[1], height);
    let mut wide = vec![0.0; width * planes.size[1]];
    let mut results = Vec::with_capacity(planes.each().len() * width * height);
    for plane in planes.each() {
        for (row, wide) in plane.chunks(planes.size[0]).zip(wide.chunks_mut(width)) {
            for (value, column) in wide.iter_mut().zip(&columns) {
                *value = column.mix(row[column.first], row[column.second]);
            }
        }
        for row in &rows {
            let [above, below] = [row.first, row.second].map(|y| &wide[y * width..][..width]);
            results.extend(above.iter().zip(below).map(|(&a, &b)| row.mix(a, b)));
        }
    }
    results
}
