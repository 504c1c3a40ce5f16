//! Decides which of a network's boxes are worth keeping, and how far each is trusted.

use frame::{Edges, Size};

use crate::models::{Face, Thresholds};

/// Boxes have a like size if the area of one is at most this many times the other's.
const LIKE_AREA: f64 = 4.0;
/// A box that lies less in the frame than this belongs to the mirror image around it.
const MIN_SHARE_IN_FRAME: f64 = 0.2;
/// A doubtful box needs this share of the size of the smallest face to find.
const MIN_SHARE_OF_SMALLEST: f64 = 0.7;

/// Where a candidate is enough to make a face.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// It can only continue the track of a face.
    Doubtful,
    InPhoto,
    InVideo,
}

/// A box that may hold a face.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub edges: Edges,
    pub confidence: f32,
    pub trust: Trust,
}

/// Judges the `faces` that one network has found in a frame of this `size`.
pub fn judge(faces: &[Face], thresholds: Thresholds, size: Size, min_size: u32) -> Vec<Candidate> {
    let judge_alone = |&Face { edges, confidence }: &Face| {
        let inside = edges.intersection(Edges::of_frame(size));
        let [width, height] = edges.size();
        let is_tiny = width.max(height) < MIN_SHARE_OF_SMALLEST * f64::from(min_size);
        let trust = if inside.area() <= MIN_SHARE_IN_FRAME * edges.area() {
            return None;
        } else if confidence >= thresholds.video.of(edges, size) {
            Trust::InVideo
        } else if confidence >= thresholds.photo.of(edges, size) {
            Trust::InPhoto
        } else if confidence >= thresholds.doubtful.of(edges, size) && !is_tiny {
            Trust::Doubtful
        } else {
            return None;
        };
        Some(Candidate {
            edges,
            confidence,
            trust,
        })
    };
    let mut candidates = distinct(faces.iter().filter_map(judge_alone).collect());
    let companions = candidates
        .iter()
        .filter(|each| each.confidence >= thresholds.companion);
    let areas = Vec::from_iter(companions.map(|each| each.edges.area()));
    for candidate in &mut candidates {
        let own = candidate.edges.area();
        if areas
            .iter()
            .any(|&area| area.max(own) <= LIKE_AREA * area.min(own))
        {
            candidate.trust = candidate.trust.max(Trust::InPhoto);
        }
    }
    candidates
}

/// Non-maximum suppression: keeps the best candidate for each face, and puts the best first.
pub fn distinct(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.sort_by(|a, b| {
        b.trust
            .cmp(&a.trust)
            .then(b.confidence.total_cmp(&a.confidence))
    });
    let mut kept = Vec::<Candidate>::new();
    for candidate in candidates {
        if !kept
            .iter()
            .any(|other| is_same(other.edges, candidate.edges))
        {
            kept.push(candidate);
        }
    }
    kept
}

/// Boxes that lie in each other are one face too: a small face gets too large a box at a small scale.
fn is_same(a: Edges, b: Edges) -> bool {
    let smaller = a.area().min(b.area());
    let larger = a.area().max(b.area());
    let shared = a.intersection(b).area();
    shared >= 0.3 * (smaller + larger - shared)
        || shared >= 0.7 * smaller && larger <= 9.0 * smaller
}
