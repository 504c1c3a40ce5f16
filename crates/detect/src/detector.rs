//! Finds the faces in a frame.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rten::ThreadPool;

use super::face::{Edges, Face};
use super::model::{Error, Model};
use super::sample::{Frame, Image};
use super::tiles;
use super::tiles::Tile;

pub const THRESHOLDS: RangeInclusive<f64> = 0.1..=0.95;
pub const MIN_SIZES: RangeInclusive<u32> = 10..=1024;

/// A candidate with this share of the threshold may still continue a track.
const WEAK_SHARE: f32 = 0.5;
/// The largest pixel aspect ratio that is corrected. It bounds the size of the searched image.
const MAX_STRETCH: f32 = 4.0;
const MAX_THREADS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The confidence that a face must reach once in its track.
    pub threshold: f64,
    /// The height of the smallest face to find, in pixels.
    pub min_size: u32,
}

impl Settings {
    pub const DEFAULT: Self = Self {
        threshold: 0.6,
        min_size: 20,
    };
}

pub struct Detector {
    model: Model,
    pool: Arc<ThreadPool>,
}

impl Detector {
    pub fn open(model: &Path) -> Result<Self, Error> {
        Ok(Self {
            model: Model::open(model)?,
            pool: Arc::new(ThreadPool::with_num_threads(
                std::thread::available_parallelism()
                    .map_or(1, |cores| cores.get().min(MAX_THREADS)),
            )),
        })
    }

    /// Returns the candidates of each frame, the most confident first. Some are below the threshold,
    /// and are faces only if a [`Tracker`](super::Tracker) says so.
    pub fn detect(
        &self,
        frames: &[Frame],
        settings: Settings,
        on_progress: &(dyn Fn() + Sync),
    ) -> Result<Vec<Vec<Face>>, Error> {
        let scale = tiles::MIN_FACE / settings.min_size as f32;
        let confidence = WEAK_SHARE * settings.threshold as f32;
        let search = |frame: &Frame| {
            // Pixels become square, by stretching so that no face gets smaller.
            let aspect = frame.pixel_aspect.clamp(1.0 / MAX_STRETCH, MAX_STRETCH);
            let scale = [aspect, 1.0 / aspect].map(|stretch| scale * stretch.max(1.0));
            let tiles = tiles::cover(frame.layout.size, scale, frame.windows.as_deref());
            let found = tiles.par_iter().map(|tile| {
                on_progress();
                self.search_tile(frame, tile, confidence)
            });
            Ok(distinct(found.collect::<Result<Vec<_>, _>>()?.concat()))
        };
        self.pool.run(|| frames.par_iter().map(search).collect())
    }

    fn search_tile(&self, frame: &Frame, tile: &Tile, confidence: f32) -> Result<Vec<Face>, Error> {
        let image = Image::of(frame, tile, self.model.takes_bgr());
        let mut faces = distinct(self.model.run(&image, confidence, &self.pool)?);
        faces.retain(|face| face.edges.size()[1] >= tile.min_face);
        for face in &mut faces {
            face.edges = super::sample::to_frame(face.edges, tile, frame.orientation);
        }
        faces.retain(|face| face.edges.pixels(frame.layout.size).is_some());
        Ok(faces)
    }
}

/// Non-maximum suppression: keeps the most confident candidate for each face.
fn distinct(mut candidates: Vec<Face>) -> Vec<Face> {
    candidates.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let mut faces = Vec::<Face>::new();
    for candidate in candidates {
        if !faces
            .iter()
            .any(|face| is_same(face.edges, candidate.edges))
        {
            faces.push(candidate);
        }
    }
    faces
}

/// Boxes that lie in each other are one face too: a small face gets too large a box at a small scale.
fn is_same(a: Edges, b: Edges) -> bool {
    let (smaller, larger) = (a.area().min(b.area()), a.area().max(b.area()));
    let shared = a.intersection(b).area();
    shared >= 0.3 * (smaller + larger - shared)
        || shared >= 0.7 * smaller && larger <= 9.0 * smaller
}
