//! The weighted sum of samples at offsets: any filter down the columns, or a few far taps.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use frame::PerAxis;

use super::lane::{Lane, Weight};
use super::summand::{Summand, VectorOf, add_pair, add_single};
use super::{BATCH, Encoding, Ring, Sources, Stage, Writer, hull, mirror, mirrored};
use crate::cpu::node::MAX_ROWS_HELD;
use crate::cpu::vectors::vector;
use crate::plan::Tap;

/// If a batch depends on too many source rows to hold, it takes this many at a time.
const CHUNK_ROWS: usize = 16;

/// A reduction then computes this many rows at once, so that it reads few source rows twice.
const REDUCTION_BATCH: usize = 32;

pub struct WeightedSum<T: Summand> {
    /// One for all rows, or one for each.
    kernels: Vec<Kernel<T>>,
    source_height: usize,
    /// That of the sums.
    encoding: Encoding,
    is_chunked: bool,
    batch: usize,
    margin: usize,
}

struct Kernel<T: Summand> {
    /// From the left edge of the margin, and from the kernel's top. First come pairs of mirrored taps
    /// with the same weight, which take one product. The single taps follow from top to bottom.
    places: Vec<PerAxis<usize>>,
    pair_weights: Vec<Weight<T::Lane>>,
    single_weights: Vec<Weight<T::Lane>>,
    /// For each row and then for the end, how many single taps lie above it.
    counts_above: Vec<usize>,
    rows: Range<i32>,
}

impl<T: Summand> Kernel<T> {
    fn new(mut taps: &[Tap], margin: usize, may_pair: bool) -> Self {
        let rows = rows_of(taps);
        let mut paired: Vec<&Tap> = Vec::new();
        while let [first, inner @ .., last] = taps
            && may_pair
            && (first.weight - last.weight).abs() <= 1e-6 * first.weight
        {
            paired.extend([first, last]);
            taps = inner;
        }
        let of_pairs = paired
            .iter()
            .step_by(2)
            .map(|tap| tap.weight / T::PAIR_SCALE);
        let of_singles = taps.iter().map(|tap| tap.weight);
        let mut weights = T::Lane::weights(of_pairs.chain(of_singles)).map(Weight::new);
        let place =
            |&Tap { offset: [x, y], .. }| [(x + margin as i32) as usize, (y - rows.start) as usize];
        let count_above = |row| taps.partition_point(|tap| tap.offset[1] < row);
        Self {
            places: paired.iter().copied().chain(taps).map(place).collect(),
            pair_weights: weights.by_ref().take(paired.len() / 2).collect(),
            single_weights: weights.collect(),
            counts_above: (rows.start..=rows.end).map(count_above).collect(),
            rows,
        }
    }
}

fn rows_of(taps: &[Tap]) -> Range<i32> {
    taps[0].offset[1]..taps[taps.len() - 1].offset[1] + 1
}

impl<T: Summand> WeightedSum<T> {
    /// `taps` has one list for all rows or one for each, from top to bottom. Offsets count from
    /// the result's own position.
    pub fn new(taps: &[Vec<Tap>], source_height: usize, encoding: Encoding) -> Self {
        let pitch = if taps.len() == 1 {
            1
        } else {
            source_height.div_ceil(taps.len())
        };
        let tallest = taps
            .iter()
            .map(|taps| rows_of(taps).len())
            .max()
            .unwrap_or(1);
        let is_chunked = tallest + BATCH * pitch > MAX_ROWS_HELD;
        let distances = taps
            .iter()
            .flatten()
            .map(|tap| tap.offset[0].unsigned_abs());
        let margin = distances.max().unwrap_or(0) as usize;
        Self {
            kernels: taps
                .iter()
                .map(|taps| Kernel::new(taps, margin, !is_chunked))
                .collect(),
            source_height,
            encoding,
            is_chunked,
            batch: if is_chunked && pitch > 1 {
                REDUCTION_BATCH
            } else {
                T::Lane::BATCH
            },
            margin,
        }
    }

    fn kernel(&self, y: usize) -> &Kernel<T> {
        &self.kernels[y.min(self.kernels.len() - 1)]
    }

    /// Adds the taps in `chunk` of the source, before mirroring, to the `rows` of the result.
    fn add(&self, rows: Range<usize>, chunk: Range<i32>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let fraction_bits = self.encoding.fraction_bits();
        let blocks = result.blocks();
        let top_of = |y: usize| y as i32 + self.kernel(y).rows.start - chunk.start;
        let singles_of = |y: usize| {
            let kernel = self.kernel(y);
            let count_above =
                |row: i32| kernel.counts_above[(row.max(0) as usize).min(kernel.rows.len())];
            count_above(-top_of(y))..count_above(chunk.len() as i32 - top_of(y))
        };
        let has_terms = |&y: &usize| !self.is_chunked || !singles_of(y).is_empty();
        // Between far taps lie rows that nothing needs.
        let Some((first, last)) = rows
            .clone()
            .find(has_terms)
            .zip(rows.clone().rfind(has_terms))
        else {
            return;
        };
        let view = sources.fetch::<T>(0, mirrored(chunk.clone(), self.source_height));
        let first_column = blocks.start as isize - self.margin as isize;
        let mut source = [&[][..]; MAX_ROWS_HELD];
        for (row, y) in source.iter_mut().zip(chunk.clone()) {
            *row = view.tail(mirror(y, self.source_height), first_column);
        }
        let mut taps = Vec::with_capacity(BATCH * chunk.len().min(self.kernel(first).places.len()));
        for first in (first..=last).step_by(BATCH) {
            let rows = first..(last + 1).min(first + BATCH);
            let mut terms = [Terms::NONE; BATCH];
            taps.clear();
            for (terms, y) in terms.iter_mut().zip(rows.clone()) {
                let kernel = self.kernel(y);
                let singles = singles_of(y);
                let top = top_of(y) as isize;
                let places =
                    &kernel.places[singles.start..2 * kernel.pair_weights.len() + singles.end];
                let is_last = has_terms(&y) && singles.end == kernel.single_weights.len();
                let products = kernel.pair_weights.len() + kernel.single_weights.len();
                *terms = Terms {
                    first_tap: taps.len(),
                    pair_weights: &kernel.pair_weights,
                    single_weights: &kernel.single_weights[singles],
                    resumes: top < 0,
                    finishes: is_last.then_some(products),
                };
                taps.extend(
                    places
                        .iter()
                        .map(|&[x, y]| &source[y.wrapping_add_signed(top)][x..]),
                );
            }
            let terms = &terms[..rows.len()];
            let mut writers = result.writers::<BATCH>(rows);
            dispatch!(level, simd => add_terms(simd, &taps, terms, &mut writers, blocks.len(), fraction_bits));
        }
    }
}

/// Those that a row of the result has in one chunk of the source.
struct Terms<'a, T: Summand> {
    first_tap: usize,
    pair_weights: &'a [Weight<T::Lane>],
    single_weights: &'a [Weight<T::Lane>],
    /// Whether the row holds the sum of earlier chunks.
    resumes: bool,
    /// If these are the row's last terms, the number of its products in all chunks.
    finishes: Option<usize>,
}

/// It goes through all rows before it moves right, so that they share what is in the nearest cache.
#[inline(always)]
fn add_terms<S: Simd, T: Summand>(
    simd: S,
    taps: &[&[T]],
    rows: &[Terms<T>],
    writers: &mut [Writer],
    length: usize,
    fraction_bits: u32,
) {
    let lanes = VectorOf::<S, T>::LEN;
    for x in (0..length).step_by(8 * lanes) {
        for (terms, writer) in rows.iter().zip(&mut *writers) {
            match (length - x) / lanes {
                ..=4 => terms.add::<S, 2>(simd, taps, x, writer, fraction_bits),
                _ => terms.add::<S, 4>(simd, taps, x, writer, fraction_bits),
            }
        }
    }
}

impl<T: Summand> Terms<'_, T> {
    const NONE: Self = Self {
        first_tap: 0,
        pair_weights: &[],
        single_weights: &[],
        resumes: false,
        finishes: None,
    };

    /// For `N` pairs of vectors from column `x` on.
    #[inline(always)]
    fn add<S: Simd, const N: usize>(
        &self,
        simd: S,
        taps: &[&[T]],
        x: usize,
        writer: &mut Writer,
        fraction_bits: u32,
    ) {
        let columns = x..x + 2 * N * VectorOf::<S, T>::LEN;
        let (pairs, singles) = taps[self.first_tap..].split_at(2 * self.pair_weights.len());
        let mut sums = [[VectorOf::<S, T>::splat(simd, Default::default()); 2]; N];
        if self.resumes {
            let earlier = &bytemuck::cast_slice(writer.bytes)[columns.clone()];
            for (index, sum) in sums.as_flattened_mut().iter_mut().enumerate() {
                *sum = vector(simd, earlier, index);
            }
        }
        for ([first, second], weight) in pairs.as_chunks().0.iter().zip(self.pair_weights) {
            let samples = [&first[columns.clone()], &second[columns.clone()]];
            add_pair(simd, &mut sums, samples, weight.splat(simd));
        }
        for (tap, weight) in singles.iter().zip(self.single_weights) {
            add_single(simd, &mut sums, &tap[columns.clone()], weight.splat(simd));
        }
        if let Some(products) = self.finishes {
            for sums in &mut sums {
                *sums = T::finish::<S>(*sums, products);
            }
        }
        T::Lane::put(simd, writer, x, sums, fraction_bits);
    }
}

impl<T: Summand> Stage for WeightedSum<T> {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let span = hull(rows.clone().map(|y| self.source_rows(y)));
        if !self.is_chunked {
            return self.add(rows, span, sources, result);
        }
        sources.prefetch(0, mirrored(span.clone(), self.source_height));
        for start in span.clone().step_by(CHUNK_ROWS) {
            let chunk = start..span.end.min(start + CHUNK_ROWS as i32);
            self.add(rows.clone(), chunk, sources, result);
        }
    }

    fn batch(&self) -> usize {
        self.batch
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        let rows = &self.kernel(y).rows;
        y as i32 + rows.start..y as i32 + rows.end
    }

    fn min_rows_held(&self) -> usize {
        CHUNK_ROWS
    }

    fn margin(&self) -> usize {
        self.margin
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        T::Lane::PER_WORD == 2 && encoding.is_rounded() && !self.is_chunked
    }
}
