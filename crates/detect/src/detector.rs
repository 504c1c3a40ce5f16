//! Finds the faces in a frame.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use frame::Edges;
use rayon::prelude::*;
use rten::ThreadPool;

use crate::decode::Face;
use crate::model::{Error, Model};
use crate::sample::{NetworkInput, SearchedFrame};
use crate::tiles::{self, Tile};

pub const THRESHOLDS: RangeInclusive<f64> = 0.1..=0.95;
pub const MIN_SIZES: RangeInclusive<u32> = 10..=1024;

/// A candidate with this share of the threshold may still continue a track.
const WEAK_SHARE: f32 = 0.5;
/// The largest pixel aspect ratio that is corrected. It bounds the size of the searched image.
const MAX_STRETCH: f32 = 4.0;
const MAX_THREADS: usize = 16;

/// Which faces to look for.
#[derive(Clone, Copy, Debug)]
pub struct SearchSettings {
    /// The confidence that a face must reach once in its track.
    pub threshold: f64,
    /// The height of the smallest face to find, in pixels.
    pub min_size: u32,
}

impl SearchSettings {
    pub const DEFAULT: Self = Self {
        threshold: 0.6,
        min_size: 20,
    };
}

/// A loaded model, and the threads that run it.
pub struct Detector {
    model: Model,
    pool: Arc<ThreadPool>,
}

impl Detector {
    /// Loads YuNet or CenterFace from an ONNX file.
    pub fn open(model: &Path) -> Result<Self, Error> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self {
            model: Model::load(model)
                .map_err(|cause| Error::Model(model.into(), cause.to_string()))?,
            pool: Arc::new(ThreadPool::with_num_threads(threads.min(MAX_THREADS))),
        })
    }

    /// Returns the candidates of each frame, the most confident first. Some are below the threshold,
    /// and are faces only if a [`Tracker`](super::Tracker) says so.
    pub fn detect(
        &self,
        frames: &[SearchedFrame],
        settings: SearchSettings,
        on_progress: &(dyn Fn() + Sync),
    ) -> Result<Vec<Vec<Face>>, Error> {
        let scale = tiles::MIN_FACE / settings.min_size as f32;
        let confidence = WEAK_SHARE * settings.threshold as f32;
        let search = |frame: &SearchedFrame| {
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

    fn search_tile(
        &self,
        frame: &SearchedFrame,
        tile: &Tile,
        confidence: f32,
    ) -> Result<Vec<Face>, Error> {
        let image = NetworkInput::of(frame, tile, self.model.architecture.takes_bgr);
        let candidates = self.model.run(&image, confidence, &self.pool);
        let mut faces = distinct(candidates.map_err(|cause| Error::Inference(cause.to_string()))?);
        faces.retain(|face| face.edges.size()[1] >= tile.min_face);
        for face in &mut faces {
            face.edges = tile.to_frame(face.edges, frame.orientation);
        }
        faces.retain(|face| face.edges.pixels_within(frame.layout.size).is_some());
        Ok(faces)
    }
}

/// Non-maximum suppression: keeps the most confident candidate for each face.
fn distinct(mut candidates: Vec<Face>) -> Vec<Face> {
    candidates.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let mut faces = Vec::<Face>::new();
    for candidate in candidates {
        let is_known = |face: &Face| is_same(face.edges, candidate.edges);
        if !faces.iter().any(is_known) {
            faces.push(candidate);
        }
    }
    faces
}

/// Boxes that lie in each other are one face too: a small face gets too large a box at a small scale.
fn is_same(a: Edges, b: Edges) -> bool {
    let smaller = a.area().min(b.area());
    let larger = a.area().max(b.area());
    let shared = a.intersection(b).area();
    shared >= 0.3 * (smaller + larger - shared)
        || shared >= 0.7 * smaller && larger <= 9.0 * smaller
}
