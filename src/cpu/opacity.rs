//! Whether a frame with alpha is opaque. Most are, and then a blur has far less to do.

use std::ops::Range;

use fearless_simd::dispatch;
use frame::{ALPHA, Layout, Plane};

use super::bands::useful_threads;
use super::processor::Team;

/// Holds a whole number of pixels in every format with alpha.
const CHUNK: usize = 128;

pub fn is_opaque(team: &Team, layout: &Layout, input: &[u8], plane: Plane) -> bool {
    let (height, row_bytes) = (layout.size[1], layout.row_bytes(0) as usize);
    let threads = useful_threads(team.threads, layout.size[0] as usize * height as usize);
    let alpha = layout.format.components[ALPHA];
    let bytes_of_alpha = alpha.offset..alpha.offset + layout.format.sample.bytes();
    let is_alpha = |byte: usize| bytes_of_alpha.contains(&(byte as u32 % alpha.step));
    let color_bits: [u8; CHUNK] = std::array::from_fn(|byte| if is_alpha(byte) { 0 } else { !0 });

    let band_height = height.div_ceil(threads as u32);
    let rows_from = |first: u32| (first..height.min(first + band_height), false);
    let mut bands: Vec<(Range<u32>, bool)> = (0..height)
        .step_by(band_height as usize)
        .map(rows_from)
        .collect();
    team.cpu.workers.for_each(&mut bands, |(rows, is_opaque)| {
        *is_opaque = rows.all(|row| {
            let row = &input[plane.row_start(row)..][..row_bytes];
            dispatch!(team.cpu.level, _ => are_all_set(row, &color_bits))
        });
    });
    bands.iter().all(|&(_, is_opaque)| is_opaque)
}

/// Whether every bit is set, either in `row` or in `ignored`.
#[inline(always)]
fn are_all_set(row: &[u8], ignored: &[u8; CHUNK]) -> bool {
    let common = |bytes: &[u8]| (bytes.iter().zip(ignored)).fold(!0, |all, (a, b)| all & (a | b));
    let (chunks, rest) = row.as_chunks::<CHUNK>();
    let mut bits = [!0; CHUNK];
    for chunk in chunks {
        for (bits, byte) in bits.iter_mut().zip(chunk) {
            *bits &= byte;
        }
    }
    common(&bits) & common(rest) == !0
}
