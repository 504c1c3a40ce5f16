//! Decides which match in a frame is the subject, if any.
//!
//! A whole match, in which no cell is much worse than usual, counts anywhere. A partial one may be
//! the subject behind something, or a look-alike. It counts only where the subject is expected.

use std::sync::Arc;

use frame::{Edges, PerAxis};

use super::layer::Match;
use super::pose::Pose;
use super::pyramid::Pyramid;
use super::sweep::Sweep;
use super::template::{QUICK, THOROUGH, Template};
use crate::track::MAX_GAP;

/// The shortfall that a whole match may have, until a look-alike lowers that.
const MAX_TOLERANCE: f32 = 0.4;
/// What falls short by less is a copy of the subject, and no look-alike.
const COPY_SHORTFALL: f32 = 0.2;
/// The least score and visible share of a whole match, and of a partial one.
const WHOLE_SCORE: f32 = 0.55;
const WHOLE_VISIBLE: f32 = 0.45;
const PARTIAL_SCORE: f32 = 0.3;
const PARTIAL_VISIBLE: f32 = 0.1;
/// From this score on, a match also shows the subject's size and shape.
const CLEAR_SCORE: f32 = 0.75;
/// Unless the subject with its surroundings has this score, the whole frame is searched for a better
/// match once in so many frames.
const CERTAIN_SCORE: f32 = 0.93;
const CHECK_INTERVAL: usize = 15;
/// By how much a match must beat the others to count far from where the subject is expected.
const LEAD: f32 = 0.1;
/// The places that are tried near the subject, and in the whole frame at its own size and at others.
const NEAR_PLACES: usize = 2;
const FRAME_PLACES: usize = 320;
const OTHER_SIZE_PLACES: usize = 16;

#[derive(Clone)]
pub struct Lookout {
    template: Template,
    /// The latest frame in which the subject was seen, and its pose there.
    seen_in: Arc<Pyramid>,
    pose: Pose,
    latest_match: Option<Match>,
    /// The latest pose whose size and shape were clear.
    clear_pose: Pose,
    /// In pixels a second, or `None` if `pose` says nothing about where the subject is now.
    velocity: Option<PerAxis<f32>>,
    /// `None` if the subject was seen in the latest frame.
    sweep: Option<Sweep>,
    frames_since_search: usize,
    rivals: Rivals,
}

/// What the look-alikes so far have reached.
#[derive(Clone, Copy)]
struct Rivals {
    score: f32,
    /// Half of the least shortfall.
    tolerance: f32,
}

impl Rivals {
    fn admit_as_whole(self, found: &Match, visible: f32) -> bool {
        found.shortfall <= self.tolerance && found.score >= WHOLE_SCORE && found.visible >= visible
    }
}

impl Lookout {
    pub fn new(template: Template, frame: Arc<Pyramid>) -> Self {
        let mut lookout = Self {
            pose: template.pose,
            clear_pose: template.pose,
            template,
            latest_match: None,
            velocity: Some([0.0; 2]),
            seen_in: frame.clone(),
            sweep: None,
            frames_since_search: 0,
            rivals: Rivals {
                score: 0.0,
                tolerance: MAX_TOLERANCE,
            },
        };
        let all = lookout.search(&frame, lookout.pose, 1.0);
        lookout.rivals = lookout.rivals_beside(&lookout.pose, &all);
        lookout
    }

    pub fn lose(&mut self) {
        self.velocity = None;
        self.sweep = None;
    }

    pub fn was_seen_lately(&self) -> bool {
        self.velocity.is_some()
    }

    pub fn find(&mut self, frame: &Arc<Pyramid>) -> Option<Pose> {
        self.frames_since_search += 1;
        let elapsed = frame.time - self.seen_in.time;
        if self.sweep.is_some() && elapsed.abs() > MAX_GAP {
            self.velocity = None;
        }
        let mut local = None;
        if let Some(velocity) = self.velocity {
            let expected = self
                .pose
                .moved(velocity.map(|speed| speed * elapsed as f32));
            local = self.local_match(frame, expected);
        }
        let is_due = self.frames_since_search >= CHECK_INTERVAL;
        let is_whole = |found: &Match| self.rivals.admit_as_whole(found, PARTIAL_VISIBLE);
        // Among look-alikes, one that only just passes may hide a better match.
        let is_plainly_it = |found: &Match| {
            let has_rivals = self.rivals.score >= CLEAR_SCORE;
            is_whole(found) && !(has_rivals && found.shortfall > self.rivals.tolerance / 2.0)
        };
        let whole = local.as_ref().filter(|found| is_whole(found));
        if let Some(found) = &local
            && (is_plainly_it(found) || self.is_as_before(found))
            && (!is_due || self.template.surroundings_score(frame, found.pose) >= CERTAIN_SCORE)
        {
            return Some(self.accept(frame, found, true));
        }

        let all = match &local {
            Some(local) => self.search(frame, local.pose, 1.0),
            None => {
                let scale = self.sweep.get_or_insert_default().next_scale(frame)?;
                self.search(frame, self.clear_pose, scale)
            }
        };
        if let Some(best) = self.best_whole(frame, &all, WHOLE_VISIBLE) {
            // Of a list of similar lines, one is always the best.
            let rivals = self.rivals_beside(&best.pose, &all);
            let has_moved = local
                .as_ref()
                .is_some_and(|local| self.overlap(&local.pose, &best.pose));
            let is_better =
                whole.is_none_or(|whole| self.merit(frame, best) > self.merit(frame, whole) + LEAD);
            if rivals.admit_as_whole(best, WHOLE_VISIBLE) && (has_moved || is_better) {
                self.rivals = rivals;
                return Some(self.accept(frame, best, has_moved));
            }
        }
        let local = local.as_ref()?;
        if whole.is_none() && self.is_replacement(frame, local, &all) {
            self.velocity = None;
            return None;
        }
        Some(self.accept(frame, local, true))
    }

    fn best_whole<'a>(
        &self,
        frame: &Pyramid,
        matches: &'a [Match],
        visible: f32,
    ) -> Option<&'a Match> {
        let whole = matches
            .iter()
            .filter(|each| self.rivals.admit_as_whole(each, visible));
        let whole = Vec::from_iter(whole);
        // A merit takes an alignment, and a single match needs none.
        if let [only] = whole[..] {
            return Some(only);
        }
        let ranked = whole
            .into_iter()
            .map(|each| (self.merit(frame, each), each));
        let best = ranked.max_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, found)| found)
    }

    /// Ranks whole matches. A wrong letter shows in the shortfall, and a copy in its surroundings.
    fn merit(&self, frame: &Pyramid, found: &Match) -> f32 {
        found.score - found.shortfall + self.template.surroundings_score(frame, found.pose)
    }

    /// Whether the same cells are hidden as in the frame before.
    fn is_as_before(&self, found: &Match) -> bool {
        let latest = self.latest_match.as_ref().filter(|_| self.sweep.is_none());
        latest.is_some_and(|latest| found.change_since(latest) <= self.rivals.tolerance / 2.0)
    }

    /// The best match near where the subject is `expected`, if that may be all or a part of it.
    fn local_match(&self, frame: &Pyramid, expected: Pose) -> Option<Match> {
        let first = self.template.fine_match(frame, expected);
        let is_clear =
            first.score >= CLEAR_SCORE && self.rivals.admit_as_whole(&first, WHOLE_VISIBLE);
        if is_clear || first.score >= PARTIAL_SCORE && self.is_as_before(&first) {
            return Some(first);
        }
        let edges = self.template.edges(&expected);
        let [width, height] = edges.size();
        let area = Edges::around(edges.centre(), [2.0 * width + height, width + 2.0 * height]);
        let (mut places, _) = self
            .template
            .scan(frame, &expected, area, THOROUGH, NEAR_PLACES);
        places.push(self.pose);
        let mut near = self.template.matches(frame, places);
        near.push(first);
        if let Some(whole) = self.best_whole(frame, &near, PARTIAL_VISIBLE) {
            return Some(whole.clone());
        }
        let is_close = |found: &Match| {
            let offsets = [expected, self.pose].map(|from| from.offset_to(&found.pose));
            let mut distances = offsets.iter().map(|[x, y]| f64::from(x.hypot(*y)));
            distances.any(|distance| distance <= width.min(height) / 2.0)
        };
        near.retain(|found| {
            let is_unrivalled = found.score >= self.rivals.score + LEAD;
            let is_in_place = is_close(found) && (self.sweep.is_none() || is_unrivalled);
            let is_recognizable = found.score.max(found.blurred_score) >= WHOLE_SCORE;
            found.visible >= PARTIAL_VISIBLE
                && (is_in_place && found.score >= PARTIAL_SCORE || is_recognizable && is_unrivalled)
        });
        near.into_iter().max_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// Whether a `partial` match is a look-alike that has taken the subject's place, as when a list
    /// scrolls by whole lines. The other look-alikes have then changed too.
    fn is_replacement(&self, frame: &Pyramid, partial: &Match, all: &[Match]) -> bool {
        let is_rival = |each: &&Match| {
            each.score >= (partial.score - LEAD).max(PARTIAL_SCORE)
                && !self.overlap(&each.pose, &partial.pose)
        };
        let back = partial.pose.offset_to(&self.pose);
        let has_changed = |rival: &Match| {
            let before = self
                .template
                .patch_match(frame, &rival.pose, &self.seen_in, back);
            before.shortfall > self.rivals.tolerance
        };
        let rivals = Vec::from_iter(all.iter().filter(is_rival).take(3));
        !rivals.is_empty() && rivals.into_iter().all(has_changed)
    }

    fn overlap(&self, a: &Pose, b: &Pose) -> bool {
        let [a, b] = [a, b].map(|pose| self.template.edges(pose));
        a.intersection(b).area() > a.area() / 2.0
    }

    /// The matches in the whole frame that have about the matrix of `like`, times `scale`.
    fn search(&mut self, frame: &Pyramid, like: Pose, scale: f32) -> Vec<Match> {
        let (fewest, count) = if scale == 1.0 {
            (THOROUGH, FRAME_PLACES)
        } else {
            (QUICK, OTHER_SIZE_PLACES)
        };
        self.frames_since_search = 0;
        let whole = Edges::of_frame(frame.size());
        let (places, work) = self
            .template
            .scan(frame, &like.scaled(scale), whole, fewest, count);
        if let Some(sweep) = &mut self.sweep {
            sweep.pay(scale, work, frame);
        }
        self.template.matches(frame, places)
    }

    /// The rivals so far, and those of the `matches` that lie apart from the `subject`.
    fn rivals_beside(&self, subject: &Pose, matches: &[Match]) -> Rivals {
        let mut rivals = self.rivals;
        for each in matches {
            if each.shortfall > COPY_SHORTFALL && !self.overlap(&each.pose, subject) {
                rivals.tolerance = rivals.tolerance.min(each.shortfall / 2.0);
                rivals.score = rivals.score.max(each.score);
            }
        }
        rivals
    }

    /// Unless it `has_moved` there, it has jumped, which says nothing about its speed.
    fn accept(&mut self, frame: &Arc<Pyramid>, found: &Match, has_moved: bool) -> Pose {
        let elapsed = (frame.time - self.seen_in.time) as f32;
        let per_second = if has_moved && elapsed != 0.0 {
            1.0 / elapsed
        } else {
            0.0
        };
        self.velocity = Some(self.pose.offset_to(&found.pose).map(|way| way * per_second));
        // A blurred or half hidden subject shows its place better than its size.
        let trust = if has_moved {
            (found.score / CLEAR_SCORE).powi(2)
        } else {
            1.0
        };
        self.pose = found.pose.shaped_between(&self.pose, trust.min(1.0));
        if found.score >= WHOLE_SCORE {
            if found.shortfall <= MAX_TOLERANCE && found.visible >= CLEAR_SCORE {
                self.clear_pose = self.pose;
            }
            // The cells that it would forgive may be those in which a look-alike differs.
            if self.rivals.score < CLEAR_SCORE {
                self.template.learn(found);
            }
        }
        self.seen_in = frame.clone();
        self.latest_match = Some(found.clone());
        self.sweep = None;
        self.pose
    }
}
