//! `a + t · (b − a)` in fixed point, with t clamped to 0..1.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use frame::Sample;

use super::{Encoding, Recode, Ring, Sources, Stage, Writer, load};
use crate::cpu::ring::BLOCK;
use crate::cpu::vectors::{Shorts, scaled_product, widened};

/// Its sources are t, a and b. The last two are never negative, and have the same encoding
/// unless a has bytes or words.
#[derive(Default)]
pub struct Mix {
    /// Set if a and the result are 16-bit words with this sample in them, as in P010. Where t is 0,
    /// the unused bits of a are kept.
    pub words: Option<Sample>,
}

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
        if self.words.is_none() && dispatch!(level, _ => are_all(t_rows, |t| t >= 1 << t_bits)) {
            return Recode::write(2, rows, sources, result);
        }
        let [t, a, b] = sources.fetch_each::<i16, 3>(&rows);
        dispatch!(level, simd => for y in rows {
            let row = Row { t: t.row(y), b: b.row(y), t_bits, fraction_bits };
            let writer = result.writer(y);
            match self.words {
                Some(sample) => row.mix_words(simd, a.row(y), sample, writer),
                None if has_bytes => row.mix_bytes(simd, a.bytes(y), writer),
                None => row.mix_fixed(simd, a.row(y), writer),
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

/// One row of t and b, each with its bits below the point.
struct Row<'a> {
    t: &'a [i16],
    b: &'a [i16],
    t_bits: u32,
    fraction_bits: u32,
}

impl Row<'_> {
    /// For the samples from `x` on. The result is exactly a or b at the ends.
    #[inline(always)]
    fn mix<S: Simd>(&self, simd: S, x: usize, a: Shorts<S>) -> Shorts<S> {
        let t: Shorts<S> = load(simd, &self.t[x..]);
        let mut b: Shorts<S> = load(simd, &self.b[x..]);
        for index in 0..2 {
            let t = t[index].max(0).min(1 << self.t_bits);
            // In 32768ths, t − 1 fits an `i16`, and t does not.
            let shortfall = (t << (15 - self.t_bits)) ^ i16::MIN;
            b[index] += scaled_product(simd, b[index] - a[index], shortfall);
        }
        b
    }

    #[inline(always)]
    fn mix_fixed<S: Simd>(&self, simd: S, a: &[i16], mut writer: Writer) {
        for x in (0..a.len()).step_by(S::u8s::LEN) {
            let mixed = self.mix(simd, x, load(simd, &a[x..]));
            writer.put_fixed(simd, x, [mixed], self.fraction_bits);
        }
    }

    #[inline(always)]
    fn mix_bytes<S: Simd>(&self, simd: S, codes: &[u8], mut writer: Writer) {
        for x in (0..codes.len()).step_by(S::u8s::LEN) {
            let codes = &codes[x..x + S::u8s::LEN];
            let a = [widened(simd, codes, 0) << 7, widened(simd, codes, 1) << 7];
            writer.put_fixed(simd, x, [self.mix(simd, x, a)], self.fraction_bits);
        }
    }

    #[inline(always)]
    fn mix_words<S: Simd>(&self, simd: S, words: &[i16], sample: Sample, mut writer: Writer) {
        let max = sample.max_code() as i16;
        let step = S::i16s::splat(simd, 1 << (15 - self.fraction_bits));
        for x in (0..words.len()).step_by(S::u8s::LEN) {
            let t: Shorts<S> = load(simd, &self.t[x..]);
            let mut words: Shorts<S> = load(simd, &words[x..]);
            let mut a = words;
            for a in &mut a {
                *a = ((*a >> sample.shift) & max) << self.fraction_bits;
            }
            for (index, mixed) in self.mix(simd, x, a).into_iter().enumerate() {
                let codes = scaled_product(simd, mixed, step).min(max) << sample.shift;
                words[index] = t[index].simd_gt(0).select(codes, words[index]);
            }
            writer.store(x, &words);
        }
    }
}
