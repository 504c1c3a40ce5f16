//! The last step towards a display: from `N` channels in fixed point to pixels of four bytes.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::interleave::interleaved;
use super::{Encoding, Ring, Sources, Stage, Writer, load, rows_of};
use crate::cpu::ring::BLOCK;
use crate::cpu::vectors::{to_bytes, to_floats, to_shorts};

#[derive(Clone, Copy)]
pub struct ColorMatrix<const N: usize> {
    /// For each byte, the weight of each source's numbers.
    pub weights: [[f32; N]; 4],
    pub offsets: [f32; 4],
}

impl<const N: usize> ColorMatrix<N> {
    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, rows: [&[i16]; N], mut writer: Writer) {
        let is_constant = self.weights.map(|weights| weights == [0.0; N]);
        let mut constants = [S::u8s::splat(simd, 0); 4];
        for (constant, offset) in constants.iter_mut().zip(self.offsets) {
            *constant = S::u8s::splat(simd, (offset + 0.5) as u8);
        }
        for x in (0..rows[0].len()).step_by(S::u8s::LEN) {
            let mut channels = [[S::f32s::splat(simd, 0.0); 4]; N];
            for (channel, row) in channels.iter_mut().zip(rows) {
                *channel = to_floats::<S>(load(simd, &row[x..]));
            }
            let mut bytes = constants;
            for byte in 0..4 {
                if is_constant[byte] {
                    continue;
                }
                let mut sums = [S::f32s::splat(simd, self.offsets[byte] + 0.5); 4];
                for (channel, weight) in channels.iter().zip(self.weights[byte]) {
                    for (sum, values) in sums.iter_mut().zip(channel) {
                        *sum = values.mul_add(weight, *sum);
                    }
                }
                bytes[byte] = to_bytes::<S>(to_shorts::<S>(sums));
            }
            writer.store(4 * x, &interleaved(simd, bytes));
        }
    }
}

impl<const N: usize> Stage for ColorMatrix<N> {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let columns = result.columns();
        let first = columns.start as isize / 4;
        let length = (columns.len() / 4).next_multiple_of(BLOCK);
        let views = sources.fetch_each::<i16, N>(&rows);
        dispatch!(level, simd => for y in rows {
            let writer = result.writer(y);
            self.apply(simd, rows_of(&views, y, first, length), writer);
        });
    }

    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        columns.start as i32 / 4..columns.end as i32 / 4
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        encoding == Encoding::Byte
    }
}
