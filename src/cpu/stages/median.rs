//! The exact median of a rectangle of whole codes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{SimdIntElement, dispatch, u8x64, u16x32};
use frame::PerAxis;

use super::{Ring, Sources, Stage, mirror, mirrored, rows_around};

/// The vectors that are counted at once, and the most samples in them.
const VECTORS: usize = 4;
const MAX_LANES: usize = VECTORS * 64;

/// The vectors in a histogram of 8-bit codes.
const PARTS: usize = 256 / 64;

/// The samples of a row whose histograms are kept at once, which bounds their memory.
const HISTOGRAM_COLUMNS: usize = 256;

pub struct Median {
    pub reach: PerAxis<usize>,
    pub bits: u32,
    pub height: usize,
}

/// A number that holds a code or a count.
trait Lane: SimdIntElement + Into<u32> {
    type Vector<S: Simd>: SimdInt<S, Element = Self>;

    fn truncated(number: u32) -> Self;
}

impl Lane for u8 {
    type Vector<S: Simd> = S::u8s;

    fn truncated(number: u32) -> Self {
        number as Self
    }
}

impl Lane for u16 {
    type Vector<S: Simd> = S::u16s;

    fn truncated(number: u32) -> Self {
        number as Self
    }
}

impl Median {
    fn window(&self) -> PerAxis<usize> {
        self.reach.map(|reach| 2 * reach + 1)
    }

    /// The source rows for `rows`, with their margins and then room for the last vectors.
    fn codes<T: Lane>(&self, rows: &Range<usize>, sources: &mut Sources, stride: usize) -> Vec<T> {
        let (level, margin) = (sources.level(), self.margin() as i32);
        let positions = self.source_rows(rows.start).start..self.source_rows(rows.end - 1).end;
        let source = sources.fetch::<f32>(0, mirrored(positions.clone(), self.height));
        let mut codes = vec![T::truncated(0); positions.len() * stride + MAX_LANES];
        for (y, codes) in positions.zip(codes.chunks_exact_mut(stride)) {
            let values = source.span(mirror(y, self.height), -margin..stride as i32 - margin);
            // Adding 2²³ leaves a whole number in a float's low bits.
            dispatch!(level, _ => for (code, value) in codes.iter_mut().zip(values) {
                *code = T::truncated((value + 8_388_608.0).to_bits());
            });
        }
        codes
    }

    fn fill_by_counting<T: Lane>(
        &self,
        rows: Range<usize>,
        sources: &mut Sources,
        stride: usize,
        result: &mut Ring,
    ) {
        let (level, codes) = (sources.level(), self.codes::<T>(&rows, sources, stride));
        for (top, y) in rows.enumerate() {
            dispatch!(level, simd => self.by_counting(simd, &codes[top * stride..], stride, result.row_mut(y)));
        }
    }

    /// The median is the largest code that at most half of the window is below. It is found bit by bit.
    #[inline(always)]
    fn by_counting<S: Simd, T: Lane>(
        &self,
        simd: S,
        codes: &[T],
        stride: usize,
        medians: &mut [f32],
    ) {
        let ([width, height], lanes) = (self.window(), VECTORS * T::Vector::<S>::LEN);
        let zero = T::Vector::<S>::splat(simd, T::truncated(0));
        let (one, half) = (
            T::Vector::<S>::splat(simd, T::truncated(1)),
            T::Vector::<S>::splat(simd, T::truncated((width * height / 2) as u32)),
        );
        for (x, medians) in (0..).step_by(lanes).zip(medians.chunks_mut(lanes)) {
            let mut found = [zero; VECTORS];
            for bit in (0..self.bits).rev() {
                let (bit, mut candidates, mut below) = (
                    T::Vector::<S>::splat(simd, T::truncated(1 << bit)),
                    found,
                    [zero; VECTORS],
                );
                for candidate in &mut candidates {
                    *candidate |= bit;
                }
                for row in 0..height {
                    for codes in codes[row * stride + x..][..lanes + width - 1].windows(lanes) {
                        for i in 0..VECTORS {
                            let codes = T::Vector::<S>::from_slice(
                                simd,
                                &codes[i * T::Vector::<S>::LEN..][..T::Vector::<S>::LEN],
                            );
                            below[i] = codes
                                .simd_lt(candidates[i])
                                .select(below[i] + one, below[i]);
                        }
                    }
                }
                for i in 0..VECTORS {
                    found[i] = below[i].simd_le(half).select(candidates[i], found[i]);
                }
            }
            for (medians, found) in medians.chunks_exact_mut(T::Vector::<S>::LEN).zip(&found) {
                for (median, &code) in medians.iter_mut().zip(found.as_slice()) {
                    *median = Into::<u32>::into(code) as i32 as f32;
                }
            }
        }
    }

    /// Each column counts, for every code, its samples up to that code. The window's counts are the
    /// sum of its columns', so a sample costs the same at any radius.
    #[inline(always)]
    fn by_histograms<S: Simd>(
        &self,
        simd: S,
        codes: &[u8],
        stride: usize,
        [across, rows]: PerAxis<Range<usize>>,
        result: &mut Ring,
    ) {
        let [width, height] = self.window();
        let (half, length) = ((width * height / 2) as u16, across.len() + width - 1);
        let (zero, mut bins) = (u8x64::splat(simd, 0), [u8x64::splat(simd, 0); PARTS]);
        for (part, bins) in bins.iter_mut().enumerate() {
            *bins = u8x64::from_fn(simd, |lane| (64 * part + lane) as u8);
        }
        // The first stands for the columns left of the row.
        let mut columns = vec![[zero; PARTS]; length + 1];
        for (x, column) in columns[1..].iter_mut().enumerate() {
            let mut counts = [zero; PARTS];
            for row in 0..height - 1 {
                for (counts, bins) in counts.iter_mut().zip(bins) {
                    *counts = bins
                        .simd_ge(codes[row * stride + x])
                        .select(*counts + 1, *counts);
                }
            }
            *column = counts;
        }
        for (top, y) in rows.enumerate() {
            let (mut window, medians) = (
                [[u16x32::splat(simd, 0); 2]; PARTS],
                &mut result.samples_mut(y)[across.clone()],
            );
            for x in 0..length {
                let entering = codes[(top + height - 1) * stride + x];
                let leaving = top.checked_sub(1).map(|row| codes[row * stride + x]);
                let (first, mut median) = ((x + 1).saturating_sub(width), 0);
                for (part, bins) in bins.into_iter().enumerate() {
                    let mut counts = columns[x + 1][part];
                    if let Some(leaving) = leaving {
                        counts = bins.simd_ge(leaving).select(counts - 1, counts);
                    }
                    let counts = bins.simd_ge(entering).select(counts + 1, counts);
                    columns[x + 1][part] = counts;
                    let (added, removed) = (counts.widen(), columns[first][part].widen());
                    window[part][0] += added.0 - removed.0;
                    window[part][1] += added.1 - removed.1;
                    for counts in window[part] {
                        median += counts.simd_le(half).to_bitmask().count_ones();
                    }
                }
                medians[first] = median as f32;
            }
        }
    }

    /// Counting in 8-bit lanes would overflow in a window of over 255 samples.
    fn uses_histograms(&self) -> bool {
        self.bits == 8 && self.window()[0] * self.window()[1] > usize::from(u8::MAX)
    }
}

impl Stage for Median {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, stride) = (sources.level(), result.blocks().len() + 2 * self.margin());
        if self.uses_histograms() {
            let (codes, length) = (self.codes(&rows, sources, stride), result.columns().len());
            for start in (0..length).step_by(HISTOGRAM_COLUMNS) {
                let area = [start..length.min(start + HISTOGRAM_COLUMNS), rows.clone()];
                dispatch!(level, simd => self.by_histograms(simd, &codes[start..], stride, area, result));
            }
        } else if self.bits > 8 {
            self.fill_by_counting::<u16>(rows, sources, stride, result);
        } else {
            self.fill_by_counting::<u8>(rows, sources, stride, result);
        }
    }

    /// The rows of a batch share their conversion to integers, and their histograms.
    fn batch(&self) -> usize {
        if self.uses_histograms() { 32 } else { 8 }
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        rows_around(y, self.reach[1])
    }

    fn margin(&self) -> usize {
        self.reach[0]
    }
}
