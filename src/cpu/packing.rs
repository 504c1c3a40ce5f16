//! Between the bytes of a row and its samples as floats.

use std::array;

use fearless_simd::{Level, dispatch, prelude::*, u8x16};

use crate::frame::{Component, Sample};

/// Where each sample lies within its cell of `step` bytes.
#[derive(Clone, Copy)]
pub struct Packing {
    pub step: usize,
    /// In bits, with the cell read as one little-endian number.
    shift: u32,
    pub max_code: u32,
}

/// Calls the function for the packing's step, compiled for the processor's vectors.
macro_rules! by_step {
    ($level:expr, $packing:ident, $cells:ident, $triples:ident, $($argument:ident),*) => {
        dispatch!($level, simd => match $packing.step {
            1 => $packing.$cells::<1>($($argument),*),
            2 => $packing.$cells::<2>($($argument),*),
            3 => $packing.$triples(simd, $($argument),*),
            4 => $packing.$cells::<4>($($argument),*),
            8 => $packing.$cells::<8>($($argument),*),
            step => unreachable!("no format has a step of {step}"),
        })
    };
}

impl Packing {
    pub const SHORTS: Self = Self {
        step: 2,
        shift: 0,
        max_code: u16::MAX as u32,
    };

    pub fn new(component: &Component, sample: Sample) -> Self {
        Self {
            step: component.step as usize,
            shift: 8 * component.offset + sample.shift,
            max_code: sample.max_code(),
        }
    }

    pub fn unpack(self, level: Level, bytes: &[u8], samples: &mut [f32]) {
        by_step!(level, self, unpack_cells, unpack_triples, bytes, samples);
    }

    /// Rounds, clamps and sets the bits of `samples` in `bytes`, which must be clear if a cell has
    /// several bytes. The last sample repeats in a spare cell, as YUY2 has at an odd width.
    pub fn pack(self, level: Level, samples: &[f32], bytes: &mut [u8]) {
        let (bytes, spare) = bytes.split_at_mut(samples.len() * self.step);
        by_step!(level, self, pack_cells, pack_triples, samples, bytes);
        if !spare.is_empty() {
            self.pack(level, &samples[samples.len() - 1..], spare);
        }
    }

    /// A constant saves instructions.
    #[inline(always)]
    fn max_code<const STEP: usize>(self) -> u32 {
        if STEP == 1 {
            u8::MAX.into()
        } else {
            self.max_code
        }
    }

    #[inline(always)]
    fn unpack_cells<const STEP: usize>(self, bytes: &[u8], samples: &mut [f32]) {
        for (sample, cell) in samples.iter_mut().zip(bytes.as_chunks::<STEP>().0) {
            // Lanes of 64 bits would halve the speed of the narrower cells.
            let bits = match STEP {
                1 => cell[0].into(),
                8 => (u64::from_le_bytes(resized(*cell)) >> self.shift) as u32,
                _ => u32::from_le_bytes(resized(*cell)) >> self.shift,
            };
            *sample = (bits & self.max_code::<STEP>()) as i32 as f32;
        }
    }

    #[inline(always)]
    fn pack_cells<const STEP: usize>(self, samples: &[f32], bytes: &mut [u8]) {
        for (cell, &sample) in bytes.as_chunks_mut::<STEP>().0.iter_mut().zip(samples) {
            let code = round(sample, self.max_code::<STEP>());
            *cell = match STEP {
                1 => [code as u8; STEP],
                8 => {
                    let others = u64::from_le_bytes(resized(*cell));
                    resized((others | u64::from(code) << self.shift).to_le_bytes())
                }
                _ => {
                    let others = u32::from_le_bytes(resized(*cell));
                    resized((others | code << self.shift).to_le_bytes())
                }
            };
        }
    }

    /// The compiler finds no vectors for cells of three bytes, so they are shuffled, 16 at a time.
    #[inline(always)]
    fn unpack_triples<S: Simd>(self, simd: S, bytes: &[u8], samples: &mut [f32]) {
        let offset = self.shift as usize / 8;
        let places = shuffles(|part, lane| (3 * lane + offset).checked_sub(16 * part));
        let (runs, rest) = samples.as_chunks_mut::<16>();
        for (run, cells) in runs.iter_mut().zip(bytes.as_chunks::<48>().0) {
            let mut codes = u8x16::splat(simd, 0);
            for (part, places) in cells.as_chunks().0.iter().zip(places) {
                codes |= u8x16::load_array_ref(simd, part).swizzle_dyn_precise(places);
            }
            for (sample, &code) in run.iter_mut().zip(&*codes) {
                *sample = code.into();
            }
        }
        self.unpack_cells::<3>(&bytes[48 * runs.len()..], rest);
    }

    #[inline(always)]
    fn pack_triples<S: Simd>(self, simd: S, samples: &[f32], bytes: &mut [u8]) {
        let places = shuffles(|part, lane| {
            let byte = 16 * part + lane;
            (byte % 3 == self.shift as usize / 8).then_some(byte / 3)
        });
        let (runs, rest) = samples.as_chunks::<16>();
        for (run, cells) in runs.iter().zip(bytes.as_chunks_mut::<48>().0) {
            let mut codes = u8x16::splat(simd, 0);
            for (code, &sample) in codes.iter_mut().zip(run) {
                *code = round(sample, u8::MAX.into()) as u8;
            }
            for (part, places) in cells.as_chunks_mut().0.iter_mut().zip(places) {
                *part = *(u8x16::load_array_ref(simd, part) | codes.swizzle_dyn_precise(places));
            }
        }
        self.pack_cells::<3>(rest, &mut bytes[48 * runs.len()..]);
    }
}

/// For each of three vectors, where each lane comes from. One from outside the vector is zero.
#[inline(always)]
fn shuffles(origin: impl Fn(usize, usize) -> Option<usize>) -> [[u8; 16]; 3] {
    array::from_fn(|part| array::from_fn(|lane| origin(part, lane).map_or(u8::MAX, |at| at as u8)))
}

/// The nearest code. `max_code` has all its bits set.
#[inline(always)]
pub fn round(value: f32, max_code: u32) -> u32 {
    // Adding it leaves the nearest whole number in the low bits. A cast would saturate, which
    // keeps the compiler from using vectors.
    const ROUNDER: f32 = (1 << 23) as f32;
    (value.clamp(0.0, max_code as f32) + ROUNDER).to_bits() & max_code
}

/// Cut off, or filled up with zeros.
#[inline(always)]
fn resized<const FROM: usize, const TO: usize>(bytes: [u8; FROM]) -> [u8; TO] {
    let (mut result, shared) = ([0; TO], FROM.min(TO));
    result[..shared].copy_from_slice(&bytes[..shared]);
    result
}
