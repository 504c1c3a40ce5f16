//! A rig in the middle of a stream of numbered frames.

use gst::prelude::*;

use super::{Picture, Rig, assert_matches};

pub const FRAME_TIME: gst::ClockTime = gst::ClockTime::from_mseconds(40);

/// A frame unlike any other, with its number as its offset.
pub fn numbered(number: u64) -> (Picture, gst::Buffer) {
    let picture = Picture::scene("NV12,framerate=25/1", (48, 32), number);
    let mut buffer = picture.to_buffer();
    let fields = buffer.make_mut();
    fields.set_offset(number);
    fields.set_pts(FRAME_TIME * number);
    fields.set_duration(FRAME_TIME);
    (picture, buffer)
}

/// Blocks frames at the source pad until it is dropped, as a paused sink would.
pub struct Dam(gst::Pad, Option<gst::PadProbeId>);

impl Drop for Dam {
    fn drop(&mut self) {
        self.0.remove_probe(self.1.take().unwrap());
    }
}

impl Rig {
    /// Frame 0 has come and gone.
    pub fn flowing(settings: &str, is_live: bool) -> Self {
        let mut rig = Self::new(settings, &numbered(0).0.caps);
        rig.harness.set_live(is_live);
        rig.send(0).unwrap();
        rig.expect_frame(0);
        rig
    }

    pub fn send(&mut self, number: u64) -> Result<(), gst::FlowError> {
        self.harness.push(numbered(number).1).map(drop)
    }

    /// The next to leave must be this frame, under the default effect.
    pub fn expect_frame(&mut self, number: u64) -> gst::Buffer {
        let output = self.harness.pull().unwrap();
        assert_eq!(output.offset(), number);
        let result = Picture::from_buffer(&self.output_caps(), &output);
        assert_matches("", &numbered(number).0, &result);
        output
    }

    pub fn src_pad(&self) -> gst::Pad {
        self.element.static_pad("src").unwrap()
    }

    pub fn dam(&self) -> Dam {
        let kind = gst::PadProbeType::BLOCK | gst::PadProbeType::BUFFER;
        let probe = (self.src_pad()).add_probe(kind, |_, _| gst::PadProbeReturn::Ok);
        Dam(self.src_pad(), probe)
    }

    pub fn drain(&self) {
        (self.harness.srcpad().unwrap()).peer_query(&mut gst::query::Drain::new());
    }

    pub fn start_segment(&mut self) {
        let segment = gst::FormattedSegment::<gst::ClockTime>::new();
        assert!(self.harness.push_event(gst::event::Segment::new(&segment)));
    }

    pub fn flush(&mut self) {
        assert!(self.harness.push_event(gst::event::FlushStart::new()));
        self.stop_flushing();
    }

    pub fn stop_flushing(&mut self) {
        assert!(self.harness.push_event(gst::event::FlushStop::new(true)));
        self.start_segment();
    }

    /// To NULL and back, with the same caps.
    pub fn restart(&mut self) {
        let pad = self.harness.srcpad().unwrap();
        let caps = pad.current_caps().unwrap();
        self.element.set_state(gst::State::Null).unwrap();
        self.element.set_state(gst::State::Playing).unwrap();
        assert!(pad.push_event(gst::event::StreamStart::new("again")));
        self.harness.set_src_caps(caps);
    }
}
