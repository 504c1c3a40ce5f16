//! A detector's boxes: taken from the buffers' metas, and held over the frames that it misses.

mod analytics;
mod wanted;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use gst::ClockTime;
use gst_video::{VideoInfo, VideoRegionOfInterestMeta};

pub use wanted::Wanted;

use super::error::Error;
use super::formats;
use crate::frame::Size;
use crate::plan::Bounds;

/// Held ones included. Past it, whole frames are filtered: merging boxes would hide less under
/// `invert-regions`.
const MAX_BOXES: usize = 4096;

/// Enough to show what a misspelt `roi-type` should have been.
const MAX_OTHER_TYPES: usize = 8;

/// A box, after the quark of its type.
type Detection = (glib::ffi::GQuark, Bounds);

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
    ) -> Result<Option<Vec<Bounds>>, Error> {
        let frame_time = buffer.duration().unwrap_or(self.frame_time);
        let now = stream_time.unwrap_or(self.now.wrapping_add(frame_time));
        self.now = now;
        // Time may run either way, and a series of stills may all have the same.
        let is_recent = |seen: &ClockTime| !hold.is_zero() && now.absdiff(*seen) <= hold;
        self.held.retain(|_, seen| is_recent(seen));
        self.overflow = self.overflow.filter(is_recent);

        self.history.sought = true;
        let regions = buffer
            .iter_meta::<VideoRegionOfInterestMeta>()
            .map(region_of_interest);
        for (quark, bounds) in regions.chain(analytics::objects(buffer)?) {
            let roi_type = wanted::text_of(quark);
            if wanted.includes(&roi_type) {
                self.history.found = true;
                self.hold(bounds);
            } else if self.history.other_types.len() < MAX_OTHER_TYPES {
                self.history.other_types.insert(roi_type);
            }
        }
        Ok((self.overflow.is_none()).then(|| self.held.keys().copied().collect()))
    }

    fn hold(&mut self, bounds: Bounds) {
        if (0..2).any(|axis| bounds.end[axis] <= bounds.start[axis]) {
            return;
        }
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

fn region_of_interest(meta: gst::MetaRef<VideoRegionOfInterestMeta>) -> Detection {
    let (x, y, width, height) = meta.rect();
    // The meta has no sign, so a box that starts outside the frame has wrapped around.
    let corner = [x, y].map(|edge| edge.cast_signed().into());
    // SAFETY: the meta is alive.
    let quark = unsafe { (*meta.as_ptr()).roi_type };
    (quark, Bounds::new(corner, [width, height].map(i64::from)))
}
