//! Takes a stage's results from registers to a row, in the encoding that the row has.

use fearless_simd::prelude::*;
use frame::Sample;

use super::encoding::Encoding;
use super::vectors::{Floats, Shorts, prefetch, scaled_product, to_bytes, to_floats, to_shorts};

/// The most that is stored at once: eight of the widest vectors.
const MAX_BYTES: usize = 8 * 64;

/// A row of a ring or of the output. Samples beyond its end are dropped, so no loop has a remainder.
#[derive(Default)]
pub struct Writer<'a> {
    pub bytes: &'a mut [u8],
    pub encoding: Encoding,
    /// The bytes to the same row of the next batch, or 0 if that is in the cache already.
    pub to_next_batch: isize,
}

impl Writer<'_> {
    /// Stores vectors that have the row's encoding, from sample `x` on.
    #[inline(always)]
    pub fn store<S: Simd, V: SimdBase<S>>(&mut self, x: usize, vectors: &[V]) {
        let start = x * size_of::<V::Element>();
        if let Some(place) = self.bytes.get_mut(start..start + size_of_val(vectors)) {
            if self.to_next_batch != 0 {
                prefetch(place, self.to_next_batch, place.len());
            }
            store_bytes(vectors, place);
        } else if let Some(rest) = self.bytes.get_mut(start..) {
            let mut bytes = [0; MAX_BYTES];
            store_bytes(vectors, &mut bytes);
            copy_start(&bytes, rest);
        }
    }

    /// Takes the codes of an 8-bit frame.
    #[inline(always)]
    pub fn put_bytes<S: Simd>(&mut self, x: usize, codes: S::u8s) {
        if self.encoding == Encoding::Byte {
            return self.store(x, &[codes]);
        }
        let (low, high) = codes.widen();
        self.put_codes::<S>(x, [low.cast_signed(), high.cast_signed()]);
    }

    /// The same in 16-bit numbers, for a row that has no bytes.
    #[inline(always)]
    pub fn put_codes<S: Simd>(&mut self, x: usize, [low, high]: Shorts<S>) {
        match self.encoding {
            Encoding::FIXED_BYTE => self.store(x, &[low << 7, high << 7]),
            _ => self.store(x, &to_floats::<S>([low, high])),
        }
    }

    /// Takes the samples of a deeper frame.
    #[inline(always)]
    pub fn put_words<S: Simd>(&mut self, x: usize, words: [S::u16s; 2], sample: Sample) {
        let low = words[0] >> sample.shift;
        let high = words[1] >> sample.shift;
        match self.encoding {
            Encoding::Word(own) if own == sample => self.store(x, &words),
            Encoding::Fixed(bits) => self.store(x, &[low << bits, high << bits]),
            _ => {
                let (a, b) = low.widen();
                let (c, d) = high.widen();
                let codes: Floats<S> = [
                    a.cast_signed().to_float(),
                    b.cast_signed().to_float(),
                    c.cast_signed().to_float(),
                    d.cast_signed().to_float(),
                ];
                self.put_floats::<S>(x, codes);
            }
        }
    }

    /// Takes fixed-point numbers, and rounds them unless the row has those too.
    #[inline(always)]
    pub fn put_fixed<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        x: usize,
        mut values: [Shorts<S>; N],
        fraction_bits: u32,
    ) {
        if !self.encoding.is_rounded() {
            return self.store(x, values.as_flattened());
        }
        let step = S::i16s::splat(simd, 1 << (15 - fraction_bits));
        for value in values.as_flattened_mut() {
            *value = scaled_product(simd, *value, step);
        }
        if let Encoding::Word(sample) = self.encoding {
            for value in values.as_flattened_mut() {
                *value = (*value).max(0).min(sample.max_code() as i16) << sample.shift;
            }
            self.store(x, values.as_flattened());
        } else {
            let mut codes = [S::u8s::splat(simd, 0); N];
            for index in 0..N {
                codes[index] = to_bytes::<S>(values[index]);
            }
            self.store(x, &codes);
        }
    }

    /// Rounds and clamps, unless the row has floats.
    #[inline(always)]
    pub fn put_floats<S: Simd>(&mut self, x: usize, mut values: Floats<S>) {
        let max = match self.encoding {
            Encoding::Float => return self.store(x, &values),
            Encoding::Word(sample) => sample.max_code() as f32,
            _ => i16::MAX.into(),
        };
        for value in &mut values {
            *value = value.mul_add(self.encoding.one(), 0.5).max(0.0).min(max);
        }
        match self.encoding {
            Encoding::Byte => self.store(x, &[to_bytes::<S>(to_shorts::<S>(values))]),
            Encoding::Word(sample) => {
                let [a, b, c, d] = values;
                let low = a.to_int::<S::i32s>().narrow(b.to_int());
                let high = c.to_int::<S::i32s>().narrow(d.to_int());
                self.store(x, &[low << sample.shift, high << sample.shift]);
            }
            _ => self.store(x, &to_shorts::<S>(values)),
        }
    }
}

#[inline(always)]
pub fn store_bytes<S: Simd, V: SimdBase<S>>(vectors: &[V], bytes: &mut [u8]) {
    let length = size_of::<V>();
    for (index, vector) in vectors.iter().enumerate() {
        vector
            .bitcast::<V::ByteVector>()
            .store_slice(&mut bytes[index * length..][..length]);
    }
}

#[cold]
#[inline(never)]
fn copy_start(source: &[u8], target: &mut [u8]) {
    target.copy_from_slice(&source[..target.len()]);
}
