//! The median of up to 5×5 samples, by a sorting network.

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u32x16};
use frame::{Field, Layout, PerAxis, Plane};

use super::rows::{PlaneRows, lanes_of, overlapping_starts};

const MAX_REACH: usize = 2;
const LANES: usize = 64;

pub struct PlaneMedian {
    plane_rows: PlaneRows,
    windows: Vec<Window>,
}

/// The window of neighbouring components with the same step and reach, which are filtered together.
struct Window {
    step: usize,
    reach: PerAxis<usize>,
    /// Of every four bytes, the bits that earlier windows have written.
    kept_bits: u32,
}

impl PlaneMedian {
    /// `reaches` has those of each component of the format.
    pub fn new(
        layout: &Layout,
        field: Field,
        plane: usize,
        reaches: &[PerAxis<u32>],
    ) -> Option<Self> {
        let plane_rows = PlaneRows::new(layout, field, plane, |index| reaches[index][0] as i32)?;
        let (mut windows, mut kept_bits) = (Vec::<Window>::new(), 0);
        for &index in &plane_rows.components {
            let component = layout.format.components[index];
            let (step, reach) = (
                component.step as usize,
                reaches[index].map(|reach| reach as usize),
            );
            match windows.last() {
                _ if reach[0].max(reach[1]) > MAX_REACH => return None,
                Some(last) if (last.step, last.reach) == (step, reach) => {}
                _ => windows.push(Window {
                    step,
                    reach,
                    kept_bits,
                }),
            }
            kept_bits |= u32::to_le(lanes_of(component).map(|lane| 0xff << (8 * lane)).sum());
        }
        Some(Self {
            plane_rows,
            windows,
        })
    }

    /// Writes `rows`, which are the field's from row `first` on.
    #[inline(always)]
    pub fn write<S: Simd>(
        &self,
        simd: S,
        input: &[u8],
        plane: Plane,
        first: usize,
        rows: &mut [&mut [u8]],
    ) {
        let PlaneRows {
            height,
            row_bytes,
            margin,
            opaque_bits,
            ..
        } = self.plane_rows;
        let stride = row_bytes + 2 * margin;
        // A plane may have room for more rows than it holds. Those repeat the last.
        let (top, last) = (first.min(height - 1), height - 1);
        let mut band = Vec::with_capacity(stride * (rows.len() + 2 * MAX_REACH));
        for y in (top as i32 - MAX_REACH as i32..).take(rows.len() + 2 * MAX_REACH) {
            let start = band.len();
            band.resize(start + margin, 0);
            band.extend_from_slice(self.plane_rows.source(input, plane, y));
            band.resize(start + stride, 0);
            self.plane_rows.fill_margins(&mut band[start..]);
        }
        let extremes = [0, u8::MAX].map(|code| vec![code; row_bytes]);
        for (y, row) in (first..).zip(rows) {
            let (bytes, padding) = row.split_at_mut(row_bytes);
            let centre = (y.min(last) - top + MAX_REACH) * stride + margin;
            for window in &self.windows {
                // A network is square. Its places outside the window get the lowest code on one side
                // and the highest on the other, which leaves the median as it is.
                let samples = |[x, y]: PerAxis<isize>| {
                    let is_inside =
                        x.unsigned_abs() <= window.reach[0] && y.unsigned_abs() <= window.reach[1];
                    let offset = y * stride as isize + x * window.step as isize;
                    match is_inside {
                        true => &band[centre.wrapping_add_signed(offset)..],
                        false => &extremes[usize::from([x, y] > [0, 0])],
                    }
                };
                let bits = [window.kept_bits, opaque_bits];
                match window.reach[0].max(window.reach[1]) {
                    0 | 1 => write_medians::<S, 3>(simd, samples, bits, bytes),
                    _ => write_medians::<S, 5>(simd, samples, bits, bytes),
                }
            }
            padding.fill(0);
        }
    }
}

/// `samples` gives the row at an offset. Of every four bytes, it leaves `kept_bits` and sets `opaque_bits`.
#[inline(always)]
fn write_medians<'a, S: Simd, const N: usize>(
    simd: S,
    samples: impl Fn(PerAxis<isize>) -> &'a [u8],
    [kept_bits, opaque_bits]: [u32; 2],
    result: &mut [u8],
) {
    let (length, offset) = (result.len(), |index: usize| index as isize - N as isize / 2);
    let rows: [[&[u8]; N]; N] =
        std::array::from_fn(|y| std::array::from_fn(|x| &samples([x, y].map(offset))[..length]));
    let kept: u8x64<S> = u32x16::splat(simd, kept_bits).bitcast();
    let opaque_bits: u8x64<S> = u32x16::splat(simd, opaque_bits).bitcast();
    for start in overlapping_starts(length, LANES) {
        let mut window = [[kept; N]; N];
        for y in 0..N {
            for x in 0..N {
                window[y][x] = u8x64::from_slice(simd, &rows[y][x][start..][..LANES]);
            }
        }
        let (mut medians, result) = (median(window), &mut result[start..][..LANES]);
        // The first window need not wait for the output to be read into the cache.
        if kept_bits != 0 {
            medians = medians & !kept | u8x64::from_slice(simd, result) & kept;
        }
        (medians | opaque_bits).store_slice(result);
    }
}

/// Once the rows of a 3×3 or 5×5 window are sorted, and then its columns, the median lies on one of
/// the three longest antidiagonals. The compiler drops the comparisons that do not lead there.
#[inline(always)]
fn median<S: Simd, const N: usize>(mut window: [[u8x64<S>; N]; N]) -> u8x64<S> {
    let mut columns = window;
    for row in &mut window {
        sort(row);
    }
    for x in 0..N {
        for y in 0..N {
            columns[x][y] = window[y][x];
        }
        sort(&mut columns[x]);
    }
    let (mut above, mut diagonal, mut below) = (columns[0][N - 2], columns[0], columns[1][N - 1]);
    for x in 0..N {
        diagonal[x] = columns[x][N - 1 - x];
    }
    for x in 1..N - 1 {
        above = above.max(columns[x][N - 2 - x]);
        below = below.min(columns[x + 1][N - 1 - x]);
    }
    sort(&mut diagonal);
    if N == 3 {
        return diagonal[1];
    }
    let mut candidates = [above, diagonal[N / 2], below];
    sort(&mut candidates);
    candidates[1]
}

#[inline(always)]
fn sort<S: Simd, const N: usize>(values: &mut [u8x64<S>; N]) {
    for end in 1..N {
        for i in (0..end).rev() {
            (values[i], values[i + 1]) =
                (values[i].min(values[i + 1]), values[i].max(values[i + 1]));
        }
    }
}
