//! The thread that tracks the faces, holds frames until their boxes are settled, and pushes them.

use std::collections::VecDeque;
use std::mem;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use detect::{Findings, Tracker};
use gst::FlowError;
use gst::prelude::*;
use gst::subclass::prelude::*;

use super::{CAT, RustPostFxFaces, meta};
use crate::elements::error::Error;
use crate::elements::metas::SearchMeta;

/// A candidate may stay in doubt for ever. These bound the seconds and the bytes that wait for it.
const MAX_WAIT: f64 = 5.0;
const MAX_BYTES: usize = 1 << 30;
/// If no frame comes for this long, upstream may itself be waiting for the frames that are held:
/// through a full queue in another branch, or in an application that pushes one frame at a time.
const STALL: Duration = Duration::from_secs(1);

pub type Flow = Result<(), FlowError>;

pub struct Frame {
    pub buffer: gst::Buffer,
    /// In seconds.
    pub time: f64,
    pub meta: SearchMeta,
}

pub enum Item {
    Frame(Frame, JoinHandle<Result<Findings, detect::Error>>),
    Event(gst::Event),
}

/// What one output thread hands to the next, after a seek or new caps. It keeps the ids unique.
#[derive(Default)]
pub struct Carryover {
    tracker: Tracker,
    /// The most frames that upstream lets it hold, once it has stalled.
    limit: Option<usize>,
    has_warned: bool,
}

pub struct Output {
    items: SyncSender<Item>,
    thread: JoinHandle<(Carryover, Flow)>,
}

impl Output {
    /// Upstream can be `capacity` items ahead. Frames of a live source are not held.
    pub fn start(
        element: RustPostFxFaces,
        carryover: Carryover,
        capacity: usize,
        is_live: bool,
    ) -> Result<Self, Error> {
        let (items, receiver) = mpsc::sync_channel(capacity);
        let mut pusher = Pusher {
            element,
            carryover,
            is_live,
            held: VecDeque::new(),
        };
        let thread = thread::Builder::new()
            .name("rustpostfxfaces".into())
            .spawn(move || {
                let flow = pusher.run(receiver);
                pusher.carryover.tracker.end_shot();
                // After an error these frames are pushed too, since they have all been searched.
                let last_flow = pusher.release_while(|_| true);
                // If a push failed, the next thread must not get the boxes of the frames that are left.
                while pusher.carryover.tracker.pop().is_some() {}
                (pusher.carryover, flow.and(last_flow))
            })?;
        Ok(Self { items, thread })
    }

    /// Returns `false` if the thread has stopped. [`Self::finish`] says why.
    pub fn send(&self, item: Item) -> bool {
        self.items.send(item).is_ok()
    }

    /// Ends the shot, and waits until its frames have been pushed.
    pub fn finish(self) -> (Carryover, Flow) {
        drop(self.items);
        self.thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

struct Pusher {
    element: RustPostFxFaces,
    carryover: Carryover,
    is_live: bool,
    /// The frames that wait in the tracker, each with the events that follow it.
    held: VecDeque<(Frame, Vec<gst::Event>)>,
}

impl Pusher {
    fn run(&mut self, items: Receiver<Item>) -> Flow {
        loop {
            match items.recv_timeout(STALL) {
                Ok(Item::Frame(frame, search)) => {
                    let findings = search
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                    self.carryover.tracker.push(findings.map_err(|error| {
                        self.element
                            .post_error_message(Error::from(error).to_message());
                        FlowError::Error
                    })?);
                    self.held.push_back((frame, Vec::new()));
                }
                Ok(Item::Event(event)) => match self.held.back_mut() {
                    Some((_, events)) => events.push(event),
                    None => _ = self.element.imp().src_pad.push_event(event),
                },
                Err(RecvTimeoutError::Timeout) => self.give_way(),
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            self.release_while(Self::must_release)?;
        }
    }

    /// Upstream has stalled, so half as many frames may be held from now on. If none are held,
    /// they were not the cause, and the limit is lifted.
    fn give_way(&mut self) {
        self.carryover.limit = (!self.held.is_empty()).then_some(self.held.len() / 2);
        if self.carryover.limit.is_some() && !mem::replace(&mut self.carryover.has_warned, true) {
            gst::element_warning!(
                self.element,
                gst::StreamError::Failed,
                ("Upstream has stalled, so frames no longer wait for all later ones, and a face may show just before it is found. If the pipeline has other branches, let their queues hold six seconds.")
            );
        }
    }

    fn must_release(&self) -> bool {
        let count = self.held.len();
        let [(oldest, _), (newest, _)] = [&self.held[0], &self.held[count - 1]];
        self.is_live
            || self.carryover.tracker.is_settled()
            || self.carryover.limit.is_some_and(|limit| count > limit)
            || newest.time - oldest.time > MAX_WAIT
            || count * newest.buffer.size() > MAX_BYTES
    }

    fn release_while(&mut self, must_release: impl Fn(&Self) -> bool) -> Flow {
        while !self.held.is_empty() && must_release(self) {
            let released = self.held.pop_front().zip(self.carryover.tracker.pop());
            let ((mut frame, events), faces) = released.expect("both hold the same frames");
            gst::log!(CAT, obj = self.element, "At {:.3} s: {faces:?}", frame.time);
            meta::attach(frame.buffer.make_mut(), &faces, frame.meta);
            let pad = &self.element.imp().src_pad;
            let flow = pad.push(frame.buffer);
            for event in events {
                pad.push_event(event);
            }
            flow?;
        }
        Ok(())
    }
}
