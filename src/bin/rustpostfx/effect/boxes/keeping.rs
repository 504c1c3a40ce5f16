//! `--keep-face`: leaves out some tracks, and cuts their faces out of the others' boxes.

use detect::MARGIN;
use frame::Edges;

use super::position::Position;
use super::tracks::{BoxTracks, Origin, TrackBox};

/// With this margin, the ellipse in a box contains the box without it.
const ELLIPSE_MARGIN: f64 = 0.21;

#[derive(Default)]
pub struct Keeping {
    pub ids: Vec<u32>,
    pub has_ellipses: bool,
}

impl Keeping {
    /// The boxes to filter at `position`.
    pub fn boxes_at(&self, tracks: &BoxTracks, position: &Position) -> Vec<TrackBox> {
        let is_kept = |each: &TrackBox| each.id.is_some_and(|id| self.ids.contains(&id));
        let (kept, hidden): (Vec<_>, Vec<_>) = tracks.boxes_at(position).partition(is_kept);
        // Where a kept face was not seen, someone else may be.
        let seen = kept.iter().filter(|each| each.origin == Origin::Detected);
        let holes = Vec::from_iter(seen.map(|each| without_margin(each.edges)));
        let mut boxes = Vec::new();
        for each in hidden {
            let parts = self.around(&each, &holes);
            // The parts of a box are no track.
            let id = each.id.filter(|_| parts.len() == 1);
            boxes.extend(
                parts
                    .into_iter()
                    .map(|edges| TrackBox { id, edges, ..each }),
            );
        }
        boxes
    }

    /// The parts of a hidden box that lie outside the `holes`, or hold its face.
    fn around(&self, hidden: &TrackBox, holes: &[Edges]) -> Vec<Edges> {
        let mut parts = vec![hidden.edges];
        if hidden.origin == Origin::Given || !holes.iter().any(|hole| hole.overlaps(hidden.edges)) {
            return parts;
        }
        for &hole in holes {
            parts = parts
                .into_iter()
                .flat_map(|part| part.minus(hole))
                .collect();
        }
        if hidden.origin == Origin::Detected {
            parts.push(without_margin(hidden.edges));
        }
        if self.has_ellipses {
            parts = parts
                .iter()
                .map(|part| part.grown(ELLIPSE_MARGIN))
                .collect();
        }
        parts
    }
}

fn without_margin(edges: Edges) -> Edges {
    let size = edges.size().map(|side| side / (1.0 + 2.0 * MARGIN));
    Edges::around(edges.centre(), size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_loses_only_what_is_a_kept_face_and_no_detected_one() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut any_box = || {
            let [x, y, width, height] = [(); 4].map(|()| f64::from(random.u32(1..20)));
            Edges::new([x, y], [width, height])
        };
        for _ in 0..200 {
            let edges = any_box();
            let holes = [any_box(), any_box()];
            for origin in [Origin::Given, Origin::Detected, Origin::Estimated] {
                let hidden = TrackBox {
                    id: None,
                    edges,
                    origin,
                    face_size: None,
                };
                let parts = Keeping::default().around(&hidden, &holes);
                for index in 0..1600 {
                    let point = [index % 40, index / 40].map(|at| f64::from(at) + 0.51);
                    let holds = |edges: &Edges| edges.overlaps(Edges::around(point, [1e-3; 2]));
                    let is_face = origin == Origin::Detected && holds(&without_margin(edges));
                    let stays = origin == Origin::Given || is_face || !holes.iter().any(holds);
                    assert_eq!(parts.iter().any(holds), holds(&edges) && stays);
                }
            }
        }
    }
}
