//! Stages that read from memory: the input frame, or a channel that an earlier pass stored.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use frame::{Component, Field, Plane, Sample};

use super::{BATCH, Encoding, Ring, Sources, Stage, Writer, load};
use crate::cpu::node::{Context, NodeId};
use crate::cpu::ring::BLOCK;
use crate::cpu::vectors::prefetch;

pub struct Read {
    pub field: Field,
    pub component: Component,
    pub sample: Sample,
    /// A field that has no row in the plane uses the other field's.
    pub last_row: u32,
}

impl Read {
    /// `bytes` run from the row's first sample to the end of the frame, and have `STEP` samples
    /// from each of the component's to the next.
    #[inline(always)]
    fn unpack<S: Simd, const STEP: usize>(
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
                writer.put_bytes::<S>(x, firsts::<S, S::u8s, STEP>(simd, cells));
            }
        } else {
            let used_bits = (self.sample.max_code() << self.sample.shift) as u16;
            for x in (0..length).step_by(lanes / 2) {
                let cells = load_padded::<S, STEP>(simd, bytes, 2 * x * STEP, to_next_batch);
                writer.store(x, &[firsts::<S, S::u16s, STEP>(simd, cells) & used_bits]);
            }
        }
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

impl Stage for Read {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let context = sources.context;
        let Component {
            plane,
            offset,
            step,
            ..
        } = self.component;
        let blocks = result.blocks();
        let length = blocks.len();
        let to_next_batch =
            context.planes[plane].stride * (BATCH as isize * self.field.row_step as isize);
        dispatch!(context.level, simd => for y in rows {
            let row = self.field.frame_row(y as u32).min(self.last_row);
            let start = context.planes[plane].row_start(row) + offset as usize;
            let bytes = &context.input[start + step as usize * blocks.start..];
            let writer = result.writer(y);
            match step / self.sample.bytes() {
                1 => self.unpack::<_, 1>(simd, bytes, length, to_next_batch, writer),
                2 => self.unpack::<_, 2>(simd, bytes, length, to_next_batch, writer),
                3 => self.unpack::<_, 3>(simd, bytes, length, to_next_batch, writer),
                _ => self.unpack::<_, 4>(simd, bytes, length, to_next_batch, writer),
            }
        });
    }

    fn is_cheap(&self) -> bool {
        true
    }

    fn original<'a>(&self, context: &Context<'a>, encoding: Encoding) -> Option<(&'a [u8], Plane)> {
        let plane = context.planes[self.component.plane];
        let rows = Plane {
            offset: plane.row_start(self.field.first_row.min(self.last_row)),
            stride: plane.stride * self.field.row_step as isize,
        };
        (self.component.step == 1 && encoding == Encoding::Byte).then_some((context.input, rows))
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        match Encoding::of_codes(self.sample) {
            Encoding::Byte => matches!(
                encoding,
                Encoding::Byte | Encoding::FIXED_BYTE | Encoding::Float
            ),
            words => encoding == words,
        }
    }
}

pub struct Load {
    pub stored: NodeId,
}

impl Stage for Load {
    fn original<'a>(&self, context: &Context<'a>, encoding: Encoding) -> Option<(&'a [u8], Plane)> {
        let stride = (context.nodes[self.stored].size[0] * encoding.bytes()) as isize;
        Some((context.stores[self.stored], Plane { offset: 0, stride }))
    }

    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let [width, _] = sources.context.nodes[self.stored].size;
        let store = sources.context.stores[self.stored];
        let columns = result.columns();
        let size = result.encoding().bytes();
        for y in rows {
            let bytes = &store[(y * width + columns.start) * size..][..columns.len() * size];
            result.writer(y).bytes[..bytes.len()].copy_from_slice(bytes);
        }
    }

    fn is_cheap(&self) -> bool {
        true
    }
}
