//! Finds the candidates for faces in one frame.

mod candidates;
mod cuts;
mod schedule;
#[cfg(test)]
mod tests;
mod tiles;

use std::ops::{Range, RangeInclusive};
use std::path::Path;

pub(crate) use candidates::{Candidate, Trust};
pub(crate) use cuts::Cuts;
use frame::{Orientation, PerAxis};
use rayon::{ThreadPool, ThreadPoolBuilder};
pub use schedule::{Plan, Schedule};
use tiles::Tile;

use crate::Error;
use crate::models::{Face, Model, Thresholds};
use crate::network::FaceNetwork;
use crate::picture::Picture;
use crate::sample::SearchedFrame;

pub const THRESHOLDS: RangeInclusive<f64> = 0.1..=0.95;
pub const MIN_SIZES: RangeInclusive<u32> = 10..=1024;

/// The largest pixel aspect ratio that is corrected. It bounds the size of the searched image.
const MAX_STRETCH: f64 = 4.0;
const MAX_THREADS: usize = 16;
/// The quarter turns in which to search a tile only as it is displayed.
const UPRIGHT: Range<usize> = 0..1;
/// The size of the picture that tells one head from another.
const APPEARANCE: PerAxis<usize> = [8, 8];

/// Which faces to look for.
#[derive(Clone, Copy, Debug)]
pub struct SearchSettings {
    /// The confidence that a face must reach once in its track. `None` takes the model's own.
    pub threshold: Option<f64>,
    /// The height of the smallest face to find, in pixels.
    pub min_size: u32,
}

impl SearchSettings {
    pub const DEFAULT: Self = Self {
        threshold: None,
        min_size: 20,
    };
}

/// What the search of a frame has found. A [`Tracker`](crate::Tracker) says which are faces.
pub struct Findings {
    pub(crate) plan: Plan,
    /// Those that are trusted in a video have a small picture of their head.
    pub(crate) candidates: Vec<(Candidate, Option<Picture>)>,
}

/// Loaded models, and the threads that run them.
pub struct Detector {
    first: FaceNetwork,
    second: Option<FaceNetwork>,
    pool: ThreadPool,
}

impl Detector {
    /// Loads YuNet or CenterFace from an ONNX file. A `second` model is a slower one that misses
    /// fewer faces. It also searches photos, and some frames of a video.
    pub fn open(model: &Path, second: Option<&Path>) -> Result<Self, Error> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = cores.min(MAX_THREADS);
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|index| format!("faces-{index}"))
            .build()?;
        let load = |path| FaceNetwork::load(path, threads);
        Ok(Self {
            first: load(model)?,
            second: second.map(load).transpose()?,
            pool,
        })
    }

    pub fn models(&self) -> impl Iterator<Item = &'static Model> {
        [&self.first]
            .into_iter()
            .chain(&self.second)
            .map(|network| network.model.model)
    }

    /// Searching more frames than this at once gains nothing.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// It may be called from several threads at once.
    pub fn search(
        &self,
        frame: &SearchedFrame,
        plan: Plan,
        settings: SearchSettings,
        on_progress: &(dyn Fn() + Sync),
    ) -> Result<Findings, Error> {
        let search = FrameSearch {
            frame,
            settings,
            pool: &self.pool,
            on_progress,
        };
        let mut found = search.candidates(&self.first, |level| match (level, plan.only_turn) {
            (0, _) => UPRIGHT,
            (1, Some(turn)) => turn..turn + 1,
            _ => 0..4,
        })?;
        if let Some(second) = self.second.as_ref().filter(|_| plan.uses_second_model) {
            // In a photo, the second model decides on whatever the first is unsure of.
            for candidate in found.iter_mut().filter(|each| each.trust == Trust::InPhoto) {
                candidate.trust = Trust::Doubtful;
            }
            found.extend(
                search.candidates(second, |level| if level == 1 { 0..0 } else { UPRIGHT })?,
            );
            found = candidates::distinct(found);
        }
        let with_appearance = |candidate: Candidate| {
            let sample = || frame.sample(candidate.edges.grown(0.25), APPEARANCE);
            (candidate, (candidate.trust == Trust::InVideo).then(sample))
        };
        let candidates = found.into_iter().map(with_appearance).collect();
        Ok(Findings { plan, candidates })
    }
}

struct FrameSearch<'a> {
    frame: &'a SearchedFrame<'a>,
    settings: SearchSettings,
    pool: &'a ThreadPool,
    on_progress: &'a (dyn Fn() + Sync),
}

impl FrameSearch<'_> {
    /// `turns` gives the quarter turns in which the tiles of a level are searched.
    fn candidates(
        &self,
        network: &FaceNetwork,
        turns: impl Fn(usize) -> Range<usize> + Sync,
    ) -> Result<Vec<Candidate>, Error> {
        let SearchSettings {
            threshold,
            min_size,
        } = self.settings;
        let own = network.model.thresholds;
        let thresholds = threshold.map_or(own, |threshold| own.flat(threshold as f32));
        // Pixels become square, by stretching so that no face gets smaller.
        let aspect = f64::from(self.frame.pixel_aspect).clamp(1.0 / MAX_STRETCH, MAX_STRETCH);
        let scale = tiles::MIN_FACE / f64::from(min_size);
        let scale = [aspect, 1.0 / aspect].map(|stretch| scale * stretch.max(1.0));
        let size = self.frame.layout.size;

        let tiles = tiles::cover(size, scale);
        let in_tile = |tile: &Tile| {
            (self.on_progress)();
            let stored = self.frame.sample(tile.part, tile.size);
            let mut faces = Vec::new();
            for turn in turns(tile.level) {
                faces.extend(self.in_picture(network, thresholds, tile, &stored, turn)?);
            }
            Ok(faces)
        };
        // The caller waits outside the pool. A thread of the pool would take on later frames while
        // it waits, and finish this one only after them.
        let mut found = Vec::from_iter(tiles.iter().map(|_| Ok(Vec::new())));
        self.pool.in_place_scope(|scope| {
            for (tile, faces) in tiles.iter().zip(&mut found) {
                if !turns(tile.level).is_empty() {
                    scope.spawn(|_| *faces = in_tile(tile));
                }
            }
        });
        let faces = found
            .into_iter()
            .collect::<Result<Vec<_>, Error>>()?
            .concat();
        Ok(candidates::judge(&faces, thresholds, size, min_size))
    }

    /// Returns boxes in the stored frame. `turn` counts from the frame as it is displayed.
    fn in_picture(
        &self,
        network: &FaceNetwork,
        thresholds: Thresholds,
        tile: &Tile,
        stored: &Picture,
        turn: usize,
    ) -> Result<Vec<Face>, Error> {
        let orientation = (0..turn).fold(self.frame.orientation, |so_far, _| so_far.turned());
        let turned = (orientation != Orientation::default()).then(|| stored.oriented(orientation));
        let picture = turned.as_ref().unwrap_or(stored);
        let needed = if turn == 0 {
            thresholds.doubtful
        } else {
            thresholds.turned
        };
        let mut faces = network.faces(picture, needed.lowest())?;
        faces.retain(|face| !tile.is_too_small(face.edges) && thresholds.passes_in_tile(face));
        for face in &mut faces {
            face.edges = tile.to_frame(face.edges, orientation);
        }
        faces.retain(|face| face.confidence >= needed.of(face.edges, self.frame.layout.size));
        Ok(faces)
    }
}
