//! What events have said about the stream on one sink pad.

use std::thread::{self, ThreadId};

use gst::{ClockTime, EventView};

/// When a buffer or a gap plays. Times before zero become zero.
#[derive(Clone, Copy, Debug)]
pub struct RunningTimes {
    pub start: ClockTime,
    /// `None` without a duration.
    pub end: Option<ClockTime>,
}

impl RunningTimes {
    /// It covers every frame, so none waits.
    pub const ALL_TIME: Self = Self {
        start: ClockTime::ZERO,
        end: Some(ClockTime::MAX),
    };
}

#[derive(Default)]
pub struct PadState {
    /// With a segment in another format, as `appsrc` has by default, timestamps are running times.
    pub segment: gst::FormattedSegment<ClockTime>,
    /// Added to the masks' running times after a non-flushing seek of the video, because the
    /// element's own flushing seek restarts them at zero.
    pub offset: ClockTime,
    /// From the stream-start event. Streams that come from one source have the same group ID.
    pub group_id: Option<gst::GroupId>,
    /// The thread that pushes to the pad.
    pub thread: Option<ThreadId>,
    pub is_flushing: bool,
    pub is_eos: bool,
}

impl PadState {
    pub fn handle_event(&mut self, event: &gst::Event) {
        match event.view() {
            EventView::StreamStart(event) => {
                (self.group_id, self.is_eos) = (event.group_id(), false)
            }
            EventView::Segment(event) => {
                self.segment = event.segment().downcast_ref().cloned().unwrap_or_default();
                self.thread = Some(thread::current().id());
            }
            EventView::FlushStart(_) => self.is_flushing = true,
            EventView::FlushStop(_) => {
                *self = Self {
                    group_id: self.group_id,
                    ..Self::default()
                }
            }
            EventView::Eos(_) => self.is_eos = true,
            _ => {}
        }
    }

    pub fn running_times(
        &self,
        (pts, duration): (impl Into<Option<ClockTime>>, Option<ClockTime>),
    ) -> Option<RunningTimes> {
        let convert = |time| {
            let running = self.segment.to_running_time_full(time)?;
            Some(
                running
                    .positive()
                    .unwrap_or_default()
                    .saturating_add(self.offset),
            )
        };
        let pts: ClockTime = pts.into()?;
        // The end of a buffer plays first in reverse playback.
        let [a, b] = [
            convert(pts)?,
            convert(pts.saturating_add(duration.unwrap_or_default()))?,
        ];
        Some(RunningTimes {
            start: a.min(b),
            end: duration.and(Some(a.max(b))),
        })
    }

    /// The stream time at which the segment begins to play.
    pub fn first_stream_time(&self) -> Option<ClockTime> {
        let position = self.segment.position_from_running_time(self.segment.base());
        self.segment.to_stream_time(position)
    }
}
