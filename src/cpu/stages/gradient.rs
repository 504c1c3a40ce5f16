//! The response to the Sobel gradient.

use std::ops::Range;

use fearless_simd::dispatch;

use super::pointwise::apply;
use super::{Ring, Sources, Stage, mirror, mirrored, rows_around};
use crate::plan::Response;

/// Row and column of each neighbour, in reading order.
#[rustfmt::skip]
const NEIGHBOURS: [(i32, i32); 8] = [
    (-1, -1), (-1, 0), (-1, 1),
    ( 0, -1),          ( 0, 1),
    ( 1, -1), ( 1, 0), ( 1, 1),
];

pub struct Gradient {
    pub response: Response,
    pub height: usize,
}

impl Stage for Gradient {
    fn batch(&self) -> usize {
        1
    }

    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (vectors, y) = (sources.level(), rows.start);
        let source = sources.fetch(0, mirrored(self.source_rows(y), self.height));
        let neighbours =
            NEIGHBOURS.map(|(dy, dx)| source.shifted(mirror(y as i32 + dy, self.height), dx));
        let result = result.row_mut(y);
        dispatch!(vectors, _ => match self.response {
            Response::Magnitude { gain } => apply(neighbours, result, #[inline(always)] move |around| {
                let [x, y] = gradient(around);
                (gain as f32 * (x * x + y * y).sqrt()).min(1.0)
            }),
            Response::Threshold { level } => apply(neighbours, result, #[inline(always)] move |around| {
                let [x, y] = gradient(around);
                f32::from(x.abs() + y.abs() >= level as f32)
            }),
            Response::Directed => apply(neighbours, result, #[inline(always)] |around| directed(gradient(around))),
        });
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        rows_around(y, 1)
    }

    fn margin(&self) -> usize {
        1
    }
}

/// (|x| + |y|)² < 2x² says that the angle from the x axis is under 22.5°, exactly for whole numbers.
#[inline(always)]
fn directed([x, y]: [f32; 2]) -> f32 {
    let limit = (x.abs() + y.abs()).powi(2) / 2.0;
    let diagonal = 2 + u32::from(x * y < 0.0);
    let direction = if x * x > limit {
        0
    } else if y * y > limit {
        1
    } else {
        diagonal
    };
    f32::from_bits((x * x + y * y).to_bits() & !3 | direction)
}

#[inline(always)]
fn gradient([nw, north, ne, west, east, sw, south, se]: [f32; 8]) -> [f32; 2] {
    let (falling, rising) = (se - nw, ne - sw);
    [
        falling + rising + 2.0 * (east - west),
        falling - rising + 2.0 * (south - north),
    ]
}
