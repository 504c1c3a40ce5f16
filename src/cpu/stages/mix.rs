//! `a + t · (b − a)` in fixed point, with t clamped to 0..1.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::lane::Summand;
use super::{Encoding, Recode, Ring, Sources, Stage, Writer, load};
use crate::cpu::ring::BLOCK;
use crate::cpu::vectors::{Shorts, scaled_product};

/// Its sources are t, a and b. The last two are never negative, and have the same encoding
/// unless a has bytes.
pub struct Mix;

impl Stage for Mix {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let width = result.columns().len();
        let has_bytes = sources.encoding(1) == Encoding::Byte;
        let [t_bits, fraction_bits] = [0, 2].map(|source| sources.encoding(source).fraction_bits());
        let view = sources.fetch::<i16>(0, rows.clone());
        let t_rows = rows.clone().map(|y| &view.row(y)[..width]);
        // A source that is not fetched is not computed, unless it was stored.
        if dispatch!(level, _ => are_all(t_rows.clone(), |t| t <= 0)) {
            return Recode::write(1, rows, sources, result);
        }
        if dispatch!(level, _ => are_all(t_rows, |t| t >= 1 << t_bits)) {
            return Recode::write(2, rows, sources, result);
        }
        let [t, a, b] = sources.fetch_each::<i16, 3>(&rows);
        dispatch!(level, simd => for y in rows {
            let writer = result.writer(y);
            if has_bytes {
                mix(simd, t.row(y), a.bytes(y), b.row(y), [t_bits, fraction_bits], writer);
            } else {
                mix(simd, t.row(y), a.row(y), b.row(y), [t_bits, fraction_bits], writer);
            }
        });
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        encoding.is_rounded()
    }
}

/// It stops early only between long runs, and so can use vectors.
#[inline(always)]
fn are_all<'a>(rows: impl Iterator<Item = &'a [i16]>, test: impl Fn(i16) -> bool) -> bool {
    for run in rows.flat_map(|row| row.chunks(8 * BLOCK)) {
        let (least, most) = run.iter().fold((i16::MAX, i16::MIN), |(least, most), &t| {
            (least.min(t), most.max(t))
        });
        if !test(least) || !test(most) {
            return false;
        }
    }
    true
}

/// The result is exactly a or b at the ends.
#[inline(always)]
fn mix<S: Simd, A: Summand<Lane = i16>>(
    simd: S,
    t: &[i16],
    a: &[A],
    b: &[i16],
    [t_bits, fraction_bits]: [u32; 2],
    mut writer: Writer,
) {
    let lanes = S::u8s::LEN;
    let vectors = t
        .chunks_exact(lanes)
        .zip(a.chunks_exact(lanes))
        .zip(b.chunks_exact(lanes));
    for (index, ((t, a), b)) in vectors.enumerate() {
        let x = index * lanes;
        let t: Shorts<S> = load(simd, t);
        let mut b: Shorts<S> = load(simd, b);
        for index in 0..2 {
            // In 32768ths, t − 1 fits an `i16`, and t does not.
            let shortfall = (t[index].max(0).min(1 << t_bits) << (15 - t_bits)) ^ i16::MIN;
            b[index] += scaled_product(simd, b[index] - A::single(simd, a, index), shortfall);
        }
        writer.put_fixed(simd, x, [b], fraction_bits);
    }
}
