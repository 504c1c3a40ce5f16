//! Any filter down the columns: each row of the result is a weighted sum of whole rows.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::vectors::{accumulate, has_many_registers, load, store, zeros};
use super::{GROUP, Matrix, Ring, Sources, Stage, hull};
use crate::plan::{Filter, Window};

/// A strong reduction depends on too many source rows to hold. It reads them once for this many
/// groups of result rows, and adds each chunk to the groups that need it.
const REDUCTION_GROUPS: usize = 4;

/// The source rows in such a chunk.
const CHUNK_ROWS: usize = 16;

pub struct ColumnFilter {
    windows: Vec<Window>,
    source_height: usize,
    groups: usize,
}

impl ColumnFilter {
    pub fn new(filter: &Filter, source_height: usize) -> Self {
        let height = filter.result_length(source_height as u32) as usize;
        Self {
            windows: (0..height as u32)
                .map(|y| filter.window(y, source_height as u32))
                .collect(),
            source_height,
            groups: match source_height > 3 * height {
                true => REDUCTION_GROUPS,
                false => 1,
            },
        }
    }
}

impl Stage for ColumnFilter {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let matrix = |first: usize| {
            let windows = (first..rows.end.min(first + GROUP))
                .map(|y| (self.windows[y].first, &self.windows[y].weights[..]));
            (first, Matrix::<GROUP>::new(windows, self.source_height))
        };
        let groups = Vec::from_iter(rows.clone().step_by(GROUP).map(matrix));
        let span = hull(groups.iter().map(|(_, matrix)| matrix.samples.clone()));
        let (level, window) = (sources.level(), sources.rows_held);

        for start in span.clone().step_by(window) {
            let chunk = start..span.end.min(start + window);
            let source = sources.fetch(0, chunk.clone());
            for (first, Matrix { samples, weights }) in &groups {
                let shared = chunk.start.max(samples.start)..chunk.end.min(samples.end);
                if shared.is_empty() {
                    continue;
                }
                let done = shared.start - samples.start;
                let terms = Vec::from_iter(shared.map(|y| source.row(y)).zip(&weights[done..]));
                let sums = result.rows_mut(*first);
                dispatch!(level, simd => add_rows(simd, &terms, sums, done > 0));
            }
        }
    }

    fn batch(&self) -> usize {
        self.groups * GROUP
    }

    fn min_rows_held(&self) -> usize {
        CHUNK_ROWS
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        let Window { first, weights } = &self.windows[y];
        *first..first + weights.len() as i32
    }
}

/// A row, and its weight in each sum.
type Term<'a> = (&'a [f32], &'a [f32; GROUP]);

#[inline(always)]
fn add_rows<S: Simd>(simd: S, terms: &[Term], sums: [&mut [f32]; GROUP], resumes: bool) {
    if has_many_registers::<S>() {
        add_rows_by::<S, 4>(simd, terms, sums, resumes);
    } else {
        add_rows_by::<S, 2>(simd, terms, sums, resumes);
    }
}

#[inline(always)]
fn add_rows_by<S: Simd, const VECTORS: usize>(
    simd: S,
    terms: &[Term],
    mut result: [&mut [f32]; GROUP],
    resumes: bool,
) {
    let lanes = S::f32s::LEN;
    for start in (0..result[0].len()).step_by(VECTORS * lanes) {
        let columns = start..start + VECTORS * lanes;
        let mut sums = zeros::<S, VECTORS>(simd);
        if resumes {
            for (sums, row) in sums.iter_mut().zip(&result) {
                *sums = load(simd, &row[columns.clone()]);
            }
        }
        for (row, weights) in terms {
            accumulate(simd, &mut sums, &row[columns.clone()], weights);
        }
        for (sums, row) in sums.iter().zip(&mut result) {
            store(sums, &mut row[columns.clone()]);
        }
    }
}
