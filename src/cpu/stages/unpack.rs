//! Takes the samples of one component from the rows of a plane.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use frame::{Component, Sample};

use super::{Encoding, Ring, Sources, Stage, Writer, load};
use crate::cpu::ring::BLOCK;
use crate::cpu::vectors::prefetch;

pub struct Unpack {
    pub component: Component,
    pub sample: Sample,
}

impl Unpack {
    /// `bytes` begin with a row of the plane, and may run on past its end.
    #[inline(always)]
    pub fn row<S: Simd>(
        &self,
        simd: S,
        bytes: &[u8],
        blocks: &Range<usize>,
        to_next_batch: isize,
        writer: Writer,
    ) {
        let Component { offset, step, .. } = self.component;
        let bytes = &bytes[offset as usize + step as usize * blocks.start..];
        let length = blocks.len();
        match step / self.sample.bytes() {
            1 => self.every::<_, 1>(simd, bytes, length, to_next_batch, writer),
            2 => self.every::<_, 2>(simd, bytes, length, to_next_batch, writer),
            3 => self.every::<_, 3>(simd, bytes, length, to_next_batch, writer),
            _ => self.every::<_, 4>(simd, bytes, length, to_next_batch, writer),
        }
    }

    /// Takes the first of every `STEP` samples.
    #[inline(always)]
    fn every<S: Simd, const STEP: usize>(
        &self,
        simd: S,
        bytes: &[u8],
        length: usize,
        to_next_batch: isize,
        mut writer: Writer,
    ) {
        let lanes = S::u8s::LEN;
        if self.sample.bytes() == 1 {
            for x in (0..length).step_by(lanes) {
                let cells = load_padded::<S, STEP>(simd, bytes, x * STEP, to_next_batch);
                // A cell that is as wide as the result needs no shuffle.
                match (&cells[..], writer.encoding) {
                    (&[a, b], Encoding::FIXED_BYTE | Encoding::Float) => {
                        writer.put_codes::<S>(
                            x,
                            [a.bitcast::<S::i16s>() & 0xff, b.bitcast::<S::i16s>() & 0xff],
                        );
                    }
                    ([_, _, _, _], Encoding::Float) => {
                        let mut codes = [S::f32s::splat(simd, 0.0); STEP];
                        for (codes, cells) in codes.iter_mut().zip(cells) {
                            *codes = (cells.bitcast::<S::i32s>() & 0xff).to_float();
                        }
                        writer.store(x, &codes);
                    }
                    _ => writer.put_bytes::<S>(x, firsts::<S, S::u8s, STEP>(simd, cells)),
                }
            }
        } else {
            let used_bits = (self.sample.max_code() << self.sample.shift) as u16;
            for x in (0..length).step_by(lanes) {
                let mut words = [S::u16s::splat(simd, used_bits); 2];
                for (start, words) in [2 * x, 2 * x + lanes].into_iter().zip(&mut words) {
                    let cells = load_padded::<S, STEP>(simd, bytes, start * STEP, to_next_batch);
                    *words &= firsts::<S, S::u16s, STEP>(simd, cells);
                }
                writer.put_words::<S>(x, words, self.sample);
            }
        }
    }
}

/// As a stage, it takes the rows of a plane from its source.
impl Stage for Unpack {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let blocks = result.blocks();
        let plane = sources.fetch(0, rows.clone());
        dispatch!(level, simd => for y in rows {
            self.row(simd, plane.tail(y, 0), &blocks, 0, result.writer(y));
        });
    }

    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        let step = self.component.step as i32;
        step * columns.start as i32..step * columns.end as i32
    }

    fn is_cheap(&self) -> bool {
        true
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        [Encoding::Float, Encoding::of_codes(self.sample)].contains(&encoding)
            || Encoding::fixed_for(self.sample) == Some(encoding)
    }
}

/// The bytes beyond the end count as zero.
#[inline(always)]
fn load_padded<S: Simd, const N: usize>(
    simd: S,
    bytes: &[u8],
    start: usize,
    to_next_batch: isize,
) -> [S::u8s; N] {
    prefetch(bytes, to_next_batch + start as isize, N * S::u8s::LEN);
    match bytes.get(start..start + N * S::u8s::LEN) {
        Some(bytes) => load(simd, bytes),
        None => load(simd, &padded(bytes.get(start..).unwrap_or_default())),
    }
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; 4 * BLOCK] {
    let mut padded = [0; _];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}

/// The first of every `STEP` samples. Only bytes come in threes.
#[inline(always)]
fn firsts<S: Simd, V, const STEP: usize>(simd: S, cells: [S::u8s; STEP]) -> V
where
    V: SimdBase<S, ByteVector = S::u8s> + Bytes<Bytes = S::u8s>,
{
    match cells[..] {
        [a] => a.bitcast(),
        [a, b] => a.bitcast::<V>().unzip_low(b.bitcast::<V>()),
        [a, b, c, d] => {
            let low = a.bitcast::<V>().unzip_low(b.bitcast::<V>());
            low.unzip_low(c.bitcast::<V>().unzip_low(d.bitcast::<V>()))
        }
        _ => {
            let mut places = S::u8s::from_fn(simd, |lane| 3 * lane as u8);
            let mut codes = S::u8s::splat(simd, 0);
            for part in cells {
                // A place outside the vector gives zero.
                codes |= part.swizzle_dyn_precise(places);
                places -= S::u8s::LEN as u8;
            }
            codes.bitcast()
        }
    }
}
