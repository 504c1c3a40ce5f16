//! The mean over a window of any width, from a sum that slides along.
//!
//! The sums have 64 bits. With 32, what has left the window would leave a trace, which shows as
//! colour where alpha is zero and depends on where a band began.

use std::mem;
use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::vectors::load;
use super::{Ring, Sources, Stage, mirror, mirrored};
use crate::cpu::ring::{View, whole_blocks};

/// It takes `whole` samples on each side of its centre, and `fraction` of the next.
#[derive(Clone, Copy)]
struct Window {
    whole: i32,
    fraction: f32,
    scale: f32,
}

impl Window {
    fn new(width: f64) -> Self {
        let radius = (width - 1.0) / 2.0;
        Self {
            whole: radius as i32,
            fraction: radius.fract() as f32,
            scale: width.recip() as f32,
        }
    }
}

pub struct ColumnMean {
    window: Window,
    height: usize,
}

impl ColumnMean {
    pub fn new(width: f64, height: usize) -> Self {
        let window = Window::new(width);
        Self { window, height }
    }

    /// Adds `sign` times each row at `positions`. However often one is mirrored, it is read once.
    fn add(&self, sources: &mut Sources, positions: Range<i32>, sign: f64, sums: &mut [f64]) {
        let (level, rows) = (sources.level(), mirrored(positions.clone(), self.height));
        let mut weights = vec![0.0; rows.len()];
        positions.for_each(|y| weights[mirror(y, self.height) - rows.start] += sign);
        for (y, weight) in rows.zip(weights) {
            let row = sources.row(0, y);
            dispatch!(level, _ => for (sum, &value) in sums.iter_mut().zip(row) {
                *sum += weight * f64::from(value);
            });
        }
    }
}

impl Stage for ColumnMean {
    /// Before a row is made, the sums hold all rows within its reach but the last.
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y, width) = (sources.level(), rows.start, result.blocks().len());
        let held = |y| self.reach(y).start..self.reach(y).end - 1;
        let (wanted, mut sums) = (held(y), mem::take(&mut result.tally.sums));
        match result.tally.row.replace(y + 1).map(held) {
            Some(old) if old == wanted => {}
            // A mask has skipped some rows.
            Some(old) if (old.start..old.start + self.window.whole).contains(&wanted.start) => {
                self.add(sources, old.start..wanted.start, -1.0, &mut sums);
                self.add(sources, old.end..wanted.end, 1.0, &mut sums);
            }
            _ => {
                sums = vec![0.0; width];
                self.add(sources, wanted.clone(), 1.0, &mut sums);
            }
        }

        let Window {
            fraction, scale, ..
        } = self.window;
        let means = result.row_mut(y);
        let above = sources.row(0, mirror(wanted.start, self.height));
        dispatch!(level, _ => for ((mean, sum), &above) in means.iter_mut().zip(&mut sums).zip(above) {
            *sum -= f64::from(above);
            *mean = *sum as f32 + fraction * above;
        });
        let below = sources.row(0, mirror(wanted.end, self.height));
        dispatch!(level, _ => for ((mean, sum), &below) in means.iter_mut().zip(&mut sums).zip(below) {
            *sum += f64::from(below);
            *mean = (*mean + fraction * below) * scale;
        });
        result.tally.sums = sums;
    }

    fn reach(&self, y: usize) -> Range<i32> {
        y as i32 - self.window.whole - 1..y as i32 + self.window.whole + 2
    }
}

pub struct RowMean(Window);

impl RowMean {
    pub fn new(width: f64) -> Self {
        Self(Window::new(width))
    }

    #[inline(always)]
    fn slide<S: Simd>(&self, simd: S, source: &View, y: usize, means: &mut [f32]) {
        let (
            Window {
                whole, fraction, ..
            },
            lanes,
        ) = (self.0, S::f32s::LEN);
        let left = source.shifted(y, -whole - 1);
        let [last, right] = [whole, whole + 1].map(|first| source.shifted(y, first));

        // The window of the sample before the first.
        let mut sum = S::f64s::splat(simd, total(source.span(y, -whole - 1..whole)));
        for (x, means) in (0..).step_by(lanes).zip(means.chunks_exact_mut(lanes)) {
            let [left]: [S::f32s; 1] = load(simd, &left[x..]);
            let [last]: [S::f32s; 1] = load(simd, &last[x..]);
            let [right]: [S::f32s; 1] = load(simd, &right[x..]);
            let (leaving, entering) = (left.widen(), last.widen());
            let low = advance::<S>(&mut sum, entering.0 - leaving.0);
            let high = advance::<S>(&mut sum, entering.1 - leaving.1);
            ((left + right).mul_add(fraction, low.narrow(high)) * self.0.scale).store_slice(means);
        }
    }
}

impl Stage for RowMean {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y) = (sources.level(), rows.start);
        let source = sources.fetch(0, rows);
        dispatch!(level, simd => self.slide(simd, &source, y, result.row_mut(y)));
    }

    fn margin(&self) -> usize {
        self.0.whole as usize + 1
    }

    /// The sum starts with the first block, and must take in no rubbish.
    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        let margin = self.margin() as i32;
        whole_blocks(&columns).start as i32 - margin..columns.end as i32 + margin
    }
}

/// The sum after each of `changes`. Every lane of `sum` holds the same value, before and after.
#[inline(always)]
fn advance<S: Simd>(sum: &mut S::f64s, mut changes: S::f64s) -> S::f64s {
    changes += changes.shift_elements_right::<1>(0.0);
    if S::f64s::LEN > 2 {
        changes += changes.shift_elements_right::<2>(0.0);
    }
    if S::f64s::LEN > 4 {
        changes += changes.shift_elements_right::<4>(0.0);
    }
    let sums = *sum + changes;
    *sum += changes[S::f64s::LEN - 1];
    sums
}

/// In several sums at once, which the compiler may not arrange by itself.
#[inline(always)]
fn total(values: &[f32]) -> f64 {
    let mut sums = [0.0; 16];
    let (chunks, rest) = values.as_chunks::<16>();
    for chunk in chunks {
        for (sum, &value) in sums.iter_mut().zip(chunk) {
            *sum += f64::from(value);
        }
    }
    sums.into_iter()
        .chain(rest.iter().copied().map(f64::from))
        .sum()
}
