//! Plays the source, pauses it and seeks in it.

use anyhow::{Context, Result};
use frame::Size;
use frame::time::Time;
use gst::MessageView;
use gst::prelude::*;
use gst_video::VideoInfo;

use super::playhead::Playhead;
use super::print_line;
use super::source::{PreviewInput, SourceKind};
use crate::effect::boxes::Position;
use crate::pipeline::{self, POLL_INTERVAL, Pipeline};
use crate::transcode::video;

/// An unfiltered frame, as it is displayed.
pub struct SourceFrame {
    pub buffer: gst::Buffer,
    pub caps: gst::Caps,
    pub position: Position,
    /// By how much its time may differ from the one that `filter` gives it.
    pub uncertainty: Time,
    /// The size that boxes count in.
    pub size: Size,
    /// Its displayed width over its height.
    pub aspect: f64,
}

pub struct Playback {
    pipeline: Pipeline,
    sink: gst_app::AppSink,
    pub kind: SourceKind,
    full_size: Option<Size>,
    pub playhead: Playhead,
    /// The latest.
    pub frame: Option<SourceFrame>,
    pub is_paused: bool,
    pub has_ended: bool,
    /// The time to seek to, once the pipeline is ready.
    pending_seek: Option<Time>,
    /// Where the last seek of this pause went. The next starts there, as a demuxer may land later.
    last_seek: Option<Time>,
    /// Whether the frame of the last seek has yet to come.
    is_seeking: bool,
}

impl Playback {
    pub fn start(source: PreviewInput) -> Result<Self> {
        let sink = pipeline::app_sink()?;
        sink.set_caps(Some(&gst::Caps::new_empty_simple("video/x-raw")));
        sink.set_max_buffers(1);
        sink.set_drop(true);
        // A live source sets its own pace. A decoder that is late may skip frames.
        sink.set_sync(source.kind != SourceKind::Live);
        sink.set_property("qos", true);
        let pipeline = source.origin.play_into(sink.upcast_ref(), source.kind)?;
        let playback = Self {
            kind: source.kind,
            full_size: source.full_size,
            playhead: Playhead::new(source.timing, &pipeline),
            pipeline,
            sink,
            frame: None,
            is_paused: false,
            has_ended: false,
            pending_seek: None,
            last_seek: None,
            is_seeking: false,
        };
        playback.pipeline.start(gst::State::Playing)?;
        Ok(playback)
    }

    /// Whether frames come by themselves, so that [`Self::advance`] waits for one.
    pub fn is_running(&self) -> bool {
        let is_paused_video = self.is_paused && self.kind == SourceKind::Video;
        !is_paused_video && !self.sink.is_eos()
    }

    /// Returns whether there is a frame to send. A live source cannot pause, and repeats its frame instead.
    pub fn advance(&mut self) -> Result<bool> {
        self.read_messages()?;
        self.start_pending_seek();
        let sample = if self.is_running() {
            self.sink.try_pull_sample(POLL_INTERVAL)
        } else {
            self.sink.try_pull_preroll(gst::ClockTime::ZERO)
        };
        let Some(sample) = sample else {
            return Ok(false);
        };
        let is_frozen = match self.kind {
            SourceKind::Video => false,
            SourceKind::Image => true,
            SourceKind::Live => self.is_paused,
        };
        if !is_frozen || self.frame.is_none() {
            let Some(position) = self.playhead.advance(&sample) else {
                return Ok(false);
            };
            self.frame = Some(
                self.describe(&sample, position)
                    .context("The source gave no frame.")?,
            );
            self.is_seeking = false;
        }
        Ok(true)
    }

    fn describe(&self, sample: &gst::Sample, position: Position) -> Option<SourceFrame> {
        let caps = sample.caps_owned()?;
        let info = VideoInfo::from_caps(&caps).ok()?;
        let pixel_aspect = f64::from(info.par().numer()) / f64::from(info.par().denom());
        Some(SourceFrame {
            buffer: sample.buffer_owned()?,
            position,
            uncertainty: self.playhead.uncertainty(),
            size: self.full_size.unwrap_or([info.width(), info.height()]),
            aspect: pixel_aspect * f64::from(info.width()) / f64::from(info.height()),
            caps,
        })
    }

    fn read_messages(&mut self) -> Result<()> {
        while let Some(message) = self.pipeline.next_message(gst::ClockTime::ZERO) {
            match message.view() {
                MessageView::Eos(_) => {
                    self.set_paused(true)?;
                    self.has_ended = true;
                }
                MessageView::Error(error) => return Err(pipeline::error_in(error)),
                MessageView::Warning(warning) => {
                    print_line(&format!("warning: {}", warning.error()));
                }
                MessageView::Element(_) => check_video_decoder(&message)?,
                _ => {}
            }
        }
        Ok(())
    }

    pub fn set_paused(&mut self, is_paused: bool) -> Result<()> {
        self.is_paused = is_paused;
        if self.kind != SourceKind::Video {
            return Ok(());
        }
        if is_paused {
            return self.pipeline.start(gst::State::Paused);
        }
        if self.has_ended && self.pending_seek.is_none() {
            self.seek_to(0);
            self.start_pending_seek();
        }
        self.last_seek = None;
        self.pipeline.start(gst::State::Playing)
    }

    /// The length of a video.
    pub fn duration(&self) -> Option<Time> {
        let duration = self.pipeline.query_duration::<gst::ClockTime>()?;
        let duration = duration.nseconds() as Time;
        (duration > 0 && self.kind == SourceKind::Video).then_some(duration)
    }

    /// Pauses, and goes so many frames back or on.
    pub fn step(&mut self, frames: isize) -> Result<()> {
        let is_settled = self.is_paused && !self.is_seeking && self.pending_seek.is_none();
        self.set_paused(true)?;
        match self.playhead.neighbour(frames) {
            Some(time) if is_settled && self.kind == SourceKind::Video => {
                self.pending_seek = Some(time)
            }
            _ => self.seek_by(frames as Time * self.playhead.frame_duration),
        }
        Ok(())
    }

    pub fn seek_by(&mut self, distance: Time) {
        let from = self.pending_seek.or(self.last_seek);
        self.seek_to(from.unwrap_or(self.playhead.now()) + distance);
    }

    pub fn seek_to(&mut self, time: Time) {
        if self.kind == SourceKind::Video {
            self.pending_seek = Some(self.playhead.seek_target(time, self.duration()));
        }
    }

    fn start_pending_seek(&mut self) {
        let is_settled = self.pipeline.pending_state() == gst::State::VoidPending;
        if is_settled && let Some(target) = self.pending_seek.take() {
            self.last_seek = self.is_paused.then_some(target);
            self.has_ended = false;
            self.is_seeking = true;
            let flags = gst::SeekFlags::FLUSH | gst::SeekFlags::ACCURATE;
            let target = (target + self.playhead.stream_offset).max(0);
            let target = gst::ClockTime::from_nseconds(target as u64);
            if self.pipeline.seek_simple(flags, target).is_err() {
                print_line("warning: This file cannot seek.");
            }
        }
    }
}

/// Turns a missing video decoder into an error, since `playbin` would play the audio alone.
fn check_video_decoder(message: &gst::Message) -> Result<()> {
    if let Some(fields) = message.structure()
        && fields.has_name("missing-plugin")
        && let Ok(caps) = fields.get::<gst::Caps>("detail")
        && let Some(("video" | "image", _)) = caps.to_string().split_once('/')
    {
        return Err(video::missing_decoder(&caps));
    }
    Ok(())
}
