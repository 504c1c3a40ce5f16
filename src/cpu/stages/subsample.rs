//! One value for each sample of a subsampled channel, from the pixels that share it.

use std::ops::Range;

use fearless_simd::dispatch;
use frame::PerAxis;

use super::{Ring, Sources, Stage};
use crate::plan::Reduction;

pub struct Subsample {
    pub reduction: Reduction,
    pub subsampling: PerAxis<usize>,
    pub footprint: PerAxis<usize>,
    pub source_size: PerAxis<usize>,
}

impl Subsample {
    /// The pixels of one sample along `axis`. The last sample may have fewer.
    fn pixels(&self, axis: usize, sample: usize) -> Range<usize> {
        let (footprint, length) = (self.footprint[axis], self.source_size[axis]);
        let first = (sample * self.subsampling[axis] / footprint * footprint).min(length - 1);
        first..length.min(first + footprint)
    }

    #[inline(always)]
    fn reduce(
        &self,
        rows: &[&[f32]],
        first: usize,
        result: &mut [f32],
        join: impl Fn(f32, f32) -> f32,
    ) {
        let mut done = 0;
        if self.subsampling[0] == 2 && self.footprint[0] == 2 && rows.len() <= 2 {
            let [upper, lower] =
                [rows[0], rows[rows.len() - 1]].map(|row| row[2 * first..].as_chunks().0);
            done = upper.len().min(result.len());
            for ((value, &[a, b]), &[c, d]) in result[..done].iter_mut().zip(upper).zip(lower) {
                *value = join(join(a, c), join(b, d));
            }
        }
        for (x, value) in result.iter_mut().enumerate().skip(done) {
            let pixels = rows.iter().flat_map(|row| &row[self.pixels(0, first + x)]);
            *value = pixels.copied().reduce(&join).unwrap_or(0.0);
        }
    }
}

impl Stage for Subsample {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y, first) = (sources.level(), rows.start, result.columns().start);
        let source = sources.fetch(0, self.pixels(1, y));
        let rows = Vec::from_iter(self.pixels(1, y).map(|y| source.whole_row(y)));
        let result = result.samples_mut(y);
        dispatch!(level, _ => match self.reduction {
            // Only native formats take a mean, and their samples have two pixels a side at most.
            Reduction::Mean => self.reduce(&rows, first, result, |a, b| (a + b) / 2.0),
            Reduction::Max => self.reduce(&rows, first, result, f32::max),
        });
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        let rows = self.pixels(1, y);
        rows.start as i32..rows.end as i32
    }

    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        self.pixels(0, columns.start).start as i32..self.pixels(0, columns.end - 1).end as i32
    }
}
