//! Between the bytes of a row and its samples as floats.

use fearless_simd::{Level, dispatch};

use crate::frame::{Component, Sample};

/// Where each sample lies within its cell of `step` bytes.
#[derive(Clone, Copy)]
pub struct Packing {
    step: u32,
    /// In bits, with the cell read as one little-endian number.
    shift: u32,
    pub max_code: u32,
}

/// Calls a function that takes the step as a constant, compiled for the processor's vectors.
macro_rules! by_step {
    ($level:expr, $packing:ident.$function:ident $arguments:tt) => {
        dispatch!($level, _ => match $packing.step {
            1 => $packing.$function::<1> $arguments,
            2 => $packing.$function::<2> $arguments,
            3 => $packing.$function::<3> $arguments,
            4 => $packing.$function::<4> $arguments,
            8 => $packing.$function::<8> $arguments,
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
            step: component.step,
            shift: 8 * component.offset + sample.shift,
            max_code: sample.max_code(),
        }
    }

    pub fn unpack(self, level: Level, bytes: &[u8], samples: &mut [f32]) {
        by_step!(level, self.unpack_cells(bytes, samples));
    }

    /// Rounds, clamps and sets the bits of `samples` in `bytes`. The last one repeats in a spare
    /// cell, as YUY2 has at an odd width.
    pub fn pack(self, level: Level, samples: &[f32], bytes: &mut [u8]) {
        let (bytes, spare) = bytes.split_at_mut(samples.len() * self.step as usize);
        for (samples, bytes) in [(samples, bytes), (&samples[samples.len() - 1..], spare)] {
            by_step!(level, self.pack_cells(samples, bytes));
        }
    }

    #[inline(always)]
    fn unpack_cells<const STEP: usize>(self, bytes: &[u8], samples: &mut [f32]) {
        for (sample, cell) in samples.iter_mut().zip(bytes.as_chunks::<STEP>().0) {
            // Lanes of 64 bits would halve the speed of the narrower cells.
            let bits = match STEP {
                8 => (u64::from_le_bytes(resized(*cell)) >> self.shift) as u32,
                _ => u32::from_le_bytes(resized(*cell)) >> self.shift,
            };
            *sample = (bits & self.max_code) as i32 as f32;
        }
    }

    #[inline(always)]
    fn pack_cells<const STEP: usize>(self, samples: &[f32], bytes: &mut [u8]) {
        for (cell, &sample) in bytes.as_chunks_mut::<STEP>().0.iter_mut().zip(samples) {
            let code = round(sample, self.max_code);
            *cell = match STEP {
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
