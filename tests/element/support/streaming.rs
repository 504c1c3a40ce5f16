//! Streams numbered frames through a `Fixture`.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use gst::prelude::*;

use super::{Fixture, Frame, TIMEOUT, assert_matches};

pub const FRAME_TIME: gst::ClockTime = gst::ClockTime::from_mseconds(40);

/// A frame whose pixels, offset and PTS all follow from `number`.
pub fn numbered_frame(number: u64) -> (Frame, gst::Buffer) {
    let frame = Frame::pattern("NV12,framerate=25/1", (48, 32), number);
    let mut buffer = frame.to_buffer();
    let fields = buffer.make_mut();
    fields.set_offset(number);
    fields.set_pts(FRAME_TIME * number);
    fields.set_duration(FRAME_TIME);
    (frame, buffer)
}

/// Blocks buffers at the source pad, as a paused sink would, until this guard is dropped.
pub struct PadBlock(gst::Pad, Option<gst::PadProbeId>);

impl Drop for PadBlock {
    fn drop(&mut self) {
        self.0.remove_probe(self.1.take().unwrap());
    }
}

impl Fixture {
    /// A fixture that has already filtered and pushed frame 0.
    pub fn streaming(settings: &str, is_live: bool) -> Self {
        let mut fixture = Self::new(settings, &numbered_frame(0).0.caps);
        fixture.harness.set_live(is_live);
        fixture.send(0).unwrap();
        fixture.expect_frame(0);
        fixture
    }

    pub fn send(&mut self, number: u64) -> Result<(), gst::FlowError> {
        self.harness.push(numbered_frame(number).1).map(drop)
    }

    /// Pulls the next output, and checks that it is frame `number` with the default effect.
    pub fn expect_frame(&mut self, number: u64) -> gst::Buffer {
        let output = self.harness.pull().unwrap();
        assert_eq!(output.offset(), number);
        let result = Frame::from_buffer(&self.output_caps(), &output);
        assert_matches("", &numbered_frame(number).0, &result);
        output
    }

    pub fn src_pad(&self) -> gst::Pad {
        self.element.static_pad("src").unwrap()
    }

    pub fn block_src_pad(&self) -> PadBlock {
        let kind = gst::PadProbeType::BLOCK | gst::PadProbeType::BUFFER;
        let probe = (self.src_pad()).add_probe(kind, |_, _| gst::PadProbeReturn::Ok);
        PadBlock(self.src_pad(), probe)
    }

    /// Checks that upstream blocks once `expected` frames are held, and that frames 1 to 9, which
    /// `input` makes, then all arrive.
    pub fn assert_frames_in_flight(
        &mut self,
        expected: u32,
        input: impl FnMut(u64) -> gst::Buffer,
    ) {
        let (block, inputs) = (self.block_src_pad(), Vec::from_iter((1..=9).map(input)));
        let ((pushed, returns), pad) = (mpsc::channel(), self.harness.srcpad().unwrap());
        thread::spawn(move || {
            (inputs.into_iter()).try_for_each(|input| pushed.send(pad.push(input)))
        });
        for _ in 1..expected {
            returns.recv_timeout(TIMEOUT.into()).unwrap().unwrap();
        }
        let one_more = returns.recv_timeout(Duration::from_millis(100));
        assert!(one_more.is_err(), "it holds more than {expected}");

        drop(block);
        (1..=9).for_each(|number| _ = self.expect_frame(number));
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

    /// Takes the element to NULL and back to PLAYING, with the same caps.
    pub fn restart(&mut self) {
        let pad = self.harness.srcpad().unwrap();
        let caps = pad.current_caps().unwrap();
        self.element.set_state(gst::State::Null).unwrap();
        self.element.set_state(gst::State::Playing).unwrap();
        assert!(pad.push_event(gst::event::StreamStart::new("again")));
        self.harness.set_src_caps(caps);
    }
}
