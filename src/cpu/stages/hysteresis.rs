//! Canny's edges: the maxima of a directed gradient, and which of the weak ones join a strong one.

use std::array;
use std::ops::Range;

use fearless_simd::dispatch;
use frame::PerAxis;

use super::pointwise::apply;
use super::{Ring, Sources, Stage, mirror, mirrored, rows_around};
use crate::cpu::Error;
use crate::cpu::ring::BLOCK;
use crate::plan::DIRECTIONS;

const WEAK: u16 = 1;

/// Once the channel is finished, every edge has this value. The other pixels have less.
pub const STRONG: u16 = 2;

pub struct Hysteresis {
    pub levels: [f32; 2],
    pub size: PerAxis<usize>,
}

/// `around` has the pixel, and its next and previous neighbour in each direction. `is_itself` marks
/// the previous neighbours that are the pixel's own mirror image, which it cannot exceed.
#[inline(always)]
fn classify(around: [f32; 9], is_itself: [bool; 4], [low, high]: [f32; 2]) -> f32 {
    let magnitude = |index: usize| f32::from_bits(around[index].to_bits() & !3);
    let (own, mut is_maximum) = (magnitude(0), false);
    for (direction, is_itself) in is_itself.into_iter().enumerate() {
        let previous = if is_itself {
            0.0
        } else {
            magnitude(2 * direction + 2)
        };
        is_maximum |= (around[0].to_bits() & 3 == direction as u32)
            & (own >= magnitude(2 * direction + 1))
            & (own > previous);
    }
    f32::from(is_maximum & (own >= low)) + f32::from(is_maximum & (own >= high))
}

impl Stage for Hysteresis {
    fn batch(&self) -> usize {
        1
    }

    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y, [width, height]) = (sources.level(), rows.start, self.size);
        let source = sources.fetch(0, mirrored(self.source_rows(y), height));
        let around: [_; 9] = array::from_fn(|index| {
            let sign = if index % 2 == 1 { 1 } else { -1 };
            let [dx, dy] = index
                .checked_sub(1)
                .map_or([0; 2], |index| DIRECTIONS[index / 2]);
            source.shifted(mirror(y as i32 + sign * dy, height), sign * dx)
        });
        let columns = result.columns();
        let levels = self.levels;
        let classes = result.row_mut(y);
        let is_itself = [false, y == 0, false, false];
        dispatch!(level, _ => apply(around, classes, #[inline(always)] move |around| classify(around, is_itself, levels)));
        for x in [0, width - 1].into_iter().filter(|x| columns.contains(x)) {
            let is_itself = DIRECTIONS.map(|[dx, dy]| {
                mirror(x as i32 - dx, width) == x && mirror(y as i32 - dy, height) == y
            });
            let x = x - columns.start;
            classes[x] = classify(around.map(|row| row[x]), is_itself, levels);
        }
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        rows_around(y, 1)
    }

    fn margin(&self) -> usize {
        1
    }
}

/// Makes every weak pixel strong that a chain of weak ones joins to a strong one.
pub fn connect(classes: &mut [u16], [width, height]: PerAxis<usize>) -> Result<(), Error> {
    let near = |at: usize, length: usize| [at.saturating_sub(1), at, (at + 1).min(length - 1)];
    let neighbours = |x, y| {
        near(y, height)
            .into_iter()
            .flat_map(move |y| near(x, width).map(|x| (x, y)))
    };
    let mut pending = Vec::<[u16; 2]>::new();
    for (y, start) in (0..height).flat_map(|y| (0..width).step_by(BLOCK).map(move |x| (y, x))) {
        let block = &classes[y * width..][start..width.min(start + BLOCK)];
        let mut weak =
            (block.iter().rev()).fold(0_u64, |bits, &class| bits << 1 | u64::from(class == WEAK));
        while weak != 0 {
            let x = start + weak.trailing_zeros() as usize;
            weak &= weak - 1;
            let is_joined = neighbours(x, y).fold(false, |any, (x, y)| {
                any | (classes[y * width + x] == STRONG)
            });
            if !is_joined || classes[y * width + x] == STRONG {
                continue;
            }
            let mut next = Some([x as u16, y as u16]);
            while let Some([x, y]) = next {
                for (x, y) in neighbours(x.into(), y.into()) {
                    if classes[y * width + x] == WEAK {
                        classes[y * width + x] = STRONG;
                        pending.try_reserve(1).map_err(|_| Error::OutOfMemory)?;
                        pending.push([x as u16, y as u16]);
                    }
                }
                next = pending.pop();
            }
        }
    }
    Ok(())
}
