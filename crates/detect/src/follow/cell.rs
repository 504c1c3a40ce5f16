//! A small part of the subject, and its sums with the pixels of a frame.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8};
use frame::{Edges, PerAxis};

use super::pose::Pose;
use super::pyramid::{Plane, Pyramid};

const LANES: usize = 8;
type Lanes = [f32; LANES];

/// A change of pose: the move across and down, then the four entries of the matrix.
pub type Change = [f32; 6];
/// What a sample has: its slope for each entry of a [`Change`], its value, and 1.
pub type Terms = [f32; 8];
pub const VALUE: usize = 6;
const ONE: usize = 7;

/// Reads a frame at offsets from the centre of a pose.
pub struct Reader<'a> {
    plane: &'a Plane,
    /// Into the plane, whose first pixel has its centre at 0.
    pose: Pose,
}

impl<'a> Reader<'a> {
    /// The frame is blurred to suit the `spacing` of the offsets.
    pub fn new(frame: &'a Pyramid, pose: &Pose, spacing: f32) -> Self {
        let level = frame.level_for(spacing * pose.scale());
        let shrink = 1.0 / (1 << level) as f32;
        Self {
            plane: &frame.levels[level],
            pose: Pose::at([-0.5; 2]).scaled(shrink).after(pose),
        }
    }

    /// The rows of a grid of `counts` samples around the centre.
    #[inline(always)]
    pub fn grid<S: Simd>(&self, simd: S, counts: PerAxis<usize>, spacing: f32) -> Vec<f32> {
        let mut values = Vec::new();
        for y in 0..counts[1] {
            for x in (0..counts[0]).step_by(LANES) {
                let xs = std::array::from_fn(|lane| grid_offset(x + lane, counts[0], spacing));
                let ys = [grid_offset(y, counts[1], spacing); LANES];
                values.extend(self.read(simd, &[xs, ys]).as_slice());
            }
            values.truncate((y + 1) * counts[0]);
        }
        values
    }

    /// Interpolates linearly. The frame's edges go on for ever.
    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, [xs, ys]: &[Lanes; 2]) -> f32x8<S> {
        let Plane { size, codes } = self.plane;
        let xs = f32x8::load_array_ref(simd, xs);
        let ys = f32x8::load_array_ref(simd, ys);
        let [[a, b], [c, d]] = self.pose.matrix;
        // The pixels to the right and below must exist.
        let [right, bottom] = [size[0] as f32 - 1.01, size[1] as f32 - 1.01];
        let x = xs
            .mul_add(a, ys.mul_add(b, self.pose.centre[0]))
            .max(0.0)
            .min(right);
        let y = xs
            .mul_add(c, ys.mul_add(d, self.pose.centre[1]))
            .max(0.0)
            .min(bottom);
        let left: i32x8<S> = x.to_int();
        let top: i32x8<S> = y.to_int();
        let mut squares = [0; LANES];
        for (square, &at) in squares
            .iter_mut()
            .zip((top * size[0] as i32 + left).as_slice())
        {
            let rows = &codes[at as usize..][..size[0] + 2];
            *square = i32::from_le_bytes([rows[0], rows[1], rows[size[0]], rows[size[0] + 1]]);
        }
        let squares = i32x8::load_array_ref(simd, &squares);
        let mut corners = [x; 4];
        for (corner, shift) in corners.iter_mut().zip([0, 8, 16, 24]) {
            *corner = ((squares >> shift) & 0xff).to_float();
        }
        let across = x - left.to_float::<f32x8<S>>();
        let upper = (corners[1] - corners[0]).mul_add(across, corners[0]);
        let lower = (corners[3] - corners[2]).mul_add(across, corners[2]);
        (lower - upper).mul_add(y - top.to_float::<f32x8<S>>(), upper)
    }
}

/// The offset from the centre of one of `count` samples.
#[inline(always)]
pub fn grid_offset(index: usize, count: usize, spacing: f32) -> f32 {
    (index as f32 + 0.5 - count as f32 / 2.0) * spacing
}

#[derive(Clone)]
pub struct Cell {
    /// Around its samples, as offsets from the subject's centre.
    pub bounds: Edges,
    /// The covariance of each pair of terms.
    pub covariances: [Terms; VALUE + 1],
    blocks: Vec<Block>,
}

/// The last block of a cell is filled with samples whose terms are all 0.
#[derive(Clone, Default)]
struct Block {
    offsets: [Lanes; 2],
    /// Less the cell's mean, except for the last, and over the number of samples.
    terms: [Terms; LANES],
}

impl Cell {
    /// Takes the offset and the terms of each sample, row by row.
    pub fn new(samples: &[(PerAxis<f32>, Terms)]) -> Self {
        let weight = 1.0 / samples.len() as f32;
        let mut means = Terms::default();
        for (_, terms) in samples {
            add_scaled(&mut means, terms, weight);
        }
        means[ONE] = 0.0;
        let mut covariances = [Terms::default(); VALUE + 1];
        let mut blocks = vec![Block::default(); samples.len().div_ceil(LANES)];
        for (index, &([x, y], mut terms)) in samples.iter().enumerate() {
            add_scaled(&mut terms, &means, -1.0);
            for (row, term) in covariances.iter_mut().zip(terms) {
                add_scaled(row, &terms, weight * term);
            }
            let block = &mut blocks[index / LANES];
            block.offsets[0][index % LANES] = x;
            block.offsets[1][index % LANES] = y;
            add_scaled(&mut block.terms[index % LANES], &terms, weight);
        }
        let point = |index: usize| Edges::new(samples[index].0.map(f64::from), [0.0; 2]);
        Self {
            bounds: point(0).union(point(samples.len() - 1)),
            covariances,
            blocks,
        }
    }

    pub fn variance(&self) -> f32 {
        self.covariances[VALUE][VALUE]
    }

    /// The covariance of the frame's values with each term but the last, and with themselves.
    #[inline(always)]
    pub fn compare<S: Simd>(&self, simd: S, reader: &Reader) -> (Terms, f32) {
        let mut sums = [f32x8::splat(simd, 0.0); 2];
        let mut squares = sums;
        for block in &self.blocks {
            let values = reader.read(simd, &block.offsets);
            for (lane, (terms, &value)) in block.terms.iter().zip(values.as_slice()).enumerate() {
                let products = f32x8::load_array_ref(simd, terms) * value;
                sums[lane % 2] += products;
                squares[lane % 2] = products.mul_add(value, squares[lane % 2]);
            }
        }
        let mut means = Terms::default();
        (sums[0] + sums[1]).store_array(&mut means);
        let variance = (squares[0] + squares[1])[ONE] - means[ONE].powi(2);
        (means, variance.max(0.0))
    }
}

#[inline(always)]
pub fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}
