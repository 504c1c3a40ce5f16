//! Where the samples of a channel lie within a row of bytes, and how they are read.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};
use frame::{Component, Sample};

/// Where each sample lies within its cell of `step` bytes.
#[derive(Clone, Copy)]
pub struct Packing {
    pub step: usize,
    /// In bits, with the cell read as one little-endian number.
    pub shift: u32,
    pub max_code: u32,
}

impl Packing {
    pub const U16: Self = Self {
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
        dispatch!(level, simd => match self.step {
            1 => self.unpack_cells::<1>(bytes, samples),
            2 => self.unpack_cells::<2>(bytes, samples),
            3 => self.unpack_triples(simd, bytes, samples),
            4 => self.unpack_cells::<4>(bytes, samples),
            8 => self.unpack_cells::<8>(bytes, samples),
            step => unreachable!("no format has a step of {step}"),
        });
    }

    #[inline(always)]
    fn unpack_cells<const STEP: usize>(self, bytes: &[u8], samples: &mut [f32]) {
        for (sample, cell) in samples.iter_mut().zip(bytes.as_chunks::<STEP>().0) {
            // Lanes of 64 bits would halve the speed of the narrower cells.
            let code = match STEP {
                1 => cell[0].into(),
                8 => (u64::from_le_bytes(resized(*cell)) >> self.shift) as u32 & self.max_code,
                _ => (u32::from_le_bytes(resized(*cell)) >> self.shift) & self.max_code,
            };
            *sample = code as i32 as f32;
        }
    }

    /// The compiler finds no vectors for cells of three bytes, so they are shuffled, 16 at a time.
    #[inline(always)]
    fn unpack_triples<S: Simd>(self, simd: S, bytes: &[u8], samples: &mut [f32]) {
        let offset = self.shift as usize / 8;
        // A place outside the vector gives zero.
        let place = |part: usize, lane: usize| (3 * lane + offset).wrapping_sub(16 * part) as u8;
        let places: [[u8; 16]; 3] = array::from_fn(|part| array::from_fn(|lane| place(part, lane)));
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
}

/// Truncates `bytes`, or pads them with zeros.
#[inline(always)]
fn resized<const FROM: usize, const TO: usize>(bytes: [u8; FROM]) -> [u8; TO] {
    let (mut result, shared) = ([0; TO], FROM.min(TO));
    result[..shared].copy_from_slice(&bytes[..shared]);
    result
}
