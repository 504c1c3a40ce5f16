//! Which mask `rustpostfxmask` gives each frame, whatever the two streams do.
//!
//! The video is black, each mask is flat, and the filter fills with white. So an output's level is
//! the code of its mask, and 255 if it had none.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use gst::prelude::*;
use gst::{ClockTime, MessageType, SeekFlags, State};
use gst_app::{AppSink, AppSrc};

use crate::support::{FRAME_TIME, TIMEOUT, launch, wait_until, with_timeout};

const NO_MASK: u8 = 255;
const GRAY: &str = "video/x-raw,format=GRAY8,width=8,height=4";
const NEVER: &str = "timeout=4000000000";

/// Frames that are 40 ms apart.
fn video(options: &str) -> String {
    format!("videotestsrc name=video {options} ! {GRAY},framerate=25/1")
}

fn app_masks(options: &str) -> String {
    format!("appsrc name=masks format=time {options} caps={GRAY}")
}

fn fill_buffers(pad: &gst::Pad, code_at: fn(ClockTime) -> u8) {
    pad.add_probe(gst::PadProbeType::BUFFER, move |_, probe| {
        let buffer = probe.buffer_mut().unwrap().make_mut();
        let code = code_at(buffer.pts().unwrap());
        buffer.map_writable().unwrap().fill(code);
        gst::PadProbeReturn::Ok
    });
}

struct Streams {
    pipeline: gst::Bin,
    sink: AppSink,
}

impl Drop for Streams {
    fn drop(&mut self) {
        let pipeline = self.pipeline.clone();
        with_timeout("state change", move || {
            pipeline.set_state(State::Null).unwrap()
        });
    }
}

impl Streams {
    fn new(video: &str, masks: &str, options: &str) -> Self {
        Self::with_filter(video, masks, &format!("{options} ! rustpostfx"))
    }

    /// `downstream` follows `rustpostfxmask`, and ends with the filter.
    fn with_filter(video: &str, masks: &str, downstream: &str) -> Self {
        let masks = if masks.is_empty() {
            String::new()
        } else {
            format!("{masks} ! m.mask")
        };
        let pipeline = launch(&format!(
            "{video} ! m.video {masks} rustpostfxmask name=m {downstream} \
             mode=fill fill-color=0xffffffff qos=false ! appsink name=sink sync=false max-buffers=1"
        ));
        let sink = pipeline.by_name("sink").unwrap().downcast().unwrap();
        let video = pipeline.by_name("m").unwrap().static_pad("video").unwrap();
        fill_buffers(&video, |_| 0);
        Self { pipeline, sink }
    }

    fn play(self) -> Self {
        self.pipeline.set_state(State::Playing).unwrap();
        self
    }

    fn masks(&self) -> AppSrc {
        self.pipeline.by_name("masks").unwrap().downcast().unwrap()
    }

    fn mask_pad(&self) -> gst::Pad {
        self.pipeline
            .by_name("m")
            .unwrap()
            .static_pad("mask")
            .unwrap()
    }

    /// The times are in milliseconds.
    fn send(&self, code: u8, pts: u64, duration: Option<u64>) {
        let mut buffer = gst::Buffer::from_slice([code; 32]);
        buffer.make_mut().set_pts(ClockTime::from_mseconds(pts));
        buffer
            .make_mut()
            .set_duration(duration.map(ClockTime::from_mseconds));
        self.masks().push_buffer(buffer).unwrap();
    }

    /// Gives each mask a tenth of its PTS in milliseconds as its code.
    fn number_masks(self) -> Self {
        fill_buffers(&self.mask_pad(), |pts| (pts.mseconds() / 10 % 250) as u8);
        self
    }

    fn pull(&self) -> Option<u8> {
        let sample = self.sink.try_pull_sample(TIMEOUT);
        assert!(sample.is_some() || self.sink.is_eos(), "the pipeline hangs");
        // A pipeline that is flushed before it has finished going to PLAYING can stay in PAUSED.
        let _ = self.pipeline.state(TIMEOUT);
        Some(sample?.buffer().unwrap().map_readable().unwrap()[0])
    }

    fn take(&self, count: usize) -> Vec<u8> {
        std::iter::from_fn(|| self.pull()).take(count).collect()
    }

    fn seek(&self, rate: f64, [start, stop]: [u64; 2]) {
        let (pipeline, set) = (self.pipeline.clone(), gst::SeekType::Set);
        let [start, stop] = [start, stop].map(ClockTime::from_mseconds);
        let flags = SeekFlags::FLUSH | SeekFlags::ACCURATE;
        with_timeout("seek", move || {
            pipeline.seek(rate, flags, set, start, set, stop).unwrap()
        });
    }

    fn messages(&self, kind: MessageType) -> Vec<String> {
        let text = |message: gst::Message| match message.view() {
            gst::MessageView::Error(error) => error.error().to_string(),
            gst::MessageView::Warning(warning) => warning.error().to_string(),
            _ => format!("{message:?}"),
        };
        self.pipeline
            .bus()
            .unwrap()
            .iter_filtered(&[kind])
            .map(text)
            .collect()
    }
}

/// Masks at this rate, each with a code that tells its time.
fn numbered(rate: u32, options: &str) -> Streams {
    let masks = format!("videotestsrc {options} ! {GRAY},framerate={rate}/1");
    Streams::new(&video(""), &masks, NEVER)
        .number_masks()
        .play()
}

#[test]
fn a_frame_gets_the_latest_mask_at_any_rate() {
    assert_eq!(numbered(25, "").take(6), [0, 4, 8, 12, 16, 20]);
    assert_eq!(numbered(10, "").take(7), [0, 0, 0, 10, 10, 20, 20]);
    assert_eq!(numbered(100, "").take(4), [0, 4, 8, 12]);
    // More masks lie between two frames than the element queues.
    let [video, masks] = [5, 500].map(|rate| format!("videotestsrc ! {GRAY},framerate={rate}/1"));
    let streams = Streams::new(&video, &masks, NEVER).number_masks().play();
    assert_eq!(streams.take(3), [0, 20, 40]);
}

#[test]
fn frames_after_the_last_mask_are_filtered_whole_unless_it_was_the_only_one() {
    for (rate, count, expected, warnings) in [
        (25, 3, [0, 4, 8, NO_MASK, NO_MASK, NO_MASK], 1),
        (10, 2, [0, 0, 0, 10, 10, NO_MASK], 1),
        (25, 1, [0; 6], 0),
        (25, 0, [NO_MASK; 6], 1),
    ] {
        let streams = numbered(rate, &format!("num-buffers={count}"));
        assert_eq!(streams.take(6), expected);
        assert_eq!(streams.messages(MessageType::Warning).len(), warnings);
    }
}

#[test]
fn frames_are_filtered_whole_while_the_masks_stall() {
    for (source, frames_with_old_mask) in [("", 2), ("is-live=true", 7)] {
        let streams = Streams::new(&video(source), &app_masks(""), "timeout=190");
        streams.pipeline.set_state(State::Paused).unwrap();
        streams.send(1, 0, Some(40));
        streams.send(2, 40, Some(40));
        let streams = streams.play();
        let levels = streams.take(12);
        // A live source's first frame may come late.
        assert_eq!(
            levels[frames_with_old_mask..],
            vec![NO_MASK; 12 - frames_with_old_mask]
        );
        assert!(!source.is_empty() || levels[..2] == [1, 2]);
        let warnings = streams.messages(MessageType::Warning);
        assert!(
            matches!(&warnings[..], [only] if only.contains("timeout of 190ms")),
            "{warnings:?}"
        );
        streams.send(3, 80, Some(4_000_000_000));
        wait_until(|| streams.pull() == Some(3));
    }
}

#[test]
fn a_mask_without_a_timestamp_stays_until_the_next() {
    let streams = Streams::new(&video(""), &app_masks(""), "timeout=1").play();
    for code in [1, 2] {
        streams
            .masks()
            .push_buffer(gst::Buffer::from_slice([code; 32]))
            .unwrap();
        wait_until(|| streams.pull() == Some(code));
        assert_eq!(streams.take(9), [code; 9]);
    }
}

#[test]
fn frames_before_the_first_mask_are_filtered_whole() {
    let streams = numbered(25, "timestamp-offset=100000000");
    assert_eq!(streams.take(5), [NO_MASK, NO_MASK, NO_MASK, 10, 14]);
}

#[test]
fn masks_are_matched_by_running_time() {
    let streams = Streams::new(
        &video(""),
        &format!("videotestsrc ! {GRAY},framerate=25/1"),
        NEVER,
    );
    streams
        .mask_pad()
        .set_offset(2 * FRAME_TIME.nseconds() as i64);
    assert_eq!(
        streams.number_masks().play().take(4),
        [NO_MASK, NO_MASK, 0, 4]
    );
}

#[test]
fn a_file_waits_for_a_mask_that_is_slow_to_come() {
    let streams = Streams::new(&video(""), &app_masks(""), NEVER).play();
    for frame in 0..5 {
        // The duration ends just after the next mask starts, as when timestamps are rounded.
        streams.send(frame, 40 * u64::from(frame), Some(41));
        assert_eq!(streams.pull(), Some(frame));
    }
    streams.send(9, 200, Some(120));
    assert_eq!(streams.take(3), [9; 3]);
    let gap = gst::event::Gap::builder(8 * FRAME_TIME).duration(2 * FRAME_TIME);
    assert!(streams.mask_pad().send_event(gap.build()));
    assert_eq!(streams.take(2), [9; 2]);
    streams.send(7, 400, None);
    assert_eq!(streams.pull(), Some(7));
    assert_eq!(streams.messages(MessageType::Warning), [""; 0]);
}

#[test]
fn an_unlinked_mask_pad_is_not_waited_for() {
    assert_eq!(
        Streams::new(&video("num-buffers=3"), "", NEVER)
            .play()
            .take(9),
        [NO_MASK; 3]
    );
}

#[test]
fn a_silent_mask_stream_gives_one_warning_and_is_used_once_it_sends() {
    let streams = Streams::new(&video(""), &app_masks(""), "timeout=20").play();
    assert_eq!(streams.take(30), [NO_MASK; 30]);
    let warnings = streams.messages(MessageType::Warning);
    assert!(
        matches!(&warnings[..], [only] if only.contains("within the timeout of 20ms")),
        "{warnings:?}"
    );
    streams.send(5, 0, Some(4_000_000_000));
    wait_until(|| streams.pull() == Some(5));
}

#[test]
fn a_live_stream_does_not_wait_for_a_mask_past_its_latency() {
    let streams = Streams::new(&video("is-live=true"), &app_masks(""), NEVER).play();
    assert_eq!(streams.take(3), [NO_MASK; 3]);
    streams.send(5, 0, Some(40));
    wait_until(|| streams.pull() == Some(5));
    assert_eq!(streams.take(3), [5; 3]);
    assert_eq!(streams.messages(MessageType::Warning), [""; 0]);
}

#[test]
fn a_live_stream_waits_for_the_latency_of_its_masks_and_reports_it() {
    let latency = ClockTime::from_seconds(1000);
    let masks = app_masks(&format!("is-live=true min-latency={}", latency.nseconds()));
    let video = format!("appsrc name=video format=time is-live=true caps={GRAY}");
    let streams = Streams::new(&video, &masks, NEVER).play();
    let video: AppSrc = streams
        .pipeline
        .by_name("video")
        .unwrap()
        .downcast()
        .unwrap();
    let arrived = count_buffers(&video.static_pad("src").unwrap());
    for frame in 0..3 {
        let mut buffer = gst::Buffer::from_slice([0; 32]);
        buffer.make_mut().set_pts(FRAME_TIME * u64::from(frame));
        video.push_buffer(buffer).unwrap();
        wait_until(|| arrived.load(Ordering::Relaxed) > u32::from(frame));
        streams.send(frame + 1, 40 * u64::from(frame), None);
        assert_eq!(streams.pull(), Some(frame + 1));
    }
    let mut query = gst::query::Latency::new();
    assert!(
        streams
            .sink
            .static_pad("sink")
            .unwrap()
            .peer_query(&mut query)
    );
    assert_eq!((query.result().0, query.result().1), (true, latency));
}

fn count_buffers(pad: &gst::Pad) -> Arc<AtomicU32> {
    let count = Arc::new(AtomicU32::new(0));
    let counter = Arc::clone(&count);
    pad.add_probe(gst::PadProbeType::BUFFER, move |_, _| {
        counter.fetch_add(1, Ordering::Relaxed);
        gst::PadProbeReturn::Ok
    });
    count
}

#[test]
fn both_streams_follow_a_seek_in_either_direction() {
    let streams = numbered(25, "");
    let mut rng = fastrand::Rng::with_seed(1);
    assert_eq!(streams.pull(), Some(0));
    for _ in 0..40 {
        let code = 4 * rng.u8(..50);
        let start = 10 * u64::from(code);
        streams.seek(rng.choice([0.5, 1.0, 3.0]).unwrap(), [start, start + 120]);
        let count = rng.usize(1..=3);
        assert_eq!(streams.take(count), [code, code + 4, code + 8][..count]);
    }
    streams.seek(1.0, [0, 40]);
    assert_eq!(streams.take(9), [0]);
    streams.seek(-1.0, [400, 520]);
    let backwards = streams.take(9);
    assert!(backwards.ends_with(&[48, 44, 40]), "{backwards:?}");
}

#[test]
fn both_streams_may_come_from_one_source_with_or_without_queues() {
    for queue in ["queue", "identity"] {
        // The masks' branch is linked first, and so `tee` pushes to it first.
        let video = format!("{} ! tee name=t ! {queue} ! m.mask t. ! {queue}", video(""));
        let streams = Streams::new(&video, "", NEVER).number_masks().play();
        assert_eq!(streams.take(3), [0, 4, 8]);
        streams.seek(1.0, [2000, 2120]);
        assert_eq!(streams.take(9), [200, 204, 208]);
    }
}

#[test]
fn a_still_image_is_the_mask_before_and_after_a_seek() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a mask.png");
    let writer = launch(
        "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xff606060 \
         ! video/x-raw,format=RGB ! pngenc ! filesink name=file",
    );
    writer
        .by_name("file")
        .unwrap()
        .set_property("location", &path);
    crate::support::play_to_end(&writer).unwrap();

    let streams = Streams::new(
        &video(""),
        "filesrc name=file ! pngdec ! videoconvert",
        NEVER,
    );
    streams
        .pipeline
        .by_name("file")
        .unwrap()
        .set_property("location", &path);
    let streams = streams.play();
    let levels = streams.take(3);
    assert!(
        levels.iter().all(|level| level.abs_diff(0x60) <= 2),
        "{levels:?}"
    );
    for start in [4000, 0, 4000] {
        streams.seek(1.0, [start, start + 120]);
        assert_eq!(streams.take(9), levels);
    }
}

#[test]
fn masks_that_cannot_follow_a_seek_are_discarded_unless_they_are_one_still() {
    for (duration, expected, warnings) in [(None, 1, 0), (Some(40), NO_MASK, 1)] {
        let streams = Streams::new(&video(""), &app_masks(""), NEVER).play();
        streams.send(1, 0, duration);
        if duration.is_some() {
            streams.send(2, 40, Some(1000));
        }
        streams.masks().end_of_stream().unwrap();
        wait_until(|| streams.mask_pad().pad_flags().contains(gst::PadFlags::EOS));
        assert_eq!(streams.pull(), Some(1));
        streams.seek(1.0, [2000, 2120]);
        assert_eq!(streams.take(9), [expected; 3]);
        assert_eq!(streams.messages(MessageType::Warning).len(), warnings);
    }
}

#[test]
fn the_masks_follow_a_seek_that_reaches_only_the_video_or_does_not_flush() {
    let streams = numbered(25, "");
    let source = streams.pipeline.by_name("video").unwrap();
    let seek = |target: &gst::Element, flags, start| {
        let (set, [start, stop]) = (
            gst::SeekType::Set,
            [start, start + 120].map(ClockTime::from_mseconds),
        );
        target
            .seek(1.0, flags | SeekFlags::SEGMENT, set, start, set, stop)
            .unwrap();
    };
    assert_eq!(streams.pull(), Some(0));
    seek(&source, SeekFlags::FLUSH, 2000);
    assert_eq!(streams.take(3), [200, 204, 208]);
    for code in [40, 0, 120] {
        let bus = streams.pipeline.bus().unwrap();
        bus.timed_pop_filtered(TIMEOUT, &[MessageType::SegmentDone])
            .unwrap();
        seek(
            streams.pipeline.upcast_ref(),
            SeekFlags::empty(),
            10 * u64::from(code),
        );
        assert_eq!(streams.take(3), [code, code + 4, code + 8]);
    }
}

#[test]
fn timestamps_that_a_container_has_rounded_still_match() {
    let video = format!("videotestsrc ! {GRAY},framerate=30/1");
    let streams = Streams::new(&video, &app_masks(""), NEVER).play();
    for frame in 0..7 {
        streams.send(frame, (u64::from(frame) * 100 + 1) / 3, Some(33));
        assert_eq!(streams.pull(), Some(frame));
    }
}

#[test]
fn streams_that_share_a_thread_ask_for_a_queue_instead_of_waiting() {
    let video_first = format!("{} ! tee name=t", video(""));
    let streams = Streams::new(&video_first, "t.", NEVER)
        .number_masks()
        .play();
    assert_eq!(streams.take(3), [NO_MASK; 3]);
    let warnings = streams.messages(MessageType::Warning);
    assert!(
        matches!(&warnings[..], [only] if only.contains("Put a queue")),
        "{warnings:?}"
    );

    let streams = Streams::new(&video_first, "t.", NEVER);
    streams.mask_pad().set_offset(100_000_000_000);
    let streams = streams.play();
    assert_eq!(streams.take(100), [NO_MASK; 100]);
    assert!(streams.messages(MessageType::Warning)[0].contains("too far ahead"));
}

#[test]
fn masks_do_not_hold_up_a_source_whose_frames_are_rare() {
    // Only every 300th frame reaches the video pad: more masks lie between than any queue takes.
    let source = format!(
        "{} ! tee name=t ! queue ! m.mask t. ! queue name=rare",
        video("")
    );
    let streams = Streams::new(&source, "", "timeout=500").number_masks();
    let pad = streams
        .pipeline
        .by_name("rare")
        .unwrap()
        .static_pad("sink")
        .unwrap();
    pad.add_probe(gst::PadProbeType::BUFFER, |_, probe| {
        match probe.buffer().unwrap().offset() % 300 {
            0 => gst::PadProbeReturn::Ok,
            _ => probe
                .take_buffer()
                .map_or(gst::PadProbeReturn::Ok, |_| gst::PadProbeReturn::Handled),
        }
    });
    assert_eq!(streams.play().take(3).len(), 3);
}

#[test]
fn masks_that_keep_their_old_times_after_a_seek_are_not_used_until_they_restart() {
    let streams = Streams::new(&video(""), &app_masks(""), NEVER).play();
    for frame in 0..2 {
        streams.send(1, 40 * frame, Some(40));
        assert_eq!(streams.pull(), Some(1));
    }
    streams.seek(1.0, [2000, 4_000_000_000]);
    assert_eq!(streams.pull(), Some(NO_MASK));
    let received = count_buffers(&streams.mask_pad());
    (2..4).for_each(|frame| streams.send(2, 40 * frame, Some(40)));
    wait_until(|| received.load(Ordering::Relaxed) == 2);
    assert_eq!(streams.take(9), [NO_MASK; 9]);
    streams.send(3, 0, Some(4_000_000_000));
    wait_until(|| streams.pull() == Some(3));
}

#[test]
fn masks_that_a_seek_has_taken_elsewhere_are_seeked_again() {
    let masks = format!("videotestsrc name=masks ! {GRAY},framerate=25/1");
    let streams = Streams::new(&video(""), &masks, NEVER)
        .number_masks()
        .play();
    assert_eq!(streams.pull(), Some(0));
    let seek = |name, start| {
        let source = streams.pipeline.by_name(name).unwrap();
        source
            .seek_simple(SeekFlags::FLUSH, ClockTime::from_mseconds(start))
            .unwrap();
    };
    // As when each source lands on a key frame of its own.
    seek("masks", 1000);
    seek("video", 1200);
    assert_eq!(streams.take(3), [120, 124, 128]);
}

#[test]
fn masks_that_are_linked_after_a_seek_follow_it_and_stop_counting_when_unlinked() {
    let streams = Streams::new(&video(""), "", NEVER).number_masks().play();
    assert_eq!(streams.pull(), Some(NO_MASK));
    streams.seek(1.0, [1000, 4_000_000_000]);
    // An element that joins while the pipeline prerolls again can leave it in PAUSED.
    streams.pipeline.state(TIMEOUT).0.unwrap();
    let masks = format!("videotestsrc ! capsfilter caps={GRAY},framerate=25/1");
    let masks = gst::parse::bin_from_description(&masks, true).unwrap();
    streams.pipeline.add(&masks).unwrap();
    let pad = masks.static_pad("src").unwrap();
    pad.link(&streams.mask_pad()).unwrap();
    masks.sync_state_with_parent().unwrap();
    for (frame, level) in streams.take(12).into_iter().enumerate() {
        assert!(
            level == 100 + 4 * frame as u8 || frame < 6 && level == NO_MASK,
            "{frame}: {level}"
        );
    }
    pad.unlink(&streams.mask_pad()).unwrap();
    assert_eq!(streams.take(80)[75..], [NO_MASK; 5]);
}

#[test]
fn a_mask_in_limited_range_covers_fully_or_gives_a_warning_if_its_caps_hide_that() {
    for caps in ["", "! video/x-raw,format=GRAY8,colorimetry=2:0:0:0"] {
        let masks = format!("videotestsrc pattern=black {caps}");
        let streams = Streams::new(&video(""), &masks, NEVER).play();
        assert_eq!(streams.take(3), [0; 3]);
        assert_eq!(streams.messages(MessageType::Warning), [""; 0]);
    }
    for (caps, codes, warns) in [
        ("", [235, 235], true),
        (",colorimetry=1:0:0:0", [235, 235], false),
        (",colorimetry=1:0:0:0", [16, 235], true),
    ] {
        let masks = format!(
            "appsrc name=masks format=time caps=video/x-raw,format=GRAY8,width=4,height=1{caps}"
        );
        let streams = Streams::new(&video(""), &masks, NEVER).play();
        let mask = gst::Buffer::from_slice(codes.repeat(2));
        streams.masks().push_buffer(mask).unwrap();
        streams.masks().end_of_stream().unwrap();
        let levels = streams.take(3);
        assert!(codes != [235, 235] || levels == [235; 3], "{levels:?}");
        let warnings = streams.messages(MessageType::Warning);
        assert_eq!(warnings.len(), usize::from(warns), "{caps}: {warnings:?}");
        assert!(warnings.iter().all(|text| text.contains("limited-range")));
    }
}

#[test]
fn a_frame_is_filtered_whole_if_an_element_may_have_moved_its_pixels() {
    for (between, expected) in [
        ("queue", 7),
        (
            "tee name=t ! queue ! fakesink t. ! queue ! identity ts-offset=1 single-segment=true",
            7,
        ),
        (
            "videoconvert ! video/x-raw,format=GRAY16_LE ! videoconvert ! video/x-raw,format=GRAY8",
            7,
        ),
        ("videoscale ! video/x-raw,width=16", NO_MASK),
        ("videocrop left=2", NO_MASK),
        (
            "videoconvert ! compositor ! videoconvert ! video/x-raw,format=GRAY8",
            NO_MASK,
        ),
        ("videoflip video-direction=horiz", NO_MASK),
    ] {
        let downstream = format!("{NEVER} ! {between} ! rustpostfx regions=<<5,3,1,1>>");
        let streams =
            Streams::with_filter(&video("num-buffers=3"), &app_masks(""), &downstream).play();
        streams.send(7, 0, Some(1000));
        assert_eq!(streams.take(3), [expected; 3], "{between}");
        let warnings = streams.messages(MessageType::Warning);
        assert_eq!(
            warnings.len(),
            usize::from(expected == NO_MASK),
            "{warnings:?}"
        );
    }
}

#[test]
fn stopping_ends_the_wait_of_either_stream_and_a_restart_forgets_the_masks() {
    let streams = Streams::new(&video(""), &app_masks(""), NEVER).play();
    streams.send(3, 0, Some(40));
    assert_eq!(streams.pull(), Some(3));
    let pipeline = streams.pipeline.clone();
    with_timeout("state change", move || {
        pipeline.set_state(State::Ready).unwrap()
    });
    let streams = streams.play();
    streams.masks().end_of_stream().unwrap();
    assert_eq!(streams.pull(), Some(NO_MASK));

    // With no video, the element takes 64 masks and blocks the next.
    let streams = Streams::new("appsrc", "videotestsrc", NEVER);
    let received = count_buffers(&streams.mask_pad());
    let _streams = streams.play();
    wait_until(|| received.load(Ordering::Relaxed) == 65);
}

#[test]
fn the_end_of_the_video_ends_an_endless_mask_stream() {
    let streams = Streams::new(&video("num-buffers=2"), "videotestsrc", NEVER).play();
    assert_eq!(streams.take(9).len(), 2);
    wait_until(|| streams.mask_pad().pad_flags().contains(gst::PadFlags::EOS));
}

#[test]
fn a_bad_mask_is_an_error_and_later_frames_are_filtered_whole() {
    for (caps, cause) in [
        (
            "width=80,height=4",
            "holds 32 bytes, but its frame needs 320",
        ),
        (
            "width=20000,height=1",
            "past the limit of 16384 pixels a side",
        ),
    ] {
        let streams = Streams::new(&video(""), &app_masks(""), NEVER).play();
        streams.send(3, 0, Some(40));
        assert_eq!(streams.pull(), Some(3));
        let caps = format!("video/x-raw,format=GRAY8,{caps}").parse().unwrap();
        streams.masks().set_caps(Some(&caps));
        streams.send(4, 40, Some(40));
        assert_eq!(streams.take(2), [NO_MASK; 2]);
        let errors = streams.messages(MessageType::Error);
        assert!(errors[0].contains(cause), "{errors:?}");
    }
}
