//! Computes one row of a layer.
//!
//! A row has a line for every 16 channels, and each line has a [`Block`] for every pixel. A line
//! starts with a block of zeros, which is a convolution's padding, and has more at its end.

use bytemuck::{Pod, Zeroable};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

pub const LANES: usize = 16;
/// A line has room for a multiple of these pixels, which every run of [`convolve`] divides.
pub const RUN: usize = 12;

/// Sixteen channels of a pixel, which fill a cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Block(pub [f32; LANES]);

/// The weights that give one block of a convolution's channels.
#[derive(Clone)]
pub struct Filter {
    pub bias: Block,
    pub weights: Vec<Block>,
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &Block) -> f32x16<S> {
    f32x16::load_array_ref(simd, &block.0)
}

/// A convolution over all channels. Pixel x takes `TAPS` values of each of the `sources`, from
/// `x * STEP` on. No result is below `floor`.
#[inline(always)]
pub fn convolve<S: Simd, const STEP: usize, const TAPS: usize>(
    simd: S,
    sources: &[&[f32]],
    filters: &[Filter],
    floor: f32,
    lines: &mut [&mut [Block]],
) {
    // Either way the sums take twelve registers, which keeps both multipliers busy.
    if S::f32s::LEN == LANES {
        convolve_runs::<S, STEP, TAPS, RUN>(simd, sources, filters, floor, lines);
    } else {
        convolve_runs::<S, STEP, TAPS, { RUN / 2 }>(simd, sources, filters, floor, lines);
    }
}

#[inline(always)]
fn convolve_runs<S: Simd, const STEP: usize, const TAPS: usize, const PIXELS: usize>(
    simd: S,
    sources: &[&[f32]],
    filters: &[Filter],
    floor: f32,
    lines: &mut [&mut [Block]],
) {
    for (filter, line) in filters.iter().zip(lines) {
        for x in (0..line.len()).step_by(PIXELS) {
            let mut sums = [load(simd, &filter.bias); PIXELS];
            for (source, weights) in sources.iter().zip(filter.weights.as_chunks::<TAPS>().0) {
                let values = &source[x * STEP..][..(PIXELS - 1) * STEP + TAPS];
                for (tap, weight) in weights.iter().enumerate() {
                    let weight = load(simd, weight);
                    for (pixel, sum) in sums.iter_mut().enumerate() {
                        *sum = weight.mul_add(values[pixel * STEP + tap], *sum);
                    }
                }
            }
            for (sum, result) in sums.iter().zip(&mut line[x..][..PIXELS]) {
                sum.max(floor).store_array(&mut result.0);
            }
        }
    }
}

/// A 3×3 convolution of each channel by itself. The `sources` start with their padding.
#[inline(always)]
pub fn depthwise<S: Simd>(
    simd: S,
    sources: [&[Block]; 3],
    filter: &Filter,
    floor: f32,
    line: &mut [Block],
) {
    const PIXELS: usize = 4;
    for (run, results) in line.as_chunks_mut::<PIXELS>().0.iter_mut().enumerate() {
        let mut sums = [load(simd, &filter.bias); PIXELS];
        for (source, weights) in sources.iter().zip(filter.weights.as_chunks::<3>().0) {
            let values = &source[run * PIXELS..][..PIXELS + 2];
            for (tap, weight) in weights.iter().enumerate() {
                let weight = load(simd, weight);
                for (pixel, sum) in sums.iter_mut().enumerate() {
                    *sum = weight.mul_add(load(simd, &values[pixel + tap]), *sum);
                }
            }
        }
        for (sum, result) in sums.iter().zip(results) {
            sum.max(floor).store_array(&mut result.0);
        }
    }
}

/// The largest of every 2×2 pixels.
#[inline(always)]
pub fn max_pool<S: Simd>(simd: S, [upper, lower]: [&[Block]; 2], line: &mut [Block]) {
    let squares = upper.as_chunks().0.iter().zip(lower.as_chunks().0);
    for (([a, b], [c, d]), result) in squares.zip(line) {
        let upper = load(simd, a).max(load(simd, b));
        let lower = load(simd, c).max(load(simd, d));
        upper.max(lower).store_array(&mut result.0);
    }
}

/// Adds a line of half the width, each of whose pixels counts twice.
#[inline(always)]
pub fn add_enlarged<S: Simd>(simd: S, fine: &[Block], coarse: &[Block], line: &mut [Block]) {
    for (x, (fine, result)) in fine.iter().zip(line).enumerate() {
        (load(simd, fine) + load(simd, &coarse[x / 2])).store_array(&mut result.0);
    }
}
