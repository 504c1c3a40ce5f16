//! Follows a rigid thing through a shot, from a box in one frame. It needs no model.
//!
//! A [`Follower`] takes each frame as a [`Pyramid`], forwards or backwards, and looks for its
//! `template` there. A [`Trail`] collects where it was seen, and gives each frame its box.

mod cell;
mod layer;
mod lookout;
mod pose;
mod pyramid;
mod scan;
mod sweep;
mod template;
#[cfg(test)]
mod tests;
mod trail;

use std::collections::VecDeque;
use std::sync::Arc;

use frame::{Edges, Size};
use lookout::Lookout;
use pose::Pose;
pub use pyramid::{Pyramid, Transition, Transitions};
use template::{MIN_SIDE, Template};
pub use trail::{Cover, Trail};

/// Bound the frames that are kept while the subject is lost.
const MAX_UNSEEN_FRAMES: usize = 30;
const MAX_UNSEEN_PIXELS: usize = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Unfollowable {
    #[error("it lies outside the {}x{} frame", .0[0], .0[1])]
    Outside(Size),
    #[error("it needs at least {MIN_SIDE} pixels of the frame each way")]
    TooSmall,
    #[error("it holds nothing to follow, only a plain area or a straight edge")]
    Plain,
}

#[derive(Clone)]
pub struct Follower {
    /// The given box, around the template's centre.
    part: Edges,
    lookout: Lookout,
    latest_time: f64,
    /// The latest frames, while the subject is lost. Once it is found, it is followed back through
    /// them, since a part of it may have shown for a while.
    unseen: VecDeque<Arc<Pyramid>>,
}

impl Follower {
    /// The `trail` gets the box of this `frame`.
    pub fn new(frame: Arc<Pyramid>, edges: Edges, trail: &mut Trail) -> Result<Self, Unfollowable> {
        let template = Template::new(frame.clone(), edges)?;
        trail.add(&frame, Some(edges));
        Ok(Self {
            part: edges.moved(template.pose.centre.map(|at| -f64::from(at))),
            latest_time: frame.time,
            lookout: Lookout::new(template, frame),
            unseen: VecDeque::new(),
        })
    }

    /// For frames that do not join the last one.
    pub fn lose(&mut self) {
        self.lookout.lose();
        self.unseen.clear();
    }

    /// Whether the subject was seen shortly before the latest frame, or in it.
    pub fn was_seen_lately(&self) -> bool {
        self.lookout.was_seen_lately()
    }

    /// Takes the next frame in either direction. Returns `false` if that belongs to another shot.
    pub fn advance(
        &mut self,
        frame: &Arc<Pyramid>,
        transition: Transition,
        trail: &mut Trail,
    ) -> bool {
        let was_seen_lately = self.was_seen_lately();
        if transition != Transition::Smooth {
            self.lose();
            trail.add_break(self.latest_time, frame.time);
        }
        self.latest_time = frame.time;
        let pose = self.lookout.find(frame);
        // A subject that is still there after a cut is no less secret.
        if transition == Transition::Cut && !(was_seen_lately && pose.is_some()) {
            return false;
        }
        let edges = |pose: Pose| pose.around(self.part);
        trail.add(frame, pose.map(edges));
        if pose.is_none() {
            let room = (MAX_UNSEEN_PIXELS / frame.levels[0].codes.len()).min(MAX_UNSEEN_FRAMES);
            self.unseen.truncate(room.saturating_sub(1));
            self.unseen.push_front(frame.clone());
        } else if !self.unseen.is_empty() {
            let mut back = self.lookout.clone();
            for earlier in self.unseen.drain(..) {
                let Some(pose) = back.find(&earlier) else {
                    break;
                };
                trail.add(&earlier, Some(edges(pose)));
            }
        }
        true
    }
}
