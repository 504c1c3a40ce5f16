//! What events have said about the stream on one sink pad.

use gst::ClockTime;

#[derive(Default)]
pub struct PadState {
    segment: Option<gst::FormattedSegment<ClockTime>>,
    pub is_flushing: bool,
    pub is_eos: bool,
}

impl PadState {
    pub fn handle_event(&mut self, event: &gst::Event) {
        match event.view() {
            gst::EventView::Segment(event) => {
                self.segment = event.segment().downcast_ref().cloned()
            }
            gst::EventView::FlushStart(_) => self.is_flushing = true,
            gst::EventView::FlushStop(_) => *self = Self::default(),
            gst::EventView::StreamStart(_) => self.is_eos = false,
            gst::EventView::Eos(_) => self.is_eos = true,
            _ => {}
        }
    }

    /// The running times at which a buffer starts and ends. Those before zero become zero.
    pub fn running_times(
        &self,
        pts: Option<ClockTime>,
        duration: Option<ClockTime>,
    ) -> Option<[ClockTime; 2]> {
        let (segment, start) = self.segment.as_ref().zip(pts)?;
        let convert = |time| {
            Some(
                segment
                    .to_running_time_full(time)?
                    .positive()
                    .unwrap_or_default(),
            )
        };
        // The end of a buffer plays first in reverse playback.
        let [a, b] = [
            convert(start)?,
            convert(start.saturating_add(duration.unwrap_or_default()))?,
        ];
        Some([a.min(b), a.max(b)])
    }
}
