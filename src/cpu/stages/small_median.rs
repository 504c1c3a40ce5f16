//! The median of up to 5×5 bytes, by a sorting network.
//!
//! Once a window's rows are sorted, and then its columns, the median lies on one of the three
//! longest antidiagonals. The compiler drops the comparisons that do not lead there, and makes
//! those that two windows have in common only once.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use frame::PerAxis;

use super::neighbours::{Filter, GROUP, MAX_REACH, Neighbours, run};
use super::{Encoding, Ring, Sources, Stage};

pub struct SmallMedian {
    pub reach: PerAxis<usize>,
}

impl SmallMedian {
    pub const MAX_REACH: usize = MAX_REACH;
}

/// A network of `N` by `N`, for a window of `HEIGHT` rows. The places outside the window get the
/// lowest code on one side and the highest on the other, which leaves the median as it is.
#[derive(Clone, Copy)]
struct Network<const N: usize, const HEIGHT: usize> {
    reach: usize,
}

impl<S: Simd, const N: usize, const HEIGHT: usize> Filter<S> for Network<N, HEIGHT> {
    const REACH: usize = HEIGHT / 2;

    type Output = [S::u8s; 1];

    #[inline(always)]
    fn apply<const IS_INSIDE: bool>(
        self,
        around: Neighbours<S, IS_INSIDE>,
    ) -> [Self::Output; GROUP] {
        let mut rows = [[S::u8s::splat(around.simd, 0); N]; GROUP + 2 * MAX_REACH];
        for (y, row) in rows[..HEIGHT + 1].iter_mut().enumerate() {
            *row = self.sorted_row(around, y);
        }
        let [first, second] = Self::pair(around.simd, &rows[..=HEIGHT]);
        rows[HEIGHT + 1] = self.sorted_row(around, HEIGHT + 1);
        rows[HEIGHT + 2] = self.sorted_row(around, HEIGHT + 2);
        let [third, fourth] = Self::pair(around.simd, &rows[2..=HEIGHT + 2]);
        [[first], [second], [third], [fourth]]
    }
}

impl<const N: usize, const HEIGHT: usize> Network<N, HEIGHT> {
    #[inline(always)]
    fn sorted_row<S: Simd, const IS_INSIDE: bool>(
        self,
        around: Neighbours<S, IS_INSIDE>,
        y: usize,
    ) -> [S::u8s; N] {
        let mut row = [around.load(y, 0); N];
        for distance in 1..N / 2 + 1 {
            let outside =
                S::u8s::splat(around.simd, if distance > self.reach { u8::MAX } else { 0 });
            row[N / 2 - distance] = around.load(y, -(distance as i8)) & !outside;
            row[N / 2 + distance] = around.load(y, distance as i8) | outside;
        }
        sort::<S, N>(&mut row);
        row
    }

    /// The medians of two windows. The rows that they share come first, to be sorted once.
    #[inline(always)]
    fn pair<S: Simd>(simd: S, rows: &[[S::u8s; N]]) -> [S::u8s; 2] {
        let mut window = [[S::u8s::splat(simd, 0); N]; N];
        window[..(N - HEIGHT) / 2].fill([S::u8s::splat(simd, u8::MAX); N]);
        window[N - HEIGHT..].copy_from_slice(&rows[1..]);
        let lower = median::<S, N>(window);
        window[N - 1] = rows[0];
        [median::<S, N>(window), lower]
    }
}

/// Of a window whose rows are sorted.
#[inline(always)]
fn median<S: Simd, const N: usize>(window: [[S::u8s; N]; N]) -> S::u8s {
    let mut columns = window;
    for x in 0..N {
        for y in 0..N {
            columns[x][y] = window[y][x];
        }
        sort::<S, N>(&mut columns[x]);
    }
    let mut diagonal = columns[0];
    for x in 0..N {
        diagonal[x] = columns[x][N - 1 - x];
    }
    sort::<S, N>(&mut diagonal);
    if N == 3 {
        return diagonal[1];
    }
    let mut above = columns[0][N - 2];
    let mut below = columns[1][N - 1];
    for x in 1..N - 1 {
        above = above.max(columns[x][N - 2 - x]);
        below = below.min(columns[x + 1][N - 1 - x]);
    }
    let mut candidates = [above, diagonal[N / 2], below];
    sort::<S, 3>(&mut candidates);
    candidates[1]
}

/// Sorts three or five values. It takes in the last only once the others are sorted.
#[inline(always)]
fn sort<S: Simd, const N: usize>(values: &mut [S::u8s; N]) {
    order::<S, N>(values, 0, 1);
    if N == 5 {
        order::<S, N>(values, 2, 3);
        order::<S, N>(values, 0, 2);
        order::<S, N>(values, 1, 3);
        order::<S, N>(values, 1, 2);
        order::<S, N>(values, 3, 4);
        order::<S, N>(values, 2, 3);
    }
    order::<S, N>(values, 1, 2);
    order::<S, N>(values, 0, 1);
}

#[inline(always)]
fn order<S: Simd, const N: usize>(values: &mut [S::u8s; N], first: usize, second: usize) {
    let lower = values[first].min(values[second]);
    values[second] = values[first].max(values[second]);
    values[first] = lower;
}

impl Stage for SmallMedian {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let [reach, down] = self.reach;
        dispatch!(sources.level(), simd => match [reach.max(down), down] {
            [1, 0] => run(simd, Network::<3, 1> { reach }, rows, sources, result),
            [1, _] => run(simd, Network::<3, 3> { reach }, rows, sources, result),
            [_, 0] => run(simd, Network::<5, 1> { reach }, rows, sources, result),
            [_, 1] => run(simd, Network::<5, 3> { reach }, rows, sources, result),
            _ => run(simd, Network::<5, 5> { reach }, rows, sources, result),
        });
    }

    fn reach(&self) -> PerAxis<usize> {
        self.reach
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        encoding == Encoding::Byte
    }
}
