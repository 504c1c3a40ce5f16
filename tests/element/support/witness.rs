//! A pipeline in which every frame that leaves the element is checked against the one that came.

use std::collections::VecDeque;
use std::sync::Arc;

use gst::prelude::*;
use parking_lot::Mutex;

use super::compare::mismatch;
use super::{Picture, TIMEOUT, pairs, wait_until};

struct Arrival {
    picture: Picture,
    pts: Option<gst::ClockTime>,
    /// Those in force at its arrival, and any that came while it was in the element.
    settings: Vec<String>,
}

#[derive(Default)]
struct Record {
    /// One entry, or the old and the new during a change.
    settings: Vec<String>,
    inside: VecDeque<Arrival>,
    /// The times of the frames since the last flush.
    times: Vec<gst::ClockTime>,
    frames: u64,
    may_lose_frames: bool,
    fault: Option<String>,
}

impl Record {
    fn check(&mut self, caps: &gst::Caps, buffer: &gst::BufferRef) -> Option<String> {
        self.frames += 1;
        self.times.extend(buffer.pts());
        let due = self.inside.pop_front();
        let Some(arrival) = due.filter(|arrival| arrival.pts == buffer.pts()) else {
            return Some(format!("the frame at {:?} is out of turn", buffer.pts()));
        };
        let result = Picture::from_buffer(caps, buffer);
        let faults = (arrival.settings.iter()).map(|s| mismatch(s, &arrival.picture, &result));
        Some(faults.collect::<Option<Vec<_>>>()?.join("; "))
    }

    fn follow(&mut self, event: &gst::Event) -> Option<String> {
        if event.type_() == gst::EventType::FlushStop {
            self.forget();
        }
        // Other sticky events may be repeats, for a new downstream.
        let follows_frames =
            event.type_() == gst::EventType::Eos || event.is_serialized() && !event.is_sticky();
        (follows_frames && !self.inside.is_empty() && !self.may_lose_frames)
            .then(|| format!("{event:?} came before a frame"))
    }

    fn forget(&mut self) {
        self.inside.clear();
        self.times.clear();
    }
}

pub struct Witness {
    pub pipeline: gst::Bin,
    pub element: gst::Element,
    record: Arc<Mutex<Record>>,
}

impl Witness {
    /// `description` must have an element named `fx`, and no sink that drops late frames.
    pub fn new(description: &str, settings: &str) -> Self {
        let pipeline = super::launch(description);
        Self::of(pipeline.by_name("fx").unwrap(), pipeline, settings)
    }

    pub fn of(element: gst::Element, pipeline: gst::Bin, settings: &str) -> Self {
        let witness = Self {
            pipeline,
            element,
            record: Arc::default(),
        };
        witness.record.lock().settings = vec![String::new()];
        witness.set(settings);

        let pad = |name| witness.element.static_pad(name).unwrap();
        let record = Arc::clone(&witness.record);
        pad("sink").add_probe(gst::PadProbeType::BUFFER, move |pad, probe| {
            let (buffer, mut record) = (probe.buffer().unwrap(), record.lock());
            let arrival = Arrival {
                picture: Picture::from_buffer(&pad.current_caps().unwrap(), buffer),
                pts: buffer.pts(),
                settings: record.settings.clone(),
            };
            record.inside.push_back(arrival);
            gst::PadProbeReturn::Ok
        });
        let record = Arc::clone(&witness.record);
        let kinds = gst::PadProbeType::DATA_DOWNSTREAM | gst::PadProbeType::EVENT_FLUSH;
        pad("src").add_probe(kinds, move |pad, probe| {
            let mut record = record.lock();
            let fault = match probe.buffer() {
                Some(buffer) => record.check(&pad.current_caps().unwrap(), buffer),
                None => record.follow(probe.event().unwrap()),
            };
            record.fault = record.fault.take().or(fault);
            gst::PadProbeReturn::Ok
        });
        witness
    }

    /// Sets properties one by one, whatever the stream is doing.
    pub fn set(&self, settings: &str) {
        for (name, value) in pairs(settings) {
            let mut record = self.record.lock();
            let others = pairs(&record.settings[0]).filter(|pair| pair.0 != name);
            let all = others.chain([(name, value)]);
            let changed: String = all
                .map(|(name, value)| format!("{name}={value} "))
                .collect();
            // Only the latest frame can have arrived without having taken its settings.
            if let Some(latest) = record.inside.back_mut() {
                latest.settings.push(changed.clone());
            }
            record.settings.push(changed);
            drop(record);
            self.element.set_property_from_str(name, value);
            self.record.lock().settings.remove(0);
        }
    }

    /// Returns when the state is reached.
    pub fn go(&self, state: gst::State) {
        let _ = self.pipeline.set_state(state);
        self.settle();
        if state < gst::State::Paused {
            self.record.lock().forget();
        }
    }

    /// A flushing seek, which is not waited for.
    pub fn seek(&self, rate: f64, flags: gst::SeekFlags, span: [gst::ClockTime; 2]) {
        self.seek_with(rate, flags | gst::SeekFlags::FLUSH, span);
    }

    pub fn seek_with(&self, rate: f64, flags: gst::SeekFlags, [start, stop]: [gst::ClockTime; 2]) {
        let set = gst::SeekType::Set;
        (self.pipeline.seek(rate, flags, set, start, set, stop)).unwrap();
    }

    /// Waits for the preroll.
    pub fn settle(&self) {
        let (outcome, ..) = self.pipeline.state(TIMEOUT);
        self.assert_sound();
        assert_eq!(outcome, Ok(gst::StateChangeSuccess::Success));
    }

    pub fn wait_for(&self, kind: gst::MessageType) {
        let bus = self.pipeline.bus().unwrap();
        let message = bus.timed_pop_filtered(TIMEOUT, &[kind, gst::MessageType::Error]);
        assert!(
            message.as_ref().is_some_and(|m| m.type_() == kind),
            "{message:?}"
        );
        assert_eq!(self.record.lock().fault, None);
    }

    /// The element's errors after `strike`, with the pipeline back in NULL.
    pub fn errors_after(&self, strike: impl FnOnce()) -> Vec<String> {
        self.record.lock().may_lose_frames = true;
        strike();
        let (bus, kinds) = (self.pipeline.bus().unwrap(), [gst::MessageType::Error]);
        let first = bus.timed_pop_filtered(TIMEOUT, &kinds);
        let more = bus.iter_timed_filtered(200.mseconds(), &kinds);
        let own = |message: gst::Message| match message.view() {
            gst::MessageView::Error(error) if error.src() == Some(self.element.upcast_ref()) => {
                Some(error.error().to_string())
            }
            // A source adds one when it hears that the stream has failed.
            _ => None,
        };
        let errors = first.into_iter().chain(more).filter_map(own).collect();
        self.go(gst::State::Null);
        self.record.lock().may_lose_frames = false;
        errors
    }

    pub fn play_to_end(&self) {
        self.go(gst::State::Playing);
        self.wait_for(gst::MessageType::Eos);
    }

    pub fn wait_for_frames(&self, more: u64) {
        let goal = self.frames() + more;
        wait_until(|| {
            self.assert_sound();
            let last_word = self.pipeline.bus().unwrap().peek().map(|m| m.type_());
            assert_ne!(last_word, Some(gst::MessageType::Eos));
            self.frames() >= goal
        });
    }

    pub fn named(&self, name: &str) -> gst::Element {
        self.pipeline.by_name(name).unwrap()
    }

    pub fn frames_inside(&self) -> usize {
        self.record.lock().inside.len()
    }

    pub fn frames(&self) -> u64 {
        self.record.lock().frames
    }

    /// The numbers of the frames since the last flush, at 25 a second.
    pub fn numbers(&self) -> Vec<u64> {
        (self.record.lock().times.iter())
            .map(|time| time.mseconds() / 40)
            .collect()
    }

    /// No frame was wrong, and no element has failed.
    pub fn assert_sound(&self) {
        assert_eq!(self.record.lock().fault, None);
        let bus = self.pipeline.bus().unwrap();
        // Messages that others wait for stay on the bus.
        let awaited = [gst::MessageType::Eos, gst::MessageType::SegmentDone];
        while let Some(message) = bus.peek().filter(|m| !awaited.contains(&m.type_())) {
            assert_ne!(message.type_(), gst::MessageType::Error, "{message:?}");
            bus.pop();
        }
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        self.pipeline.set_state(gst::State::Null).unwrap();
    }
}
