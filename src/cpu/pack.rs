//! Rounds channels and packs them into a row of bytes.
//!
//! A cell is the bytes from one sample of a channel to the next, such as one pixel of RGBA.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16, u8x16, u8x64, u32x16};

use super::packing::Packing;
use super::ring::{BLOCK, LANES};

/// One 32-bit word for each cell of a block.
type Words<S> = [u32x16<S>; BLOCK / LANES];

/// Channels that have the same step, with a row of each in whole blocks.
pub struct Cells<'a> {
    pub channels: &'a [(Packing, &'a [f32])],
    /// The number of samples. The last is repeated if there is a spare cell, as in YUY2 at an odd
    /// width.
    pub count: usize,
    /// Whether the bytes already hold channels with another step, which must be kept.
    pub joins_others: bool,
}

impl Cells<'_> {
    pub fn pack(&self, level: Level, bytes: &mut [u8]) {
        dispatch!(level, simd => match self.channels[0].0.step {
            1 => self.pack_by::<_, 1>(simd, bytes),
            2 => self.pack_by::<_, 2>(simd, bytes),
            3 => self.pack_by::<_, 3>(simd, bytes),
            4 => self.pack_by::<_, 4>(simd, bytes),
            8 => self.pack_by::<_, 8>(simd, bytes),
            step => unreachable!("no format has a step of {step}"),
        });
    }

    #[inline(always)]
    fn pack_by<S: Simd, const STEP: usize>(&self, simd: S, bytes: &mut [u8]) {
        let (whole, rest) = (self.count / BLOCK, self.count % BLOCK);
        let (blocks, tail) = bytes.split_at_mut(whole * BLOCK * STEP);
        for (index, bytes) in blocks.chunks_exact_mut(BLOCK * STEP).enumerate() {
            let block = self.block::<S, STEP>(simd, index);
            for (mut part, bytes) in block.into_iter().zip(bytes.as_chunks_mut().0) {
                if self.joins_others {
                    part |= u8x64::load_array_ref(simd, bytes);
                }
                part.store_array(bytes);
            }
        }
        if rest > 0 {
            let mut block = self.block::<S, STEP>(simd, whole).map(|part| *part);
            let block = block.as_flattened_mut();
            block.copy_within((rest - 1) * STEP..rest * STEP, rest * STEP);
            let kept = if self.joins_others { u8::MAX } else { 0 };
            for (byte, new) in tail.iter_mut().zip(block) {
                *byte = *byte & kept | *new;
            }
        }
    }

    #[inline(always)]
    fn block<S: Simd, const STEP: usize>(&self, simd: S, index: usize) -> [u8x64<S>; STEP] {
        let low @ [a, b, c, d] = self.words::<S, STEP>(simd, index, 0);
        let mut parts = [u8x64::splat(simd, 0); STEP];
        match STEP {
            1 => parts[0] = a.relaxed_narrow(b).relaxed_narrow(c.relaxed_narrow(d)),
            2 => parts
                .copy_from_slice(&[a.relaxed_narrow(b).bitcast(), c.relaxed_narrow(d).bitcast()]),
            3 => parts.copy_from_slice(&without_high_bytes(simd, low)),
            4 => parts.copy_from_slice(&[a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()]),
            _ => {
                let high = self.words::<S, STEP>(simd, index, 1);
                for (pair, (low, high)) in parts.chunks_exact_mut(2).zip(low.into_iter().zip(high))
                {
                    let (first, second) = low.interleave(high);
                    pair.copy_from_slice(&[first.bitcast(), second.bitcast()]);
                }
            }
        }
        parts
    }

    /// The first or the second word of each cell.
    #[inline(always)]
    fn words<S: Simd, const STEP: usize>(&self, simd: S, block: usize, which: u32) -> Words<S> {
        let mut words = [u32x16::splat(simd, 0); _];
        for (packing, samples) in self.channels {
            if STEP <= 4 || packing.shift / 32 == which {
                let vectors = samples[block * BLOCK..][..BLOCK].as_chunks().0;
                for (words, samples) in words.iter_mut().zip(vectors) {
                    let samples = f32x16::load_array_ref(simd, samples) + 0.5;
                    let codes: i32x16<S> = samples.max(0.0).min(packing.max_code as f32).to_int();
                    *words |= codes.cast_unsigned() << (packing.shift % 32);
                }
            }
        }
        words
    }
}

#[inline(always)]
fn without_high_bytes<S: Simd>(simd: S, words: Words<S>) -> [u8x64<S>; 3] {
    const LOW_BYTES: [u8; 16] = [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0];
    let order = u8x64::block_splat(u8x16::load_array(simd, LOW_BYTES));
    // Each store has four bytes to spare, which the next overwrites.
    let mut bytes = [0; 3 * BLOCK + 4];
    for (index, words) in words.into_iter().enumerate() {
        let sorted = words.bitcast::<u8x64<S>>().swizzle_dyn_within_blocks(order);
        for (quarter, cells) in sorted.as_chunks::<16>().0.iter().enumerate() {
            bytes[48 * index + 12 * quarter..][..16].copy_from_slice(cells);
        }
    }
    let mut parts = [u8x64::splat(simd, 0); 3];
    for (part, bytes) in parts.iter_mut().zip(bytes.as_chunks().0) {
        *part = u8x64::load_array_ref(simd, bytes);
    }
    parts
}
