//! A detector's boxes: taken from the buffers' metas, and held over the frames that it misses.

mod wanted;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use gst::ClockTime;
use gst_video::{VideoInfo, VideoRegionOfInterestMeta};

pub use wanted::Wanted;

use super::formats;
use crate::frame::Size;
use crate::plan::Bounds;

/// Held ones included. Past it, whole frames are filtered: merging boxes would hide less under
/// `invert-regions`.
const MAX_BOXES: usize = 4096;

/// Enough to show what a misspelt `roi-type` should have been.
const MAX_OTHER_TYPES: usize = 8;

#[derive(Default)]
pub struct Boxes {
    /// With the stream time at which each was last seen.
    held: BTreeMap<Bounds, ClockTime>,
    /// When a box last found no room.
    overflow: Option<ClockTime>,
    now: ClockTime,
    frame_time: ClockTime,
    frame_size: Size,
    history: History,
}

/// What the warnings need to know of the stream so far.
#[derive(Default)]
struct History {
    sought: bool,
    found: bool,
    other_types: BTreeSet<String>,
    overflowed: bool,
}

impl Boxes {
    /// Stretches the held boxes along with the picture.
    pub fn adapt_to(&mut self, info: &VideoInfo) {
        self.frame_time = formats::frame_time(info);

        let new = [info.width(), info.height()];
        let old = mem::replace(&mut self.frame_size, new);
        let scale = |edge: i64, axis: usize| {
            edge as f64 * f64::from(new[axis]) / f64::from(old[axis].max(1))
        };
        let stretch = |bounds: Bounds| Bounds {
            start: [0, 1].map(|axis| scale(bounds.start[axis], axis).floor() as i64),
            end: [0, 1].map(|axis| scale(bounds.end[axis], axis).ceil() as i64),
        };
        for (bounds, seen) in mem::take(&mut self.held) {
            let latest = self.held.entry(stretch(bounds)).or_insert(seen);
            *latest = seen.max(*latest);
        }
    }

    pub fn frame_size(&self) -> Size {
        self.frame_size
    }

    /// The boxes of `buffer` and those still held, or `None` if there are too many.
    pub fn advance(
        &mut self,
        buffer: &gst::BufferRef,
        stream_time: Option<ClockTime>,
        wanted: &Wanted,
        hold: ClockTime,
    ) -> Option<Vec<Bounds>> {
        let frame_time = buffer.duration().unwrap_or(self.frame_time);
        let now = stream_time.unwrap_or(self.now.wrapping_add(frame_time));
        self.now = now;
        // Time may run either way, and a series of stills may all have the same.
        let is_recent = |seen: &ClockTime| !hold.is_zero() && now.absdiff(*seen) <= hold;
        self.held.retain(|_, seen| is_recent(seen));
        self.overflow = self.overflow.filter(is_recent);

        self.history.sought = true;
        for meta in buffer.iter_meta::<VideoRegionOfInterestMeta>() {
            let roi_type = wanted::type_of(&meta);
            if wanted.includes(&roi_type) {
                self.history.found = true;
                self.hold(meta.rect());
            } else if self.history.other_types.len() < MAX_OTHER_TYPES {
                self.history.other_types.insert(roi_type);
            }
        }
        (self.overflow.is_none()).then(|| self.held.keys().copied().collect())
    }

    fn hold(&mut self, (x, y, width, height): (u32, u32, u32, u32)) {
        if width == 0 || height == 0 {
            return;
        }
        // The meta has no sign, so a box that starts outside the frame has wrapped around.
        let corner = [x, y].map(|edge| edge.cast_signed().into());
        let bounds = Bounds::new(corner, [width, height].map(i64::from));
        if self.held.len() < MAX_BOXES || self.held.contains_key(&bounds) {
            self.held.insert(bounds, self.now);
        } else {
            self.overflow = Some(self.now);
        }
    }

    pub fn forget(&mut self) {
        self.held.clear();
        self.overflow = None;
    }

    /// A warning, the first time that there are too many boxes.
    pub fn take_overflow_warning(&mut self) -> Option<String> {
        (self.overflow.is_some() && !mem::replace(&mut self.history.overflowed, true)).then(|| {
            format!("Whole frames are filtered while there are more than {MAX_BOXES} boxes.")
        })
    }

    /// A warning for the end of a stream in which nothing was found to hide.
    pub fn none_found_warning(&self) -> Option<String> {
        let History { sought, found, .. } = self.history;
        let others = Vec::from_iter(&self.history.other_types);
        (sought && !found).then(|| match others.as_slice() {
            [] => "roi-type matched nothing: the stream had no boxes.".into(),
            types => {
                format!("roi-type matched nothing: the stream had boxes of the types {types:?}.")
            }
        })
    }
}
