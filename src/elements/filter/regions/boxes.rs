//! A detector's boxes: taken from the buffers' metas, and held over the frames that it misses.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::mem;

use frame::Size;
use gst::ClockTime;
use gst_video::{VideoInfo, VideoRegionOfInterestMeta};

use super::analytics;
use crate::effects::{self, Subjects};
use crate::elements::error::Error;
use crate::elements::filter::properties::Settings;
use crate::elements::formats;
use crate::elements::metas::{FrameMeta, SearchMeta};
use crate::plan::{Bounds, MAX_SHAPES};

/// Enough to show what a misspelt `roi-type` should have been.
const MAX_OTHER_TYPES: usize = 8;

/// The type of a box that holds a face.
pub const FACE: &str = "face";

/// A box of any type, as a meta describes it.
struct Detection {
    roi_type: glib::ffi::GQuark,
    bounds: Bounds,
    /// The width and the height of what the box holds, where it states them.
    subject_size: Option<[f64; 2]>,
}

#[derive(Default)]
pub struct DetectedBoxes {
    /// With the stream time at which each was last seen.
    held: BTreeMap<Bounds, ClockTime>,
    /// The stream time at which a box last exceeded the limit.
    overflow: Option<ClockTime>,
    /// The largest since no box was held. A strength that followed every box would flicker, and a
    /// mosaic would show the subject on many grids.
    pub subjects: Subjects,
    now: ClockTime,
    frame_time: ClockTime,
    frame_size: Size,
    history: History,
}

/// What the warnings need to know of the stream so far.
#[derive(Default)]
struct History {
    was_searched: bool,
    has_matched: bool,
    other_types: BTreeSet<String>,
    has_overflowed: bool,
}

impl DetectedBoxes {
    /// Scales the held boxes to the new frame size.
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
        self.subjects.face_width *= scale(1, 0);
        self.subjects.text_height *= scale(1, 0).max(scale(1, 1));
        for (bounds, seen) in mem::take(&mut self.held) {
            let latest = self.held.entry(stretch(bounds)).or_insert(seen);
            *latest = seen.max(*latest);
        }
    }

    pub fn frame_size(&self) -> Size {
        self.frame_size
    }

    /// The boxes of `buffer` and those still held, or `None` if there are too many. Merging some
    /// would hide less under `invert-regions`.
    pub fn advance(
        &mut self,
        buffer: &gst::BufferRef,
        stream_time: Option<ClockTime>,
        settings: &Settings,
    ) -> Result<Option<Vec<Bounds>>, Error> {
        let Some(types) = settings.roi_types() else {
            self.subjects = Subjects::default();
            return Ok(Some(Vec::new()));
        };
        let hold = ClockTime::from_mseconds(settings.roi_hold_ms.into());
        let frame_time = buffer.duration().unwrap_or(self.frame_time);
        let now = stream_time.unwrap_or(self.now.wrapping_add(frame_time));
        self.now = now;
        if SearchMeta::from_buffer(buffer).is_some_and(|search| search.follows_cut) {
            self.flush();
        }
        // Time may run either way, and a series of stills may all have one timestamp.
        let is_recent = |seen: &ClockTime| !hold.is_zero() && now.absdiff(*seen) <= hold;
        self.held.retain(|_, seen| is_recent(seen));
        self.overflow = self.overflow.filter(is_recent);
        if self.held.is_empty() {
            self.subjects = Subjects::default();
        }

        self.history.was_searched = true;
        let regions = buffer
            .iter_meta::<VideoRegionOfInterestMeta>()
            .map(region_of_interest);
        let objects = analytics::objects(buffer)?;
        let objects = objects.into_iter().map(|(roi_type, bounds)| Detection {
            roi_type,
            bounds,
            subject_size: None,
        });
        for detection in regions.chain(objects) {
            let roi_type = quark_text(detection.roi_type);
            if types.includes(&roi_type) {
                self.history.has_matched = true;
                self.hold(&detection, roi_type.trim().eq_ignore_ascii_case(FACE));
            } else if self.history.other_types.len() < MAX_OTHER_TYPES {
                self.history.other_types.insert(roi_type);
            }
        }
        Ok((self.overflow.is_none()).then(|| self.held.keys().copied().collect()))
    }

    fn hold(&mut self, detection: &Detection, is_face: bool) {
        let bounds = detection.bounds;
        if (0..2).any(|axis| bounds.end[axis] <= bounds.start[axis]) {
            return;
        }
        let box_size = effects::size_within(bounds, self.frame_size);
        let size = detection.subject_size.unwrap_or(box_size);
        let subject = if is_face {
            Subjects::face(size)
        } else {
            Subjects::text(size)
        };
        self.subjects = self.subjects.max(subject);
        if self.held.len() < MAX_SHAPES || self.held.contains_key(&bounds) {
            self.held.insert(bounds, self.now);
        } else {
            self.overflow = Some(self.now);
        }
    }

    pub fn flush(&mut self) {
        self.held.clear();
        self.overflow = None;
    }

    /// A warning, the first time that there are too many boxes.
    pub fn take_overflow_warning(&mut self) -> Option<String> {
        (self.overflow.is_some() && !mem::replace(&mut self.history.has_overflowed, true)).then(
            || format!("Whole frames are filtered while there are more than {MAX_SHAPES} boxes."),
        )
    }

    /// A warning for the end of a stream in which no box matched `roi-type`.
    pub fn none_found_warning(&self) -> Option<String> {
        let History {
            was_searched,
            has_matched,
            ..
        } = self.history;
        let others = Vec::from_iter(&self.history.other_types);
        (was_searched && !has_matched).then(|| match others.as_slice() {
            [] => "roi-type matched nothing: the stream had no boxes.".into(),
            types => {
                format!("roi-type matched nothing: the stream had boxes of the types {types:?}.")
            }
        })
    }
}

fn region_of_interest(meta: gst::MetaRef<VideoRegionOfInterestMeta>) -> Detection {
    let (x, y, width, height) = meta.rect();
    // The meta's fields are unsigned, so a box that starts outside the frame has wrapped around.
    let corner = [x, y].map(|edge| edge.cast_signed().into());
    // SAFETY: the meta is alive.
    let roi_type = unsafe { (*meta.as_ptr()).roi_type };
    let side = |name| meta.param("subject")?.get::<f64>(name).ok();
    Detection {
        roi_type,
        bounds: Bounds::new(corner, [width, height].map(i64::from)),
        subject_size: side("width").zip(side("height")).map(Into::into),
    }
}

/// Unlike the bindings' own function, this accepts the missing and non-UTF-8 types that C allows.
fn quark_text(quark: glib::ffi::GQuark) -> String {
    // SAFETY: a quark's text is either null or a C string that is never freed.
    unsafe {
        let text = glib::ffi::g_quark_to_string(quark);
        let text = text.as_ref().map_or(c"", |_| CStr::from_ptr(text));
        text.to_string_lossy().into_owned()
    }
}
