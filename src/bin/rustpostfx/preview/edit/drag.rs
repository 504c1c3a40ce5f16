//! Draws, moves or resizes a box with the pointer.

use frame::{Edges, PerAxis, Size};

use super::boxes::BoxId;
use crate::effect::Effect;
use crate::effect::boxes::Region;

/// No box gets smaller than this, in pixels of the frame.
const MIN_SIDE: f64 = 4.0;

/// All points are in pixels of the frame.
pub struct Drag {
    start: PerAxis<f64>,
    /// The effect as it was, to which each move of the pointer applies anew.
    pub before: Effect,
    /// `None` for a new box.
    hold: Option<Hold>,
    /// A shorter drag is a click, which selects a box or gives the window the focus.
    least_distance: PerAxis<f64>,
    pub has_moved: bool,
}

/// A box, and the edges that move with the pointer. All four move the whole box.
#[derive(Clone, Copy)]
pub struct Hold {
    pub id: BoxId,
    left: bool,
    top: bool,
    right: bool,
    bottom: bool,
}

impl Hold {
    /// What a pointer holds of the box, if it is inside or within `reach` of it.
    pub fn of(id: BoxId, edges: Edges, point: PerAxis<f64>, reach: PerAxis<f64>) -> Option<Self> {
        if !edges.overlaps(Edges::around(point, reach.map(|reach| 2.0 * reach))) {
            return None;
        }
        let [x, y] = point;
        // A small box keeps a middle to move it by.
        let [across, down] = [0, 1].map(|axis| reach[axis].min(edges.size()[axis] / 4.0));
        let left = x < edges.left + across;
        let top = y < edges.top + down;
        let right = x > edges.right - across;
        let bottom = y > edges.bottom - down;
        let is_inside = !(left || top || right || bottom);
        Some(Self {
            id,
            left: left || is_inside,
            top: top || is_inside,
            right: right || is_inside,
            bottom: bottom || is_inside,
        })
    }

    fn moved(self, mut edges: Edges, [x, y]: PerAxis<f64>) -> Edges {
        if self.left && self.right {
            return edges.moved([x, y]);
        }
        if self.left {
            edges.left = (edges.left + x).min(edges.right - MIN_SIDE);
        }
        if self.top {
            edges.top = (edges.top + y).min(edges.bottom - MIN_SIDE);
        }
        if self.right {
            edges.right = (edges.right + x).max(edges.left + MIN_SIDE);
        }
        if self.bottom {
            edges.bottom = (edges.bottom + y).max(edges.top + MIN_SIDE);
        }
        edges
    }
}

impl Drag {
    pub fn new(
        start: PerAxis<f64>,
        reach: PerAxis<f64>,
        effect: &Effect,
        hold: Option<Hold>,
    ) -> Self {
        Self {
            start,
            before: effect.clone(),
            hold,
            least_distance: reach.map(|reach| if hold.is_some() { reach / 2.0 } else { reach }),
            has_moved: false,
        }
    }

    pub fn draws_new_box(&self) -> bool {
        self.hold.is_none()
    }

    /// Returns the effect and its dragged box with the pointer at `point`, unless this is still a click.
    pub fn to(&mut self, point: PerAxis<f64>, size: Size) -> Option<(Effect, BoxId)> {
        let distance = [0, 1].map(|axis| point[axis] - self.start[axis]);
        let is_far = [0, 1].map(|axis| distance[axis].abs() >= self.least_distance[axis]);
        self.has_moved |= match self.hold {
            Some(_) => is_far[0] || is_far[1],
            None => is_far[0] && is_far[1],
        };
        if !self.has_moved {
            return None;
        }
        let mut effect = self.before.clone();
        if let Some(hold) = self.hold {
            hold.id
                .reshape(&mut effect, size, |edges| hold.moved(edges, distance));
            return Some((effect, hold.id));
        }
        let corner = [0, 1].map(|axis| point[axis].min(self.start[axis]));
        let sides = distance.map(|length| length.abs().max(MIN_SIDE));
        effect.regions.push(Region::new(Edges::new(corner, sides)));
        let id = BoxId::Region(effect.regions.len() - 1);
        Some((effect, id))
    }
}
