//! The last step towards a display: from `N` channels in fixed point to pixels of four bytes.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::{Encoding, Ring, Sources, Stage, Writer, load, rows_of};
use crate::cpu::ring::BLOCK;
use crate::cpu::vectors::{to_floats, to_pixels};

#[derive(Clone, Copy)]
pub struct ColorMatrix<const N: usize> {
    /// For each byte, the weight of each source's numbers.
    pub weights: [[f32; N]; 4],
    pub offsets: [f32; 4],
}

impl<const N: usize> ColorMatrix<N> {
    /// Only the first `WEIGHTED` bytes of a pixel depend on the sources. The x of BGRx does not.
    #[inline(always)]
    fn apply<S: Simd, const WEIGHTED: usize>(self, simd: S, rows: [&[i16]; N], mut writer: Writer) {
        let offsets = self.offsets.map(|offset| offset + 0.5);
        for x in (0..rows[0].len()).step_by(S::u8s::LEN) {
            let mut channels = [[S::f32s::splat(simd, 0.0); 4]; N];
            for (channel, row) in channels.iter_mut().zip(rows) {
                *channel = to_floats::<S>(load(simd, &row[x..]));
            }
            let mut pixels = [S::i32s::splat(simd, 0); 4];
            for (part, pixels) in pixels.iter_mut().enumerate() {
                let mut codes = [*pixels; 4];
                for (byte, codes) in codes.iter_mut().enumerate() {
                    let mut sum = S::f32s::splat(simd, offsets[byte]);
                    if byte < WEIGHTED {
                        for (channel, weight) in channels.iter().zip(self.weights[byte]) {
                            sum = channel[part].mul_add(weight, sum);
                        }
                    }
                    *codes = sum.to_int();
                }
                *pixels = to_pixels::<S>(codes);
            }
            writer.store(x, &pixels);
        }
    }
}

impl<const N: usize> Stage for ColorMatrix<N> {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let columns = result.columns();
        let first = columns.start as isize / 4;
        let length = (columns.len() / 4).next_multiple_of(BLOCK);
        let ends_with_constant = self.weights[3] == [0.0; N];
        let views = sources.fetch_each::<i16, N>(&rows);
        dispatch!(level, simd => for y in rows {
            let writer = result.writer(y);
            let rows = rows_of(&views, y, first, length);
            if ends_with_constant {
                self.apply::<_, 3>(simd, rows, writer);
            } else {
                self.apply::<_, 4>(simd, rows, writer);
            }
        });
    }

    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        columns.start as i32 / 4..columns.end as i32 / 4
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        encoding == Encoding::Byte
    }
}
