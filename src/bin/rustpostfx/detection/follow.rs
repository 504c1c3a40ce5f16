//! `--follow`: finds the subject of each anchor in the frames before and after it.
//!
//! A video decodes only forwards, so going back means decoding a stretch, and taking it from its
//! end. Each stretch reads the file from its start again, so there are only a few. One pass forwards
//! then serves all subjects: it searches what lies before their stretches, and goes on from their anchors.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use detect::{Cover, Follower, LOOK_AROUND, Pyramid, Trail, Transition, Transitions};
use frame::Size;
use frame::time::{Cut, SECOND, Time, exact_seconds, from_seconds, seconds};
use gst_video::VideoFormat;

use super::frames::{Frames, Span, visit_tracks};
use crate::effect::boxes::{Anchor, BoxTracks, KeyFrame, TIME_TOLERANCE};
use crate::effect::{CHANGES_SIZE, FoundBoxes};
use crate::monitor::{FollowSummary, Spans};
use crate::transcode::MediaFile;
use crate::transcode::video::EmptyCut;

/// A stretch is this long, unless it would have more pixels.
const STRETCH: Time = 4 * SECOND;
const MAX_STRETCH_PIXELS: usize = 128 << 20;
const MAX_STRETCHES: usize = 8;

const PAST_THE_END: &str = "its time is past the end of the video";

/// Returns the boxes of the subjects, at least within `cut`, and tells the file's monitor of them.
pub fn follow(file: &MediaFile, anchors: &[Anchor], cut: Cut) -> Result<FoundBoxes> {
    ensure!(
        !file.format.is_image(),
        "--follow needs a video. For an image, use --region."
    );
    let around = from_seconds(LOOK_AROUND);
    let first_needed = cut.start.map_or(0, |start| (start - around).max(0));
    let last_needed = cut.end.map(|end| end + around);
    let mut video = Video {
        file: file.aside(),
        size: None,
    };
    let mut subjects = Vec::new();
    for anchor in anchors {
        let subject = Subject::followed_back(&mut video, anchor, first_needed);
        subjects.push(subject.with_context(|| format!("--follow {anchor}"))?);
    }
    let mut key_frames = Vec::new();
    let subjects = video.follow_forwards(subjects, first_needed, last_needed)?;
    for (anchor, subject) in anchors.iter().zip(subjects) {
        let cuts = [subject.shot_start, subject.shot_end];
        let covers = subject.trail.covers();
        let spans_of = |is_wanted: fn(&Cover) -> bool| {
            let runs = covers.chunk_by(|a, b| is_wanted(&a.1) == is_wanted(&b.1));
            let runs = runs.filter(|run| is_wanted(&run[0].1));
            Spans(runs.map(|run| [run[0].0, run[run.len() - 1].0]).collect())
        };
        file.monitor.followed(FollowSummary {
            anchor: anchor.to_string(),
            covered: spans_of(|cover| matches!(cover, Cover::Box(_))),
            lost: spans_of(|cover| *cover == Cover::Lost),
            outside: spans_of(|cover| *cover == Cover::Outside),
            cuts: cuts.into_iter().flatten().map(seconds).collect(),
        });
        add_key_frames(&covers, &mut key_frames);
    }
    Ok(FoundBoxes {
        tracks: BoxTracks::in_time(key_frames),
        size: video.size.unwrap_or_default(),
    })
}

/// Each run of frames that have a box becomes a track.
fn add_key_frames(covers: &[(f64, Cover)], key_frames: &mut Vec<KeyFrame>) {
    let last_id = key_frames.last().and_then(|key| key.id).unwrap_or(0);
    let runs = covers.split(|(_, cover)| !matches!(cover, Cover::Box(_)));
    for (run, id) in runs.filter(|run| !run.is_empty()).zip(last_id + 1..) {
        for &(time, cover) in run {
            if let Cover::Box(edges) = cover {
                key_frames.push(KeyFrame::given(id, from_seconds(time), edges));
            }
        }
    }
}

#[derive(Clone)]
struct Subject {
    trail: Trail,
    /// It searches the frames up to this time, which no stretch has reached.
    early: Option<(Follower, Time)>,
    /// It takes the frames after this time, which is that of the anchor's frame.
    late: Option<(Follower, Time)>,
    /// The times of the cuts at which its shot starts and ends, if it has them.
    shot_start: Option<Time>,
    shot_end: Option<Time>,
}

impl Subject {
    fn followed_back(video: &mut Video, anchor: &Anchor, first_needed: Time) -> Result<Self> {
        let mut stretch = video.stretch_up_to(anchor.time + TIME_TOLERANCE, None)?;
        let last = stretch.pop().context(PAST_THE_END)?;
        ensure!(anchor.time <= last.shown.end + TIME_TOLERANCE, PAST_THE_END);
        let mut earliest = last.shown.start;
        let edges = anchor.region.edges(last.size);
        let mut trail = Trail::default();
        let mut transitions = Transitions::default();
        let first = last.into_pyramid();
        transitions.to(&first);
        let mut follower = Follower::new(first, edges, &mut trail)?;
        let mut subject = Self {
            trail,
            early: None,
            late: Some((follower.clone(), earliest)),
            shot_start: None,
            shot_end: None,
        };
        for count in 1.. {
            let end = earliest;
            for frame in stretch
                .into_iter()
                .rev()
                .filter(|each| each.shown.start < end)
            {
                let time = frame.shown.start;
                let frame = frame.into_pyramid();
                if !follower.advance(&frame, transitions.to(&frame), &mut subject.trail) {
                    subject.shot_start = Some(earliest);
                    return Ok(subject);
                }
                earliest = time;
            }
            if earliest <= first_needed {
                return Ok(subject);
            }
            // The anchor's own frame may fill the first stretch.
            let is_stuck = count > 1 && earliest == end;
            if count == MAX_STRETCHES || is_stuck || !follower.was_seen_lately() {
                break;
            }
            stretch = video.stretch_up_to(earliest - 1, Some(earliest))?;
        }
        follower.lose();
        subject.early = Some((follower, earliest));
        Ok(subject)
    }

    fn advance(&mut self, frame: &Arc<Pyramid>, time: Time, transition: Transition) {
        self.early.take_if(|(_, last)| time > *last);
        if let Some((follower, _)) = &mut self.early
            && !follower.advance(frame, transition, &mut self.trail)
        {
            self.shot_start = Some(time);
            self.trail.start_at(exact_seconds(time));
            follower.lose();
            follower.advance(frame, Transition::Smooth, &mut self.trail);
        }
        if let Some((follower, anchor)) = &mut self.late
            && time > *anchor
            && !follower.advance(frame, transition, &mut self.trail)
        {
            self.shot_end = Some(time);
            self.late = None;
        }
    }
}

/// The first of a file's largest video tracks.
struct Video {
    file: MediaFile,
    /// That of all frames so far.
    size: Option<Size>,
}

struct LumaFrame {
    shown: Range<Time>,
    size: Size,
    luma: Vec<u8>,
}

impl LumaFrame {
    fn into_pyramid(self) -> Arc<Pyramid> {
        Pyramid::new(self.size, self.luma, exact_seconds(self.shown.start)).into()
    }
}

type LumaFrames<'a> = &'a mut dyn Iterator<Item = Result<LumaFrame>>;

impl Video {
    /// `visit` is called anew if the video turns out to grow.
    fn decode<T>(&mut self, cut: Cut, visit: impl Fn(LumaFrames) -> Result<T>) -> Result<T> {
        let in_track = |frames: Frames, earlier: &[Option<(T, Option<Size>)>]| {
            if frames.full_size.is_some() || earlier.iter().any(Option::is_some) {
                return Ok(None);
            }
            let mut known_size = self.size;
            let result = visit(&mut frames.images.map(|frame| {
                let (shown, image) = frame?;
                let size = [image.width(), image.height()];
                ensure!(*known_size.get_or_insert(size) == size, CHANGES_SIZE);
                let luma = image.into_luma8().into_raw();
                Ok(LumaFrame { shown, size, luma })
            }))?;
            Ok(Some((result, known_size)))
        };
        let results = visit_tracks(&self.file, Span::exactly(cut), VideoFormat::Gray8, in_track);
        let results = results.map_err(|error| match error.downcast_ref() {
            Some(EmptyCut::PastLastFrame(_)) => anyhow!(PAST_THE_END),
            _ => error,
        })?;
        let first = results.into_iter().flatten().next();
        let (result, size) = first.context("No video track can be followed.")?;
        self.size = size;
        Ok(result)
    }

    /// The frames that start up to the time `last`, or else the first after it. The file is read
    /// no further than `end`.
    fn stretch_up_to(&mut self, last: Time, end: Option<Time>) -> Result<Vec<LumaFrame>> {
        let cut = Cut {
            start: Some(last - STRETCH),
            end,
        };
        self.decode(cut, |frames| {
            let mut stretch = VecDeque::<LumaFrame>::new();
            for frame in frames {
                let frame = frame?;
                if let Some(before) = stretch.back_mut() {
                    // A file need not state for how long a frame is held.
                    before.shown.end = frame.shown.start;
                    if frame.shown.start > last {
                        break;
                    }
                }
                if stretch.len() > MAX_STRETCH_PIXELS / frame.luma.len() {
                    stretch.pop_front();
                }
                stretch.push_back(frame);
            }
            Ok(stretch.into())
        })
    }

    fn follow_forwards(
        &mut self,
        subjects: Vec<Subject>,
        first_needed: Time,
        last_needed: Option<Time>,
    ) -> Result<Vec<Subject>> {
        let starts = subjects.iter().flat_map(|subject| {
            let early = subject.early.as_ref().map(|_| first_needed);
            [early, subject.late.as_ref().map(|(_, anchor)| *anchor)]
        });
        // Whether a frame belongs to the anchor's shot shows only on the way there.
        let early_ends = subjects
            .iter()
            .filter_map(|each| Some(each.early.as_ref()?.1));
        let start = starts.flatten().min().unwrap_or(0);
        let cut = Cut {
            start: Some(start - TIME_TOLERANCE),
            end: last_needed.map(|last| early_ends.fold(last.max(start), Time::max)),
        };
        self.decode(cut, |frames| {
            let mut subjects = subjects.clone();
            let mut transitions = Transitions::default();
            for frame in frames {
                let frame = frame?;
                let time = frame.shown.start;
                let frame = frame.into_pyramid();
                let transition = transitions.to(&frame);
                for subject in &mut subjects {
                    subject.advance(&frame, time, transition);
                }
                if subjects.iter().all(|subject| subject.late.is_none()) {
                    break;
                }
            }
            Ok(subjects)
        })
    }
}
