//! A pipeline that checks each output of the element against the reference for its input.

use std::collections::VecDeque;
use std::sync::Arc;

use gst::prelude::*;
use parking_lot::Mutex;

use super::compare::mismatch;
use super::{Frame, TIMEOUT, pairs, wait_until};

struct Input {
    frame: Frame,
    pts: Option<gst::ClockTime>,
    /// Any of these may apply: the settings at the frame's input, and those set just after it.
    settings: Vec<String>,
}

#[derive(Default)]
struct Record {
    /// The current settings. While a property is being set, the old ones and then the new.
    settings: Vec<String>,
    in_flight: VecDeque<Input>,
    /// The PTS of each output since the last flush.
    times: Vec<gst::ClockTime>,
    frames: u64,
    may_lose_frames: bool,
    failure: Option<String>,
}

impl Record {
    fn check(&mut self, caps: &gst::Caps, buffer: &gst::BufferRef) -> Option<String> {
        self.frames += 1;
        self.times.extend(buffer.pts());
        let oldest = self.in_flight.pop_front();
        let Some(input) = oldest.filter(|input| input.pts == buffer.pts()) else {
            return Some(format!("the frame at {:?} is out of order", buffer.pts()));
        };
        let result = Frame::from_buffer(caps, buffer);
        let mismatches = (input.settings.iter()).map(|s| mismatch(s, &input.frame, None, &result));
        Some(mismatches.collect::<Option<Vec<_>>>()?.join("; "))
    }

    fn check_event(&mut self, event: &gst::Event) -> Option<String> {
        if event.type_() == gst::EventType::FlushStop {
            self.clear();
        }
        // Sticky events other than EOS may be sent again at any time, to a new downstream.
        let follows_frames =
            event.type_() == gst::EventType::Eos || event.is_serialized() && !event.is_sticky();
        (follows_frames && !self.in_flight.is_empty() && !self.may_lose_frames)
            .then(|| format!("{event:?} overtook a frame"))
    }

    fn clear(&mut self) {
        self.in_flight.clear();
        self.times.clear();
    }
}

/// A pad that is deactivated while a probe runs loses its caps, and does not pass the buffer on.
fn caps_unless_stopped(pad: &gst::Pad) -> Option<gst::Caps> {
    let caps = pad.current_caps();
    assert!(caps.is_some() || pad.pad_flags().contains(gst::PadFlags::FLUSHING));
    caps
}

pub struct CheckedPipeline {
    pub bin: gst::Bin,
    pub element: gst::Element,
    record: Arc<Mutex<Record>>,
}

impl CheckedPipeline {
    /// `description` must have an element named `fx`, and no sink that drops late frames.
    pub fn new(description: &str, settings: &str) -> Self {
        let pipeline = super::launch(description);
        Self::with_element(pipeline.by_name("fx").unwrap(), pipeline, settings)
    }

    pub fn with_element(element: gst::Element, pipeline: gst::Bin, settings: &str) -> Self {
        let checked = Self {
            bin: pipeline,
            element,
            record: Arc::default(),
        };
        checked.record.lock().settings = vec![String::new()];
        checked.set(settings);

        let pad = |name| checked.element.static_pad(name).unwrap();
        let record = Arc::clone(&checked.record);
        pad("sink").add_probe(gst::PadProbeType::BUFFER, move |pad, probe| {
            let (buffer, mut record) = (probe.buffer().unwrap(), record.lock());
            let Some(caps) = caps_unless_stopped(pad) else {
                return gst::PadProbeReturn::Ok;
            };
            let input = Input {
                frame: Frame::from_buffer(&caps, buffer),
                pts: buffer.pts(),
                settings: record.settings.clone(),
            };
            record.in_flight.push_back(input);
            gst::PadProbeReturn::Ok
        });
        let record = Arc::clone(&checked.record);
        let kinds = gst::PadProbeType::DATA_DOWNSTREAM | gst::PadProbeType::EVENT_FLUSH;
        pad("src").add_probe(kinds, move |pad, probe| {
            let mut record = record.lock();
            let failure = match probe.buffer() {
                Some(buffer) => {
                    caps_unless_stopped(pad).and_then(|caps| record.check(&caps, buffer))
                }
                None => record.check_event(probe.event().unwrap()),
            };
            record.failure = record.failure.take().or(failure);
            gst::PadProbeReturn::Ok
        });
        checked
    }

    /// Sets properties one by one. It may be called while frames flow.
    pub fn set(&self, settings: &str) {
        for (name, value) in pairs(settings) {
            let mut record = self.record.lock();
            let others = pairs(&record.settings[0]).filter(|pair| pair.0 != name);
            let all = others.chain([(name, value)]);
            let changed: String = all
                .map(|(name, value)| format!("{name}={value} "))
                .collect();
            // The newest frame may have passed the probe before the element read its settings.
            if let Some(latest) = record.in_flight.back_mut() {
                latest.settings.push(changed.clone());
            }
            record.settings.push(changed);
            drop(record);
            self.element.set_property_from_str(name, value);
            self.record.lock().settings.remove(0);
        }
    }

    /// Changes the pipeline's state, and waits until it is reached.
    pub fn set_state(&self, state: gst::State) {
        let _ = self.bin.set_state(state);
        self.wait_for_preroll();
        if state < gst::State::Paused {
            self.record.lock().clear();
        }
    }

    /// Starts a flushing seek, and does not wait for the preroll.
    pub fn seek(&self, rate: f64, flags: gst::SeekFlags, span: [gst::ClockTime; 2]) {
        self.seek_with(rate, flags | gst::SeekFlags::FLUSH, span);
    }

    pub fn seek_with(&self, rate: f64, flags: gst::SeekFlags, [start, stop]: [gst::ClockTime; 2]) {
        let set = gst::SeekType::Set;
        (self.bin.seek(rate, flags, set, start, set, stop)).unwrap();
    }

    pub fn wait_for_preroll(&self) {
        let (outcome, ..) = self.bin.state(TIMEOUT);
        self.assert_no_failure();
        assert_eq!(outcome, Ok(gst::StateChangeSuccess::Success));
    }

    pub fn wait_for(&self, kind: gst::MessageType) {
        let bus = self.bin.bus().unwrap();
        let message = bus.timed_pop_filtered(TIMEOUT, &[kind, gst::MessageType::Error]);
        assert!(
            message.as_ref().is_some_and(|m| m.type_() == kind),
            "{message:?}"
        );
        assert_eq!(self.record.lock().failure, None);
    }

    /// Calls `cause_failure`, takes the pipeline to NULL, and returns the errors that the element
    /// posted.
    pub fn errors_after(&self, cause_failure: impl FnOnce()) -> Vec<String> {
        self.record.lock().may_lose_frames = true;
        cause_failure();
        let (bus, kinds) = (self.bin.bus().unwrap(), [gst::MessageType::Error]);
        let first = bus.timed_pop_filtered(TIMEOUT, &kinds);
        let more = bus.iter_timed_filtered(200.mseconds(), &kinds);
        let own = |message: gst::Message| match message.view() {
            gst::MessageView::Error(error) if error.src() == Some(self.element.upcast_ref()) => {
                Some(error.error().to_string())
            }
            // The source posts an error of its own when its push fails.
            _ => None,
        };
        let errors = first.into_iter().chain(more).filter_map(own).collect();
        self.set_state(gst::State::Null);
        self.record.lock().may_lose_frames = false;
        errors
    }

    pub fn play_to_end(&self) {
        self.set_state(gst::State::Playing);
        self.wait_for(gst::MessageType::Eos);
    }

    pub fn wait_for_frames(&self, more: u64) {
        let target = self.frames() + more;
        wait_until(|| {
            self.assert_no_failure();
            let next_message = self.bin.bus().unwrap().peek().map(|m| m.type_());
            assert_ne!(next_message, Some(gst::MessageType::Eos));
            self.frames() >= target
        });
    }

    pub fn by_name(&self, name: &str) -> gst::Element {
        self.bin.by_name(name).unwrap()
    }

    pub fn frames_in_flight(&self) -> usize {
        self.record.lock().in_flight.len()
    }

    pub fn frames(&self) -> u64 {
        self.record.lock().frames
    }

    /// The numbers of the frames output since the last flush, at 25 frames a second.
    pub fn frame_numbers(&self) -> Vec<u64> {
        (self.record.lock().times.iter())
            .map(|time| time.mseconds() / 40)
            .collect()
    }

    /// Checks that no frame was wrong, and that no element has posted an error.
    pub fn assert_no_failure(&self) {
        assert_eq!(self.record.lock().failure, None);
        let bus = self.bin.bus().unwrap();
        // These stay on the bus, for `wait_for` to find.
        let awaited = [gst::MessageType::Eos, gst::MessageType::SegmentDone];
        while let Some(message) = bus.peek().filter(|m| !awaited.contains(&m.type_())) {
            assert_ne!(message.type_(), gst::MessageType::Error, "{message:?}");
            bus.pop();
        }
    }
}

impl Drop for CheckedPipeline {
    fn drop(&mut self) {
        self.bin.set_state(gst::State::Null).unwrap();
    }
}
