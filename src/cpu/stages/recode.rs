//! Stages that give a row its encoding: from another row, or from a constant.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::{Encoding, Ring, Sources, Stage, Writer, load};
use crate::cpu::vectors::{Floats, Shorts, to_floats};

/// Writes its source's channel in this encoding.
pub struct Recode(pub Encoding);

impl Recode {
    /// Writes `rows` of any one of a stage's sources to its result.
    pub fn write(source: usize, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let encoding = sources.encoding(source);
        let view = sources.fetch::<u8>(source, rows.clone());
        dispatch!(level, simd => for y in rows {
            let writer = result.writer(y);
            recode(simd, view.bytes(y), encoding, writer);
        });
    }
}

#[inline(always)]
fn recode<S: Simd>(simd: S, row: &[u8], encoding: Encoding, mut writer: Writer) {
    let lanes = S::u8s::LEN;
    let starts = (0..).step_by(lanes);
    match encoding {
        _ if encoding == writer.encoding => {
            let length = row.len().min(writer.bytes.len());
            writer.bytes[..length].copy_from_slice(&row[..length]);
        }
        Encoding::Byte => {
            for (x, codes) in starts.zip(row.chunks_exact(lanes)) {
                writer.put_bytes::<S>(x, S::u8s::from_slice(simd, codes));
            }
        }
        Encoding::Word(sample) => {
            for (x, words) in starts.zip(bytemuck::cast_slice(row).chunks_exact(lanes)) {
                writer.put_words::<S>(x, load(simd, words), sample);
            }
        }
        Encoding::Fixed(bits) => {
            let unit = encoding.one().recip();
            for (x, values) in starts.zip(bytemuck::cast_slice(row).chunks_exact(lanes)) {
                if writer.encoding.is_rounded() {
                    writer.put_fixed(simd, x, [load(simd, values)], bits);
                } else if writer.encoding == Encoding::Fixed(bits + 1) {
                    let [a, b]: Shorts<S> = load(simd, values);
                    writer.store(x, &[a.saturating_add(a), b.saturating_add(b)]);
                } else {
                    let [a, b, c, d]: Floats<S> = to_floats::<S>(load(simd, values));
                    writer.put_floats::<S>(x, [a * unit, b * unit, c * unit, d * unit]);
                }
            }
        }
        Encoding::Float => {
            for (x, values) in starts.zip(bytemuck::cast_slice(row).chunks_exact(lanes)) {
                writer.put_floats::<S>(x, load(simd, values));
            }
        }
    }
}

impl Stage for Recode {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        Self::write(0, rows, sources, result);
    }

    fn is_cheap(&self) -> bool {
        true
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        encoding == self.0
    }
}

pub struct Constant(pub f32);

impl Stage for Constant {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        if result.is_full() {
            return;
        }
        let length = result.blocks().len();
        dispatch!(sources.level(), simd => for y in rows {
            repeat(simd, self.0, length, result.writer(y));
        });
    }

    fn is_cheap(&self) -> bool {
        true
    }

    fn can_write(&self, _: Encoding) -> bool {
        true
    }
}

#[inline(always)]
fn repeat<S: Simd>(simd: S, value: f32, length: usize, mut writer: Writer) {
    let lanes = S::u8s::LEN;
    let mut pattern = S::u8s::splat(simd, 0);
    let mut encoder = Writer {
        bytes: pattern.as_mut_slice(),
        ..writer
    };
    encoder.put_floats::<S>(0, [S::f32s::splat(simd, value); 4]);
    for start in (0..length * writer.encoding.bytes()).step_by(lanes) {
        writer.store(start, &[pattern]);
    }
}
