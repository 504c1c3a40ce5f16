//! The classic blurs of game engines: a few fixed weights, `spacing` apart.

use frame::PerAxis;

use super::{Settings, pyramid};
use crate::plan::{Filter, Image, Plan, Step, Tap, Window};

/// Centred weights, which need not sum to one.
pub enum Kernel {
    /// The same row along each axis in turn.
    Separable(&'static [f64]),
    Square([[f64; 3]; 3]),
}

pub const MEAN2: Kernel = Kernel::Separable(&[1.0, 0.0, 1.0]);
pub const MEAN3: Kernel = Kernel::Separable(&[1.0, 1.0, 1.0]);
pub const GAUSSIAN5: Kernel = Kernel::Separable(&[0.05, 0.25, 0.4, 0.25, 0.05]);
pub const GAUSSIAN7: Kernel = Kernel::Separable(&[1.0, 6.0, 15.0, 20.0, 15.0, 6.0, 1.0]);
pub const CROSS: Kernel = Kernel::Square([[0.0, 1.0, 0.0], [1.0, 1.0, 1.0], [0.0, 1.0, 0.0]]);
pub const GAUSSIAN3: Kernel =
    Kernel::Square([[0.05, 0.15, 0.05], [0.15, 0.2, 0.15], [0.05, 0.15, 0.05]]);

/// Up to this spacing, a convolution with zeros between the taps is faster than separate taps.
const MAX_DENSE_SPACING: f64 = 4.0;

impl Kernel {
    pub fn blur(&self, plan: &mut Plan, source: Image, settings: &Settings) -> Image {
        let spacings = spacings(plan, source, settings);
        let mut larger = Vec::new();
        let mut image = source;
        for _ in 0..settings.downsample {
            larger.push(image);
            image = pyramid::halve(plan, image);
        }
        for _ in 0..settings.iterations {
            image = self.apply(plan, image, &spacings);
        }
        (larger.into_iter()).rfold(image, |image, original| {
            pyramid::double(plan, image, original)
        })
    }

    fn apply(&self, plan: &mut Plan, source: Image, spacings: &[PerAxis<f64>]) -> Image {
        let widest = spacings.as_flattened().iter().copied().fold(0.0, f64::max);
        let mut sparse = |source, rows: &[&[f64]]| {
            let taps = spacings
                .iter()
                .map(|&spacing| taps(rows, spacing))
                .collect();
            plan.filter(Step::Taps(source, taps))
        };
        match self {
            _ if widest == 0.0 => source,
            Self::Square(rows) => sparse(source, &rows.each_ref().map(|row| &row[..])),
            Self::Separable(row) if widest > MAX_DENSE_SPACING => {
                let across = sparse(source, &[row]);
                sparse(across, &row.chunks(1).collect::<Vec<_>>())
            }
            Self::Separable(row) => {
                let filters = spacings.iter().map(|s| s.map(|s| dense(row, s))).collect();
                plan.separable(source, filters)
            }
        }
    }
}

pub fn dual(plan: &mut Plan, source: Image, settings: &Settings) -> Image {
    let spacings = spacings(plan, source, settings);
    let mut larger = Vec::new();
    let mut image = source;
    for _ in 0..settings.iterations {
        larger.push(image);
        image = pyramid::halve(plan, image);
        image = GAUSSIAN5.apply(plan, image, &spacings);
    }
    for original in larger.into_iter().rev() {
        image = pyramid::double(plan, image, original);
        image = GAUSSIAN5.apply(plan, image, &spacings);
    }
    image
}

fn spacings(plan: &Plan, source: Image, settings: &Settings) -> Vec<PerAxis<f64>> {
    plan[source].in_samples(settings.spread.map(|spread| settings.spacing * spread))
}

fn taps(rows: &[&[f64]], spacing: PerAxis<f64>) -> Vec<Tap> {
    let place = |index: usize, count: usize, axis: usize| {
        (index as f64 - (count / 2) as f64) * spacing[axis]
    };
    Tap::interpolating(rows.iter().enumerate().flat_map(|(y, row)| {
        let point = move |(x, &weight)| ([place(x, row.len(), 0), place(y, rows.len(), 1)], weight);
        row.iter().enumerate().map(point)
    }))
}

fn dense(row: &[f64], spacing: f64) -> Filter {
    let taps = taps(&[row], [spacing, 0.0]);
    let (first, last) = (taps[0].offset[0], taps[taps.len() - 1].offset[0]);
    let mut weights = vec![0.0; (last - first + 1) as usize];
    for tap in taps {
        weights[(tap.offset[0] - first) as usize] = tap.weight;
    }
    Filter::Convolve(Window { first, weights })
}
