//! A frame's brightness at its own size, and halved again and again.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x16};
use frame::{Layout, PerAxis, Size};

use crate::sample::SearchedFrame;
use crate::search::Cuts;

const LANES: usize = 16;
/// A plane is halved while both its sides have this many pixels.
const MIN_SIDE: usize = 8;
/// The most pixels of the plane that stands for the whole frame.
const THUMBNAIL_PIXELS: usize = 16_384;
/// Between two frames of one scene, the sorted pixels differ by less than these codes.
const SCENE_CHANGE: f32 = 8.0;
/// A pixel of the thumbnail that changes by more shows that something has moved.
const NOISE: u8 = 3;

pub struct Plane {
    pub size: PerAxis<usize>,
    pub codes: Vec<u8>,
}

pub struct Pyramid {
    /// In seconds.
    pub(super) time: f64,
    /// Pixel x of level n covers the frame from x·2ⁿ to (x + 1)·2ⁿ.
    pub(super) levels: Vec<Plane>,
}

/// How a frame follows the one before it.
#[derive(Clone, Copy, PartialEq)]
pub enum Transition {
    Smooth,
    /// A cut to a picture with the same tones, as when a page is turned.
    Jump,
    Cut,
}

impl Pyramid {
    /// The rows of `luma` have no padding.
    pub fn new(size: Size, luma: Vec<u8>, time: f64) -> Self {
        let mut levels = vec![Plane {
            size: size.map(|side| side as usize),
            codes: luma,
        }];
        while let Some(last) = levels.last()
            && last.size.iter().all(|&side| side >= MIN_SIDE)
        {
            levels.push(dispatch!(Level::new(), simd => last.halved(simd)));
        }
        Self { time, levels }
    }

    pub(super) fn size(&self) -> Size {
        self.levels[0].size.map(|side| side as u32)
    }

    /// The level whose pixels are nearest to `spacing` of the frame's.
    pub(super) fn level_for(&self, spacing: f32) -> usize {
        (spacing.log2().round() as usize).min(self.levels.len() - 1)
    }

    fn thumbnail(&self) -> &Plane {
        let mut levels = self.levels.iter();
        let small = levels.find(|plane| plane.codes.len() <= THUMBNAIL_PIXELS);
        small.unwrap_or(&self.levels[self.levels.len() - 1])
    }

    pub(super) fn looks_like(&self, other: &Self) -> bool {
        let pairs = self.thumbnail().codes.iter().zip(&other.thumbnail().codes);
        pairs.map(|(a, b)| a.abs_diff(*b)).max() <= Some(NOISE)
    }
}

/// Takes the frames of a video in either direction.
#[derive(Default)]
pub struct Transitions {
    cuts: Cuts,
    previous: Vec<u8>,
}

impl Transitions {
    pub fn to(&mut self, frame: &Pyramid) -> Transition {
        let Plane { size, codes } = frame.thumbnail();
        let mut layout = Layout::named("GRAY8", size.map(|side| side as u32));
        layout.planes[0].stride = size[0] as isize;
        let starts_shot = self
            .cuts
            .starts_shot(&SearchedFrame::upright(&layout, codes));
        let mut before = std::mem::replace(&mut self.previous, codes.clone());
        if !starts_shot || before.is_empty() {
            return Transition::Smooth;
        }
        let mut after = codes.clone();
        before.sort_unstable();
        after.sort_unstable();
        let distances = before.iter().zip(after).map(|(a, b)| a.abs_diff(b));
        if distances.map(f32::from).sum::<f32>() < SCENE_CHANGE * codes.len() as f32 {
            Transition::Jump
        } else {
            Transition::Cut
        }
    }
}

impl Plane {
    /// The weights 1, 3, 3, 1 keep text from looking different at each offset.
    #[inline(always)]
    fn halved<S: Simd>(&self, simd: S) -> Self {
        let [width, height] = self.size;
        let size = self.size.map(|side| side / 2);
        let mut codes = vec![0; size[0] * size[1]];
        // It starts a pixel to the left of the plane.
        let mut sums = vec![0u16; width.next_multiple_of(4 * LANES) + 2];
        let mut halved = vec![0; sums.len() / 2];
        for (y, results) in codes.chunks_mut(size[0]).enumerate() {
            let rows = [0, 1, 2, 3].map(|down| (2 * y + down).saturating_sub(1).min(height - 1));
            let [a, b, c, d] = rows.map(|row| &self.codes[row * width..][..width]);
            let columns = a.iter().zip(b).zip(c).zip(d);
            for (sum, (((&a, &b), &c), &d)) in sums[1..].iter_mut().zip(columns) {
                *sum = u16::from(a) + 3 * (u16::from(b) + u16::from(c)) + u16::from(d);
            }
            sums[0] = sums[1];
            sums[width + 1] = sums[width];
            for (sums, results) in sums
                .windows(4 * LANES + 2)
                .step_by(4 * LANES)
                .zip(halved.chunks_mut(2 * LANES))
            {
                let low = across(simd, sums);
                let high = across(simd, &sums[2 * LANES..]);
                low.narrow(high).store_slice(results);
            }
            results.copy_from_slice(&halved[..size[0]]);
        }
        Self { size, codes }
    }
}

/// Sixteen pixels of a halved row, from the `sums` of its columns.
#[inline(always)]
fn across<S: Simd>(simd: S, sums: &[u16]) -> u16x16<S> {
    let mut taps = [u16x16::splat(simd, 0); 4];
    for first in [0, 2] {
        let low = u16x16::from_slice(simd, &sums[first..][..LANES]);
        let high = u16x16::from_slice(simd, &sums[first + LANES..][..LANES]);
        taps[first] = low.unzip_low(high);
        taps[first + 1] = low.unzip_high(high);
    }
    (taps[0] + (taps[1] + taps[2]) * 3 + taps[3] + 32) >> 6
}
