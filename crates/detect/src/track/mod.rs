//! Joins the candidates of a video's frames into tracks, and gives each frame the boxes of its faces.

pub(crate) mod hold;
mod matching;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};

use frame::{Edges, PerAxis};
use hold::{EXTENSION, MAX_STEADYING_FRAMES, MOTION_TIME, Moment, STEADYING, Sighting};
use matching::OpenTrack;

use crate::search::{Findings, Trust};

/// The detector's box lacks the ears and the hairline. With 0.21, an ellipse would just contain it.
pub const MARGIN: f64 = 0.25;
/// A face that was missed for over a second starts a new track. The frame after a gap comes a
/// little later than the gap is long.
pub(crate) const MAX_GAP: f64 = 1.1;
/// The seconds and the frames on each side whose boxes go into a steadied one.
const NEARBY: f64 = 2.0 * STEADYING;
const NEARBY_FRAMES: usize = 2 * MAX_STEADYING_FRAMES;
/// Detections within these seconds of a frame can change its boxes.
pub const LOOK_AROUND: f64 = MAX_GAP + NEARBY;

/// Where a face is in one frame.
#[derive(Clone, Copy, Debug)]
pub struct TrackedFace {
    /// Counts the tracks from 1, in the order in which they prove to be faces.
    pub id: u32,
    /// It has no margin, and may reach past the frame.
    pub edges: Edges,
    /// Whether the face was detected in this frame.
    pub is_seen: bool,
    /// The face's own width and height, at its latest detection or else its first.
    pub size: PerAxis<f64>,
    /// Of the same detection.
    pub confidence: f32,
}

struct Track {
    /// `None` until it proves to be a face.
    id: Option<u32>,
    shot: usize,
    /// Never empty. Those that no frame needs any more are removed.
    sightings: Vec<Sighting>,
}

/// Takes the findings of each frame, and returns the frames' faces in the same order.
///
/// Later frames improve a frame's boxes, until it [is settled](Self::is_settled). A caller that
/// cannot wait takes them sooner.
#[derive(Default)]
pub struct Tracker {
    /// By their serial number.
    tracks: BTreeMap<usize, Track>,
    open: Vec<OpenTrack>,
    /// The frames that wait, after the last few that were returned.
    frames: VecDeque<Moment>,
    /// How many of `frames` were returned, which is the index of the oldest that waits.
    returned: usize,
    /// The current shot, and how many frames it has had.
    shot: usize,
    shot_frames: usize,
    /// How many serial numbers and ids have been given out.
    serials: usize,
    ids: u32,
}

impl Tracker {
    /// Takes the next frame, which must not be earlier than the last.
    pub fn push(&mut self, Findings { plan, candidates }: Findings) {
        if plan.starts_shot {
            self.end_shot();
        }
        let time = plan.time;
        let previous = self.frames.back().copied();
        let frame = previous.map_or(0, |previous| previous.index + 1);
        self.frames.push_back(Moment {
            index: frame,
            time,
            shot: self.shot,
        });
        self.shot_frames += 1;
        self.close_if(|track| time - track.last.time > MAX_GAP);

        let previous_time = previous.map_or(time, |previous| previous.time);
        let continued = matching::pair(&self.open, &candidates, previous_time, time);
        for ((candidate, appearance), index) in candidates.into_iter().zip(continued) {
            let sighting = Sighting {
                frame,
                time,
                candidate,
            };
            let index = index.unwrap_or_else(|| self.start_track(sighting));
            self.open[index].advance(sighting, appearance);
            self.track_of(index).sightings.push(sighting);
            if candidate.trust == Trust::InVideo {
                self.confirm(index);
            }
        }
    }

    /// Ends all tracks, as at a cut, a seek or the end of the video. This settles every frame.
    pub fn end_shot(&mut self) {
        // A shot of one frame is a photo, in which no other frame can make up for a miss.
        if self.shot_frames == 1 {
            for index in 0..self.open.len() {
                if self.open[index].last.candidate.trust == Trust::InPhoto {
                    self.confirm(index);
                }
            }
        }
        self.close_if(|_| true);
        self.shot += 1;
        self.shot_frames = 0;
    }

    /// Whether a frame waits whose boxes no later frame can change.
    pub fn is_settled(&self) -> bool {
        let Some((next, latest)) = self.frames.get(self.returned).zip(self.frames.back()) else {
            return false;
        };
        let horizon = next.time + NEARBY;
        let may_change = |track: &OpenTrack| {
            let start = self.tracks[&track.serial].sightings[0].time;
            // A gap may yet be bridged, and a new track's velocity may yet change.
            let is_complete = track.is_face && track.last.time >= horizon.max(start + MOTION_TIME);
            start <= horizon + EXTENSION && !is_complete
        };
        next.shot < self.shot
            || latest.time > horizon + EXTENSION && !self.open.iter().any(may_change)
    }

    /// Returns the faces of the oldest frame that waits.
    pub fn pop(&mut self) -> Option<Vec<TrackedFace>> {
        let now = *self.frames.get(self.returned)?;
        let frames = self.frames.iter().take(self.returned + 1 + NEARBY_FRAMES);
        let nearby = Vec::from_iter(frames.filter(|frame| frame.shot == now.shot).copied());
        if self.returned == NEARBY_FRAMES {
            self.frames.pop_front();
        } else {
            self.returned += 1;
        }

        let mut faces = Vec::new();
        let mut finished = Vec::new();
        for (&serial, track) in &mut self.tracks {
            let seen = &mut track.sightings;
            if track.shot > now.shot || seen[0].time > now.time + EXTENSION {
                break;
            }
            let is_past = |sighting: &Sighting| sighting.time < now.time - LOOK_AROUND;
            let past = seen.partition_point(is_past);
            if track.shot < now.shot || past == seen.len() {
                finished.push(serial);
                continue;
            }
            // Waiting for half keeps the cost of removing them linear.
            if past > seen.len() / 2 {
                seen.drain(..past - 1);
            }
            faces.extend(track.face_at(now, &nearby));
        }
        for serial in finished {
            self.tracks.remove(&serial);
        }
        Some(faces)
    }

    fn start_track(&mut self, first: Sighting) -> usize {
        let track = Track {
            id: None,
            shot: self.shot,
            sightings: Vec::new(),
        };
        self.tracks.insert(self.serials, track);
        self.open.push(OpenTrack::new(self.serials, first));
        self.serials += 1;
        self.open.len() - 1
    }

    fn track_of(&mut self, open: usize) -> &mut Track {
        let track = self.tracks.get_mut(&self.open[open].serial);
        track.expect("a track is closed before it is removed")
    }

    fn confirm(&mut self, open: usize) {
        if self.track_of(open).id.is_none() {
            self.ids += 1;
            self.track_of(open).id = Some(self.ids);
        }
    }

    fn close_if(&mut self, has_ended: impl Fn(&OpenTrack) -> bool) {
        for OpenTrack { serial, .. } in self.open.extract_if(.., |track| has_ended(track)) {
            if self.tracks[&serial].id.is_none() {
                self.tracks.remove(&serial);
            }
        }
    }
}

impl Track {
    fn face_at(&self, now: Moment, nearby: &[Moment]) -> Option<TrackedFace> {
        let so_far = self
            .sightings
            .partition_point(|each| each.frame <= now.index);
        let latest = self.sightings[so_far.saturating_sub(1)];
        Some(TrackedFace {
            id: self.id?,
            edges: hold::steadied(&self.sightings, now, nearby)?,
            is_seen: latest.frame == now.index,
            size: latest.candidate.edges.size(),
            confidence: latest.candidate.confidence,
        })
    }
}
