//! Puts the samples of `N` channels side by side, as a packed format has them.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::{Encoding, Ring, Sources, Stage, rows_of};

pub struct Interleave<const N: usize> {
    /// That of its sources too. It has one or two bytes.
    pub encoding: Encoding,
    /// 1 if a source is a sample short, as luma is in YUY2 of an odd width. It repeats its last.
    pub margin: usize,
}

impl<const N: usize> Interleave<N> {
    #[inline(always)]
    fn write<S: Simd, V>(simd: S, rows: Range<usize>, sources: &mut Sources, result: &mut Ring)
    where
        V: SimdBase<S, Element: Pod, ByteVector = S::u8s> + Bytes<Bytes = S::u8s>,
    {
        let columns = result.columns();
        let length = columns.len().div_ceil(N).next_multiple_of(V::LEN);
        let views = sources.fetch_each::<V::Element, N>(&rows);
        for y in rows {
            let mut writer = result.writer(y);
            let first = (columns.start / N) as isize;
            let rows = rows_of(&views, y, first, length);
            for x in (0..length).step_by(V::LEN) {
                let mut channels = [V::from_slice(simd, &rows[0][x..][..V::LEN]); N];
                for index in 1..N {
                    channels[index] = V::from_slice(simd, &rows[index][x..][..V::LEN]);
                }
                writer.store(N * x, &interleaved(simd, channels));
            }
        }
    }
}

/// Only bytes come in threes.
#[inline(always)]
fn interleaved<S: Simd, V, const N: usize>(simd: S, channels: [V; N]) -> [V; N]
where
    V: SimdBase<S, ByteVector = S::u8s> + Bytes<Bytes = S::u8s>,
{
    let mut cells = channels;
    match channels[..] {
        [a, b] => cells.copy_from_slice(&[a.zip_low(b), a.zip_high(b)]),
        [a, b, c, d] => {
            let (even_low, even_high) = a.interleave(c);
            let (odd_low, odd_high) = b.interleave(d);
            (cells[0], cells[1]) = even_low.interleave(odd_low);
            (cells[2], cells[3]) = even_high.interleave(odd_high);
        }
        _ => {
            for (part, cells) in cells.iter_mut().enumerate() {
                let mut bytes = S::u8s::splat(simd, 0);
                for (channel, codes) in channels.iter().enumerate() {
                    let places = &PLACES_IN_THREES[channel][part * V::LEN..][..V::LEN];
                    let places = S::u8s::from_slice(simd, places);
                    bytes |= codes.bitcast::<S::u8s>().swizzle_dyn_precise(places);
                }
                *cells = bytes.bitcast();
            }
        }
    }
    cells
}

/// For each channel, its sample in each byte of the cells. A place outside the vector gives zero.
const PLACES_IN_THREES: [[u8; 192]; 3] = {
    let mut places = [[u8::MAX; _]; _];
    let mut byte = 0;
    while byte < 192 {
        places[byte % 3][byte] = (byte / 3) as u8;
        byte += 1;
    }
    places
};

#[inline(always)]
fn write_any<S: Simd, const N: usize>(
    simd: S,
    rows: Range<usize>,
    sources: &mut Sources,
    result: &mut Ring,
) {
    if result.encoding() == Encoding::Byte {
        Interleave::<N>::write::<S, S::u8s>(simd, rows, sources, result);
    } else {
        Interleave::<N>::write::<S, S::u16s>(simd, rows, sources, result);
    }
}

impl<const N: usize> Stage for Interleave<N> {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        dispatch!(sources.level(), simd => write_any::<_, N>(simd, rows, sources, result));
    }

    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        (columns.start / N) as i32..columns.end.div_ceil(N) as i32
    }

    fn margin(&self) -> usize {
        self.margin
    }

    fn is_cheap(&self) -> bool {
        true
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        encoding == self.encoding
    }
}
