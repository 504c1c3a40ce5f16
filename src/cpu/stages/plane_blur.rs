//! A symmetric blur of all components of an 8-bit plane at once, interleaved as they are.
//!
//! Unpacking them, and a ring between the two axes, would take as long as a narrow blur itself.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use frame::{Component, PerAxis};

use super::lane::{Lane, Weight};
use super::summand::{Summand, add_pair, add_single};
use super::{BATCH, Encoding, Ring, Sources, Stage, Writer, mirror, mirrored};
use crate::cpu::ring::{BLOCK, CacheLine, LINE_BYTES};
use crate::cpu::vectors::{prefetch, scaled_product, vector, widened};
use crate::plan::Window;

/// A number for each of four consecutive bytes.
type Pattern = [i16; 4];

pub struct PlaneBlur {
    /// For each distance in rows.
    down: Vec<Weight<i16>>,
    /// A faster way to the same sums, for a mean.
    sliding: Option<SlidingMean>,
    of_centre: Pattern,
    /// The other weights along a row, each with its distance in bytes. A component that has no
    /// sample there has a weight of zero.
    across: Vec<(usize, Pattern)>,
    /// White in the bytes that hold no component, for anyone who takes the x of RGBx for alpha.
    initial: Pattern,
    /// How many samples are mirrored on each side of a row. They fill whole cache lines.
    margin: usize,
    /// Each place in the margins, with the place that it mirrors.
    reflections: Vec<[usize; 2]>,
}

impl PlaneBlur {
    /// Each component comes with its width and its window along a row. `None` unless all windows are symmetric.
    pub fn new(components: &[(Component, usize, Window)], down: &Window) -> Option<Self> {
        let bytes = |(component, _, window): &(Component, usize, Window)| {
            (1 - window.first) as usize * component.step as usize
        };
        let margin = components
            .iter()
            .map(bytes)
            .max()?
            .next_multiple_of(LINE_BYTES / 2);
        let mut by_distance = vec![[0; 4]; margin];
        let mut initial = [255 << 7; 4];
        let mut reflections = Vec::new();
        for &(Component { offset, step, .. }, width, ref window) in components {
            // Cells of three bytes do not divide four, but all their components are filtered alike.
            for lane in (0..4).filter(|&lane| step == 3 || lane as u32 % step == offset) {
                initial[lane] = 0;
                for (distance, weight) in pair_weights(window)?.into_iter().enumerate() {
                    by_distance[distance * step as usize][lane] = weight;
                }
            }
            let place = |x: i32| (margin as i32 + offset as i32 + x * step as i32) as usize;
            for x in (window.first..0).chain(width as i32..=width as i32 - window.first) {
                reflections.push([place(x), place(mirror(x, width) as i32)]);
            }
        }
        let across = by_distance.iter().copied().enumerate().skip(1);
        Some(Self {
            down: pair_weights(down)?.into_iter().map(Weight::new).collect(),
            sliding: SlidingMean::new(down),
            of_centre: by_distance[0],
            across: across.filter(|(_, weights)| *weights != [0; 4]).collect(),
            initial,
            margin,
            reflections,
        })
    }

    /// For `N` pairs of vectors from `x` on. `window` has all rows that go into one of the result.
    #[inline(always)]
    fn sum_down<S: Simd, const N: usize>(
        &self,
        simd: S,
        window: &[&[u8]],
        x: usize,
        result: &mut Writer,
    ) {
        let run = x..x + N * S::u8s::LEN;
        let centre = window.len() / 2;
        let pairs = window[..centre].iter().rev().zip(&window[centre + 1..]);
        let mut sums = [[S::i16s::splat(simd, 0); 2]; N];
        let own = &window[centre][run.clone()];
        add_single(simd, &mut sums, own, self.down[0].splat(simd));
        for ((above, below), weight) in pairs.zip(&self.down[1..]) {
            let samples = [&above[run.clone()], &below[run.clone()]];
            add_pair(simd, &mut sums, samples, weight.splat(simd));
        }
        for sums in &mut sums {
            *sums = u8::finish::<S>(*sums, self.down.len());
        }
        result.store(x, sums.as_flattened());
    }

    /// The same along a `row` that has both margins.
    #[inline(always)]
    fn sum_across<S: Simd, const N: usize>(
        &self,
        simd: S,
        row: &[i16],
        x: usize,
        result: &mut Writer,
    ) {
        let length = N * S::u8s::LEN;
        let centre = self.margin + x;
        let mut sums = [[repeated(simd, self.initial); 2]; N];
        let own = &row[centre..centre + length];
        add_single(simd, &mut sums, own, repeated(simd, self.of_centre));
        for &(distance, weights) in &self.across {
            let span = &row[centre - distance..centre + distance + length];
            let samples = [&span[..length], &span[span.len() - length..]];
            add_pair(simd, &mut sums, samples, repeated(simd, weights));
        }
        result.put_fixed(simd, x, sums, 7);
    }

    #[inline(always)]
    fn blur<S: Simd>(&self, simd: S, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let lanes = S::u8s::LEN;
        let [width, height] = sources.size(0);
        let columns = result.columns();
        let length = width.next_multiple_of(2 * lanes);
        let positions = self.source_rows(rows.start).start..self.source_rows(rows.end - 1).end;
        let view = sources.fetch(0, mirrored(positions.clone(), height));
        let source = Vec::from_iter(positions.map(|y| &view.tail(mirror(y, height), 0)[..length]));
        // A strip may begin at any block, so its last run can end past the row's.
        let row_length = length + 2 * self.margin + BLOCK;
        let mut lines = bytemuck::zeroed_vec::<CacheLine>((length + row_length) / (LINE_BYTES / 2));
        let (sums, row) = bytemuck::cast_slice_mut::<_, i16>(&mut lines).split_at_mut(length);
        let to_next_batch = view.to_next_batch();
        for (y, window) in rows.clone().zip(source.windows(2 * self.down.len() - 1)) {
            let mut means = Writer {
                bytes: bytemuck::cast_slice_mut(&mut row[self.margin..]),
                ..Writer::default()
            };
            if let Some(mean) = self.sliding {
                mean.slide(simd, window, y == rows.start, sums, means);
            } else {
                for x in (0..length).step_by(4 * lanes) {
                    if length - x > 2 * lanes {
                        self.sum_down::<S, 4>(simd, window, x, &mut means);
                    } else {
                        self.sum_down::<S, 2>(simd, window, x, &mut means);
                    }
                }
            }
            for &[place, image] in &self.reflections {
                row[place] = row[image];
            }
            let newest = &window[window.len() - 1][columns.start..];
            let mut writer = result.writer(y);
            for x in (0..columns.len()).step_by(4 * lanes) {
                prefetch(newest, to_next_batch + x as isize, 4 * lanes);
                if columns.len() - x > 2 * lanes {
                    self.sum_across::<S, 4>(simd, &row[columns.start..], x, &mut writer);
                } else {
                    self.sum_across::<S, 2>(simd, &row[columns.start..], x, &mut writer);
                }
            }
        }
    }
}

impl Stage for PlaneBlur {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        dispatch!(sources.level(), simd => self.blur(simd, rows, sources, result));
    }

    fn batch(&self) -> usize {
        2 * BATCH
    }

    fn reach(&self) -> PerAxis<usize> {
        [0, self.down.len() - 1]
    }

    /// It sums down all columns, even for a strip.
    fn source_columns(&self, _: Range<usize>) -> Range<i32> {
        0..i32::MAX / 2
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        encoding == Encoding::Byte
    }
}

#[inline(always)]
fn repeated<S: Simd>(simd: S, pattern: Pattern) -> S::i16s {
    S::u64s::splat(simd, bytemuck::cast(pattern)).bitcast()
}

/// For the mean of the two samples at each distance, from the centre outwards.
fn pair_weights(Window { first, weights }: &Window) -> Option<Vec<i16>> {
    let mut pairs = weights.iter().zip(weights.iter().rev());
    let is_symmetric =
        1 - 2 * first == weights.len() as i32 && pairs.all(|(a, b)| (a - b).abs() < 1e-6);
    let (centre, others) = weights[weights.len() / 2..].split_first()?;
    let weights = [*centre]
        .into_iter()
        .chain(others.iter().map(|weight| 2.0 * weight));
    is_symmetric.then(|| i16::weights(weights).collect())
}

/// A window whose weights are equal except at its two ends, applied with exact sums.
#[derive(Clone, Copy)]
struct SlidingMean {
    /// Makes the sum between the ends as large as fits.
    factor: i16,
    /// In 32768ths, for a result with six bits below the point.
    of_sum: i16,
    of_ends: i16,
}

impl SlidingMean {
    /// `None` for other windows, and for those that are faster to add up whole.
    fn new(window: &Window) -> Option<Self> {
        let [end, ref inner @ .., _] = window.weights[..] else {
            return None;
        };
        let is_flat = inner.iter().all(|&weight| weight == inner[0]);
        (is_flat && (5..48).contains(&inner.len())).then(|| {
            let factor = i16::MAX / (255 * inner.len() as i16);
            Self {
                factor,
                of_sum: (inner[0] * 64.0 * 32768.0 / f32::from(factor)).round() as i16,
                of_ends: (end * 32768.0).round() as i16,
            }
        })
    }

    /// Unless it `is_first`, `sums` hold the window's rows but the last. Afterwards they hold the next window's.
    #[inline(always)]
    fn slide<S: Simd>(
        self,
        simd: S,
        window: &[&[u8]],
        is_first: bool,
        sums: &mut [i16],
        mut result: Writer,
    ) {
        let lanes = S::i16s::LEN;
        let (last, others) = window.split_last().expect("a window has rows");
        for row in others.iter().filter(|_| is_first) {
            for (sum, &code) in sums.iter_mut().zip(*row) {
                *sum += i16::from(code);
            }
        }
        let ends = others[0].chunks_exact(lanes).zip(last.chunks_exact(lanes));
        for (index, (sums, (top, bottom))) in sums.chunks_exact_mut(lanes).zip(ends).enumerate() {
            let top = widened(simd, top, 0);
            let bottom = widened(simd, bottom, 0);
            let inner = vector::<S, S::i16s>(simd, sums, 0) - top;
            let of_ends = scaled_product(
                simd,
                (top + bottom) << 6,
                S::i16s::splat(simd, self.of_ends),
            );
            let of_sum =
                scaled_product(simd, inner * self.factor, S::i16s::splat(simd, self.of_sum));
            result.store(index * lanes, &[(of_sum + of_ends) << 1]);
            (inner + bottom).store_slice(sums);
        }
    }
}
