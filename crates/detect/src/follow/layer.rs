//! The subject at one resolution: compares it with a frame, and aligns it (Lucas and Kanade's method).
//!
//! It is divided into cells, each of which is compared by itself, whatever its brightness and
//! contrast. A hidden cell then counts little, and a single different letter shows.

use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};
use frame::{Edges, PerAxis};

use super::cell::{Cell, Change, Reader, VALUE, add_scaled, grid_offset};
use super::pose::Pose;
use super::pyramid::Pyramid;
use crate::linear;

/// About how many cells there are, and the fewest samples along a side of one.
const CELLS: f32 = 48.0;
const MIN_CELL_SIDE: usize = 4;
/// A cell is plain if its variance is below this share of the mean, plus that of noise.
const PLAIN_SHARE: f32 = 0.1;
const NOISE_VARIANCE: f32 = 9.0;
/// The alignment ends with a step of less than this many samples.
const PRECISION: f32 = 0.04;
/// Or with one that adds less than this to the score.
const MIN_GAIN: f32 = 0.003;
const MAX_STEPS: usize = 8;
/// How strongly the shape is held to where it started, against the evidence of all cells.
const STIFFNESS: f32 = 0.01;

#[derive(Clone)]
pub struct Layer {
    /// In pixels of the frame in which the subject was given.
    pub spacing: f32,
    /// Half of the subject's sides.
    reach: PerAxis<f32>,
    cells: Arc<[Cell]>,
    /// The likeness of each in the latest frames in which the subject was seen.
    usual: Vec<f32>,
    /// The variance below which a cell is plain.
    plain: f32,
}

/// How well a frame shows the subject at some pose.
#[derive(Clone)]
pub struct Match {
    pub pose: Pose,
    /// About the share of its visible detail that is there, from 0 to 1.
    pub score: f32,
    /// Its score in the next coarser layer, which blur from motion lowers less.
    pub blurred_score: f32,
    /// The most by which a cell falls short of its usual likeness.
    pub shortfall: f32,
    /// The share of its detail that lies within the frame.
    pub visible: f32,
    /// The spacing of the layer that was matched.
    spacing: f32,
    /// Each cell's correlation, or `None` outside the frame.
    likenesses: Vec<Option<f32>>,
}

impl Match {
    /// The most by which a cell's likeness differs from that in an `earlier` match.
    pub fn change_since(&self, earlier: &Self) -> f32 {
        let pairs = self.likenesses.iter().zip(&earlier.likenesses);
        let changes = pairs.filter_map(|(&now, &before)| Some((now? - before?).abs()));
        changes.fold(0.0, f32::max)
    }
}

impl Layer {
    /// Takes a subject of this `size` from a `frame`.
    pub fn new(frame: &Pyramid, pose: &Pose, size: PerAxis<f32>, spacing: f32) -> Self {
        let counts = size.map(|side| ((side / spacing) as usize).max(1));
        let reach = size.map(|side| side / 2.0);
        // With a border, for the slopes.
        let reader = Reader::new(frame, pose, spacing);
        let pitch = counts[0] + 2;
        let values =
            dispatch!(Level::new(), simd => reader.grid(simd, [pitch, counts[1] + 2], spacing));
        let sample = |index: PerAxis<usize>| {
            let offset = [0, 1].map(|axis| grid_offset(index[axis], counts[axis], spacing));
            let at = (index[1] + 1) * pitch + index[0] + 1;
            let [x, y] = [1, pitch].map(|step| (values[at + step] - values[at - step]) / 2.0);
            // Each entry of a change moves the subject's edge by one sample.
            let [u, v] = [0, 1].map(|axis| offset[axis] / reach[axis]);
            (offset, [x, y, x * u, x * v, y * u, y * v, values[at], 1.0])
        };
        let side = ((counts[0] * counts[1]) as f32 / CELLS).sqrt();
        let [columns, rows] = counts.map(|count| {
            // A line of text gets several rows too, so that it is known when half of it is gone.
            let parts = ((count as f32 / side) as usize).max(4);
            let parts = parts.min(count / MIN_CELL_SIDE).max(1);
            // They overlap by a sample, or an edge between two would lie in neither.
            let part = |index| index * count / parts..count.min((index + 1) * count / parts + 1);
            Vec::from_iter((0..parts).map(part))
        });
        let mut cells = Vec::new();
        for ys in &rows {
            for xs in &columns {
                let indices = ys.clone().flat_map(|y| xs.clone().map(move |x| [x, y]));
                cells.push(Cell::new(&Vec::from_iter(indices.map(sample))));
            }
        }
        Self {
            spacing,
            reach,
            plain: plain_variance(cells.iter().map(Cell::variance)),
            usual: vec![1.0; cells.len()],
            cells: cells.into(),
        }
    }

    /// The root mean square of the slope, in codes a sample, in the direction in which it is least.
    pub fn least_slope(&self) -> f32 {
        let mean = |row: usize, column: usize| {
            let entries = self.cells.iter().map(|cell| cell.covariances[row][column]);
            entries.sum::<f32>() / self.cells.len() as f32
        };
        let spread = f32::hypot(mean(0, 0) - mean(1, 1), 2.0 * mean(0, 1));
        ((mean(0, 0) + mean(1, 1) - spread) / 2.0).max(0.0).sqrt()
    }

    /// Returns the best match near `start`.
    pub fn align(&self, frame: &Pyramid, start: Pose) -> Match {
        let compare = |pose, total: &Change| dispatch!(Level::new(), simd => self.compare(simd, frame, pose, total));
        let mut total = Change::default();
        let (mut best, mut change) = compare(start, &total);
        for _ in 0..MAX_STEPS {
            if change.iter().all(|entry| entry.abs() < PRECISION) {
                break;
            }
            let [x, y, a, b, c, d] = change.map(|entry| entry * self.spacing);
            let [u, v] = self.reach;
            let error = Pose {
                centre: [x, y],
                matrix: [[1.0 + a / u, b / v], [c / u, 1.0 + d / v]],
            };
            let pose = best.pose.after(&error.inverse());
            if !pose.is_plausible() {
                break;
            }
            add_scaled(&mut total, &change, 1.0);
            let next;
            (next, change) = compare(pose, &total);
            let gain = next.score - best.score;
            if gain > 0.0 {
                best = next;
            }
            if gain < MIN_GAIN {
                break;
            }
        }
        best
    }

    /// Also returns the error of the pose, given the `total` of those that were corrected so far.
    #[inline(always)]
    fn compare<S: Simd>(
        &self,
        simd: S,
        frame: &Pyramid,
        pose: Pose,
        total: &Change,
    ) -> (Match, Change) {
        let reader = Reader::new(frame, &pose, self.spacing);
        let whole = Edges::of_frame(frame.size());
        let is_inside = |part: Edges| pose.around(part).union(whole) == whole;
        let are_all_inside = is_inside(Edges::around(
            [0.0; 2],
            self.reach.map(|half| 2.0 * f64::from(half)),
        ));
        let mut all_means = vec![None; self.cells.len()];
        for (means, cell) in all_means.iter_mut().zip(&*self.cells) {
            if are_all_inside || is_inside(cell.bounds) {
                *means = Some(cell.compare(simd, &reader));
            }
        }
        let plain = plain_variance(all_means.iter().flatten().map(|(_, variance)| *variance));

        let mut found = Match {
            pose,
            score: 0.0,
            blurred_score: 0.0,
            shortfall: 0.0,
            visible: 0.0,
            spacing: self.spacing,
            likenesses: vec![None; self.cells.len()],
        };
        let mut hessian = [Change::default(); 6];
        let mut gradient = Change::default();
        let mut detail = f32::EPSILON;
        let mut stiffness = f32::EPSILON;
        for (index, (cell, means)) in self.cells.iter().zip(all_means).enumerate() {
            let own_detail = cell.variance() / (cell.variance() + self.plain);
            detail += own_detail;
            stiffness += STIFFNESS * (cell.covariances[0][0] + cell.covariances[1][1]) / 2.0;
            let Some((means, variance)) = means else {
                continue;
            };
            let spreads = [
                (cell.variance() + self.plain).sqrt(),
                (variance + plain).sqrt(),
            ];
            let covariance = means[VALUE] + (self.plain * plain).sqrt();
            let likeness = (covariance / (spreads[0] * spreads[1])).max(0.0);
            found.likenesses[index] = Some(likeness);
            found.shortfall = found.shortfall.max(self.usual[index] - likeness);
            found.visible += own_detail;
            let weight = likeness.powi(3);
            found.score += own_detail * weight;
            add_scaled(&mut gradient, &means, weight * spreads[0] / spreads[1]);
            add_scaled(&mut gradient, &cell.covariances[VALUE], -weight);
            for (sums, row) in hessian.iter_mut().zip(&cell.covariances) {
                add_scaled(sums, row, weight);
            }
        }
        found.score /= found.visible + f32::EPSILON;
        found.visible /= detail;
        for row in 0..6 {
            let is_shape = row >= 2;
            hessian[row][row] += if is_shape {
                stiffness
            } else {
                stiffness / 10.0
            };
            gradient[row] -= if is_shape {
                stiffness * total[row]
            } else {
                0.0
            };
        }
        let change = linear::solve(hessian, gradient);
        (found, change.map(|entry| entry.clamp(-1.5, 1.5)))
    }

    /// Gets used to how the subject looks now. It forgives slowly, since a cell may only be hidden.
    pub fn learn(&mut self, seen: &Match) {
        if seen.spacing != self.spacing {
            return;
        }
        for (usual, likeness) in self.usual.iter_mut().zip(&seen.likenesses) {
            let difference = likeness.map_or(0.0, |likeness| likeness - *usual);
            *usual += difference * if difference < 0.0 { 0.1 } else { 0.3 };
        }
    }
}

fn plain_variance(variances: impl Iterator<Item = f32> + Clone) -> f32 {
    let count = variances.clone().count().max(1);
    NOISE_VARIANCE + PLAIN_SHARE * variances.sum::<f32>() / count as f32
}
