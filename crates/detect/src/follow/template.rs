//! The subject as it was given, and the search for it from coarse to fine.
//!
//! It never takes on the look of later frames, so it cannot drift onto something else.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use frame::{Edges, PerAxis};

use super::Unfollowable;
use super::cell::Reader;
use super::layer::{Layer, Match};
use super::pose::Pose;
use super::pyramid::Pyramid;
use super::scan::Stencil;

/// The smallest side of a box, in pixels.
pub const MIN_SIDE: f64 = 8.0;
/// The most samples of the finest layer.
const MAX_SAMPLES: f32 = 6000.0;
/// The fewest samples of the coarsest layer, and of the picture that frames are scanned for.
pub const THOROUGH: Fewest = Fewest {
    in_all: 128.0,
    across: 4.0,
};
/// A scan with these may miss a line of text among many similar ones.
pub const QUICK: Fewest = Fewest {
    in_all: 40.0,
    across: 2.0,
};
/// A layer whose samples lie closer than these pixels has detail that the frame cannot show.
const MIN_SPACING: f32 = 0.7;
/// A box needs this slope in every direction, in codes a sample. Noise and plain edges have less.
const MIN_SLOPE: f32 = 1.5;
/// After each layer, so many matches go on, and any others that are this close to the best.
const FEW: usize = 3;
const CLOSE: f32 = 0.2;
/// Anything at all reaches nearly this score.
const MIN_SCORE: f32 = 0.2;

#[derive(Clone)]
pub struct Template {
    frame: Arc<Pyramid>,
    /// In `frame`.
    pub pose: Pose,
    size: PerAxis<f32>,
    /// From coarse to fine.
    layers: Vec<Layer>,
    /// The subject with what lies around it.
    surroundings: Layer,
}

pub struct Fewest {
    in_all: f32,
    /// Along the shorter side.
    across: f32,
}

impl Fewest {
    /// The highest level of a pyramid at which a subject of this size has enough samples.
    fn level(&self, [width, height]: PerAxis<f32>) -> usize {
        let by_area = (width * height / self.in_all).sqrt();
        by_area.min(width.min(height) / self.across).log2() as usize
    }
}

impl Template {
    pub fn new(frame: Arc<Pyramid>, edges: Edges) -> Result<Self, Unfollowable> {
        let inside = edges.pixels_within(frame.size());
        let inside = inside.ok_or(Unfollowable::Outside(frame.size()))?;
        if inside.size().iter().any(|&side| side < MIN_SIDE) {
            return Err(Unfollowable::TooSmall);
        }
        let size = inside.size().map(|side| side as f32);
        let pose = Pose::at(inside.centre().map(|at| at as f32));
        let coarsest = THOROUGH.level(size);
        let finest = (size[0] * size[1] / MAX_SAMPLES).sqrt().log2().ceil() as usize;
        let layer = |level: usize| Layer::new(&frame, &pose, size, (1 << level) as f32);
        let layers = Vec::from_iter((finest.min(coarsest)..=coarsest).rev().map(layer));
        // Noise fades in the coarser layers.
        let coarser = &layers[..(layers.len() - 1).max(1)];
        if coarser.iter().all(|layer| layer.least_slope() < MIN_SLOPE) {
            return Err(Unfollowable::Plain);
        }
        let wider = size.map(|side| side + 3.0 * size[0].min(size[1]));
        let spacing = 2.0 * layers[layers.len() - 1].spacing;
        Ok(Self {
            surroundings: Layer::new(&frame, &pose, wider, spacing),
            frame,
            pose,
            size,
            layers,
        })
    }

    pub fn edges(&self, pose: &Pose) -> Edges {
        pose.around(Edges::around([0.0; 2], self.size.map(f64::from)))
    }

    /// How many of the layers a frame can show at this pose.
    fn depth(&self, pose: &Pose) -> usize {
        let fits = |layer: &&Layer| layer.spacing * pose.scale() >= MIN_SPACING;
        self.layers.iter().filter(fits).count().max(1)
    }

    /// The `count` likeliest poses with the matrix of `like`, inside `area`. Also returns the work
    /// that this took, in multiplications.
    pub fn scan(
        &self,
        frame: &Pyramid,
        like: &Pose,
        area: Edges,
        fewest: Fewest,
        count: usize,
    ) -> (Vec<Pose>, usize) {
        let size = [0, 1].map(|axis| self.size[axis] * like.scale());
        let level = fewest.level(size).min(frame.levels.len() - 1);
        let spacing = (1 << level) as f32;
        let counts = self
            .edges(like)
            .size()
            .map(|side| ((side as f32 / spacing) as usize).max(1));
        let half = counts.map(|count| count as f32 / 2.0);
        // The stencil lies on the level's columns as `like` does, which a page keeps as it scrolls.
        let left = like.centre[0] / spacing - half[0];
        let centred = Pose {
            centre: [(left - left.round()) * spacing, 0.0],
            ..*like
        };
        let reader = Reader::new(&self.frame, &self.pose.after(&centred.inverse()), spacing);
        let values = dispatch!(Level::new(), simd => reader.grid(simd, counts, spacing));
        let stencil = Stencil::new(counts, values);

        let plane = &frame.levels[level];
        let index =
            |edge: f64, axis: usize| ((edge as f32 / spacing) as usize).min(plane.size[axis]);
        let window = [
            index(area.left, 0)..index(area.right, 0),
            index(area.top, 1)..index(area.bottom, 1),
        ];
        let work = window[0].len() * window[1].len() * counts[0] * counts[1];
        let pose_of = |corner: PerAxis<isize>| {
            centred.moved([0, 1].map(|axis| (corner[axis] as f32 + half[axis]) * spacing))
        };
        let corners = stencil.best_places(plane, window, count);
        (corners.into_iter().map(pose_of).collect(), work)
    }

    /// Aligns the subject at each of the `starts`, which have one scale. The best match comes first.
    pub fn matches(&self, frame: &Pyramid, starts: Vec<Pose>) -> Vec<Match> {
        let mut matches = Vec::<Match>::new();
        let depth = starts.first().map_or(0, |pose| self.depth(pose));
        let mut starts = Vec::from_iter(starts.into_iter().map(|pose| (pose, 0.0)));
        for layer in &self.layers[..depth] {
            let align = |&(pose, blurred_score): &(Pose, f32)| {
                let mut found = layer.align(frame, pose);
                found.blurred_score = blurred_score;
                found
            };
            let mut aligned = Vec::from_iter(starts.iter().map(align));
            // A subject that is too small for the coarsest layer cannot be told from anything else.
            aligned.retain(|each| self.layers[0].spacing * each.pose.scale() >= MIN_SPACING);
            aligned.sort_by(|a, b| b.score.total_cmp(&a.score));
            matches.clear();
            for each in aligned {
                let is_known = |other: &Match| {
                    let [x, y] = other.pose.offset_to(&each.pose);
                    x.hypot(y) < layer.spacing * each.pose.scale()
                };
                let is_wanted = matches.len() < FEW || each.score > matches[0].score - CLOSE;
                if each.score >= MIN_SCORE && is_wanted && !matches.iter().any(is_known) {
                    matches.push(each);
                }
            }
            starts = matches.iter().map(|each| (each.pose, each.score)).collect();
        }
        matches
    }

    /// Aligns the subject with the finest layer alone, which a hidden part misleads least.
    pub fn fine_match(&self, frame: &Pyramid, start: Pose) -> Match {
        self.layers[self.depth(&start) - 1].align(frame, start)
    }

    /// How well the surroundings fit too, which tells the subject from a copy of it.
    pub fn surroundings_score(&self, frame: &Pyramid, pose: Pose) -> f32 {
        self.surroundings.align(frame, pose).score
    }

    /// How what lies at `pose` in one frame matches an `other`, after it has moved `by` some pixels.
    pub fn patch_match(
        &self,
        frame: &Pyramid,
        pose: &Pose,
        other: &Pyramid,
        by: PerAxis<f32>,
    ) -> Match {
        let spacing = self.layers[self.depth(pose) - 1].spacing;
        Layer::new(frame, pose, self.size, spacing).align(other, pose.moved(by))
    }

    pub fn learn(&mut self, seen: &Match) {
        for layer in &mut self.layers {
            layer.learn(seen);
        }
    }
}
