//! Plays a pipeline on `GstTestClock`, with a filter that takes a fixed time for each frame.
//!
//! A wait on a test clock blocks until the test releases it, even if its time has passed. Waits are
//! released one at a time, earliest first, and only when every streaming thread that has work is
//! waiting. So the result depends neither on the machine's speed nor on its scheduler.

use std::sync::{LazyLock, Once, mpsc};
use std::thread;
use std::thread::ThreadId;

use gst::prelude::*;
use gst::{ClockTime, PadProbeReturn, PadProbeType};
use gst_check::TestClock;
use parking_lot::Mutex;

use crate::support::{is_subprocess, launch, wait_until};

const SLOW_META: &str = "SlowMeta";

/// It is global because a meta's transform function is registered once for the process.
static PROGRESS: LazyLock<Mutex<Progress>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Progress {
    time_per_frame: ClockTime,
    source_thread: Option<ThreadId>,
    /// The thread that is inside the sink's chain function.
    sink_thread: Option<ThreadId>,
    frames_filtered: usize,
    /// Frames that the sink has rendered or dropped.
    frames_consumed: usize,
    source_sent_eos: bool,
    /// The pipeline has posted EOS or an error.
    has_ended: bool,
    rendered_offsets: Vec<u64>,
}

impl Progress {
    /// Each of these threads is running or waiting on the clock.
    fn threads_with_work(&self) -> u32 {
        let sink_has_work = self.frames_consumed < self.frames_filtered;
        let shares_thread = self.sink_thread == self.source_thread;
        1 + u32::from(sink_has_work && !shares_thread && !self.source_sent_eos)
    }

    fn has_reached_sink(&self) -> bool {
        self.sink_thread.is_some() || self.frames_consumed > 0
    }
}

/// Plays to the end, and returns the offsets of the buffers that the sink rendered.
///
/// `description` must have the filter as `fx` and a `fakesink` as `sink`. The test must have a
/// process of its own, because the system clock, on which the filter times its frames, is replaced.
pub fn play_on_test_clock(description: &str, time_per_frame: ClockTime) -> Vec<u64> {
    assert!(is_subprocess(), "other tests need the real system clock");
    let (pipeline, clock) = (launch(description), TestClock::new());
    gst::SystemClock::set_default(Some(&clock));
    *PROGRESS.lock() = Progress {
        time_per_frame,
        ..Progress::default()
    };
    slow_down(&pipeline.by_name("fx").unwrap());
    watch_sink(&pipeline.by_name("sink").unwrap());
    let messages = watch_bus(&pipeline);

    pipeline.set_state(gst::State::Playing).unwrap();
    wait_until(|| is_idle(&pipeline, &clock));
    // The first latency query may have come before the caps, and so before the frame rate.
    let _ = pipeline.recalculate_latency();
    while !handle_messages(&pipeline, &messages) {
        assert!(clock.crank());
        wait_until(|| is_idle(&pipeline, &clock) || PROGRESS.lock().has_ended);
    }
    pipeline.set_state(gst::State::Null).unwrap();
    PROGRESS.lock().rendered_offsets.clone()
}

/// Whether nothing can happen until a wait on the clock is released.
fn is_idle(pipeline: &gst::Bin, clock: &TestClock) -> bool {
    let waiting = clock.peek_id_count();
    let is_playing = pipeline.current_state() == gst::State::Playing;
    let progress = PROGRESS.lock();
    // After the preroll, another thread takes the elements to PLAYING.
    waiting >= progress.threads_with_work() && (is_playing || !progress.has_reached_sink())
}

fn watch_bus(pipeline: &gst::Bin) -> mpsc::Receiver<gst::Message> {
    let (sender, messages) = mpsc::channel();
    pipeline.bus().unwrap().set_sync_handler(move |_, message| {
        let _ = sender.send(message.clone());
        let ends = [gst::MessageType::Eos, gst::MessageType::Error];
        PROGRESS.lock().has_ended |= ends.contains(&message.type_());
        gst::BusSyncReply::Drop
    });
    messages
}

/// Handles messages as `gst-launch-1.0` does. Returns true at the end of the stream.
fn handle_messages(pipeline: &gst::Bin, messages: &mpsc::Receiver<gst::Message>) -> bool {
    for message in messages.try_iter() {
        match message.view() {
            gst::MessageView::Latency(_) => _ = pipeline.recalculate_latency(),
            gst::MessageView::Error(error) => panic!("{error:?}"),
            gst::MessageView::Eos(_) => return true,
            _ => {}
        }
    }
    false
}

fn sleep_on_clock(duration: ClockTime) {
    let clock = gst::SystemClock::obtain();
    // A wait that is already due returns `Early`.
    let _ = clock.new_single_shot_id(clock.time() + duration).wait();
}

/// Gives each input a meta whose copy to the output buffer takes the time of a frame.
fn slow_down(filter: &gst::Element) {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        gst::meta::CustomMeta::register_with_transform(SLOW_META, &[], |_, _, _, _| {
            let duration = PROGRESS.lock().time_per_frame;
            sleep_on_clock(duration);
            PROGRESS.lock().frames_filtered += 1;
            true
        });
    });
    let pad = filter.static_pad("sink").unwrap();
    pad.add_probe(PadProbeType::DATA_DOWNSTREAM, |_, probe| {
        if let Some(buffer) = probe.buffer_mut() {
            PROGRESS.lock().source_thread = Some(thread::current().id());
            gst::meta::CustomMeta::add(buffer.make_mut(), SLOW_META).unwrap();
            // A sink on another thread goes first, so that its QoS event never races this frame.
            sleep_on_clock(ClockTime::ZERO);
        } else if probe.event().unwrap().type_() == gst::EventType::Eos {
            PROGRESS.lock().source_sent_eos = true;
        }
        PadProbeReturn::Ok
    });
}

fn watch_sink(sink: &gst::Element) {
    sink.set_property("signal-handoffs", true);
    sink.connect("handoff", false, |arguments| {
        let offset = arguments[1].get::<gst::Buffer>().unwrap().offset();
        PROGRESS.lock().rendered_offsets.push(offset);
        None
    });
    // No probe runs after a push, so this one calls the sink's chain function itself.
    let upstream = sink.static_pad("sink").unwrap().peer().unwrap();
    upstream.add_probe(PadProbeType::BUFFER, |pad, probe| {
        PROGRESS.lock().sink_thread = Some(thread::current().id());
        probe.flow_res = pad.peer().unwrap().chain(probe.buffer().unwrap().clone());
        let mut progress = PROGRESS.lock();
        progress.sink_thread = None;
        progress.frames_consumed += 1;
        PadProbeReturn::Handled
    });
}
