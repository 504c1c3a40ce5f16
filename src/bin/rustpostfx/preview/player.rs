//! Runs the preview: handles the pipeline's messages, and the user's keys and mouse.

use std::mem;
use std::time::{Duration, Instant};

use anyhow::Result;
use frame::PerAxis;
use frame::time::{self, Time};
use gst::MessageView;
use gst::prelude::*;
use gst_video::{NavigationEvent, NavigationEventMessage};
use parking_lot::Mutex;

use super::controls::{Action, Controls, print_line};
use super::playhead::Playhead;
use super::window::Window;
use crate::effect::boxes::Region;
use crate::monitor::interrupt;
use crate::pipeline::{self, POLL_INTERVAL, Pipeline};
use crate::transcode::video;

const RATE_INTERVAL: Duration = Duration::from_secs(1);
const LEFT_BUTTON: i32 = 1;
/// A shorter drag is a click, which only gives the window the focus.
const MIN_SIDE: i32 = 4;

/// The state of the preview between two messages.
pub struct Player<'a> {
    pipeline: &'a Pipeline,
    controls: Controls,
    window: Option<&'a Window>,
    playhead: &'a Mutex<Playhead>,
    is_seekable: bool,
    is_paused: bool,
    has_ended: bool,
    /// The first corner of the box that is being dragged.
    drag_start: Option<PerAxis<f64>>,
    dragged: Option<Region>,
    /// Where to seek, once the pipeline is ready.
    pending_seek: Option<gst::ClockTime>,
    /// Where the last seek of this pause went. The next starts there, as a demuxer may land later.
    last_seek: Option<gst::ClockTime>,
    should_print: bool,
    rate: Option<f64>,
}

impl<'a> Player<'a> {
    pub fn new(
        pipeline: &'a Pipeline,
        controls: Controls,
        window: Option<&'a Window>,
        playhead: &'a Mutex<Playhead>,
        is_seekable: bool,
    ) -> Self {
        Self {
            pipeline,
            controls,
            window,
            playhead,
            is_seekable,
            is_paused: false,
            has_ended: false,
            drag_start: None,
            dragged: None,
            pending_seek: None,
            last_seek: None,
            should_print: false,
            rate: None,
        }
    }

    pub fn run(mut self) -> Result<()> {
        let mut last_measured = Instant::now();
        let mut written = String::new();
        while !interrupt::is_requested() {
            if let Some(message) = self.pipeline.next_message(POLL_INTERVAL) {
                self.handle_message(&message)?;
            }
            if last_measured.elapsed() >= RATE_INTERVAL {
                self.measure_rate(last_measured.elapsed());
                last_measured = Instant::now();
            }
            let is_settled = self.pipeline.pending_state() == gst::State::VoidPending;
            if mem::take(&mut self.should_print) {
                print_line(&self.status(self.controls.all_flags()));
            }
            if self.has_ended {
                break;
            }
            if let Some(window) = self.window {
                let status = self.status(self.controls.mode_flags());
                if status != written {
                    window.write(&status);
                    written = status;
                    // The text is drawn into the frame, so a paused one must come again.
                    self.redraw();
                }
            }
            if is_settled && let Some(target) = self.pending_seek.take() {
                let flags = gst::SeekFlags::FLUSH | gst::SeekFlags::ACCURATE;
                self.last_seek = self.is_paused.then_some(target);
                if self.pipeline.seek_simple(flags, target).is_err() {
                    print_line("warning: This file cannot seek.");
                }
            }
        }
        Ok(())
    }

    fn measure_rate(&mut self, elapsed: Duration) {
        let frames = mem::take(&mut self.playhead.lock().frames);
        if frames > 0 {
            self.should_print |= self.rate.is_none();
            self.rate = Some(frames as f64 / elapsed.as_secs_f64());
        }
    }

    fn handle_message(&mut self, message: &gst::Message) -> Result<()> {
        if let Some(window) = self.window
            && let Ok(input) = NavigationEventMessage::parse(message)
            && let Ok(event) = NavigationEvent::parse(&input.event)
        {
            return self.handle_input(event, window);
        }
        let was_closed = |error| self.window.is_some_and(|window| window.was_closed(error));
        match message.view() {
            MessageView::Eos(_) => self.has_ended = true,
            MessageView::Error(error) if was_closed(error) => self.has_ended = true,
            MessageView::Error(error) => return Err(pipeline::error_in(error)),
            // Warnings about late buffers add nothing to the frame rate in the window.
            MessageView::Warning(w) if w.error().matches(gst::CoreError::Clock) => {}
            MessageView::Warning(warning) => print_line(&format!("warning: {}", warning.error())),
            // The filter raises its latency when it cannot keep up with a camera.
            MessageView::Latency(_) => drop(self.pipeline.recalculate_latency()),
            MessageView::Element(_) => check_video_decoder(message)?,
            _ => {}
        }
        Ok(())
    }

    fn handle_input(&mut self, event: NavigationEvent, window: &Window) -> Result<()> {
        use NavigationEvent::{KeyPress, MouseButtonPress, MouseButtonRelease, MouseMove};
        let full_size = self.controls.effect.full_size;
        let to_frame = |x, y| window.to_frame([x, y], full_size);
        match (event, self.drag_start) {
            (KeyPress { key, .. }, _) => match Action::for_key(&key) {
                Some(action) => self.apply(action)?,
                None => return Ok(()),
            },
            (MouseButtonPress { button, x, y, .. }, _) if button == LEFT_BUTTON => {
                self.drag_start = Some(to_frame(x, y));
                self.dragged = None;
            }
            (MouseMove { x, y, .. }, Some(start)) => {
                self.dragged = region_between(start, to_frame(x, y));
            }
            (MouseButtonRelease { button, x, y, .. }, Some(start)) if button == LEFT_BUTTON => {
                self.drag_start = None;
                self.dragged = None;
                if let Some(region) = region_between(start, to_frame(x, y)) {
                    self.controls.effect.regions.push(region);
                    self.should_print = true;
                }
            }
            _ => return Ok(()),
        }
        self.controls.show_regions(self.dragged);
        self.redraw();
        Ok(())
    }

    fn apply(&mut self, action: Action) -> Result<()> {
        self.should_print |= !matches!(
            action,
            Action::Seek(_) | Action::StepFrames(_) | Action::Quit
        );
        match action {
            Action::SwitchMode(distance) => self.controls.switch_mode(distance),
            Action::Stronger => self.controls.change_strength(true),
            Action::Weaker => self.controls.change_strength(false),
            Action::RemoveRegion => drop(self.controls.effect.regions.pop()),
            Action::Pause => self.set_paused(!self.is_paused)?,
            Action::Seek(distance) => self.seek(distance),
            Action::StepFrames(frames) => {
                self.set_paused(true)?;
                let duration = self.playhead.lock().frame_duration;
                self.seek(frames * duration);
            }
            Action::Quit => self.has_ended = true,
        }
        Ok(())
    }

    fn set_paused(&mut self, is_paused: bool) -> Result<()> {
        self.is_paused = is_paused;
        if !self.is_seekable {
            self.playhead.lock().is_paused = is_paused;
        } else if is_paused {
            self.pipeline.start(gst::State::Paused)?;
        } else {
            self.last_seek = None;
            self.pipeline.start(gst::State::Playing)?;
        }
        Ok(())
    }

    fn seek(&mut self, distance: Time) {
        if self.is_seekable {
            let from = self.pending_seek.or(self.last_seek);
            let end = self.pipeline.query_duration();
            self.pending_seek = Some(self.playhead.lock().seek_target(from, distance, end));
        }
    }

    /// Filters a paused frame again.
    fn redraw(&mut self) {
        if self.is_paused {
            self.seek(0);
        }
    }

    fn status(&self, flags: String) -> String {
        let position = self.playhead.lock().position.clone();
        let time = position.as_ref().map_or(0.0, |at| time::seconds(at.time));
        // Before the first frame, asking for the stats would make that frame wait for the GPU.
        let stats = position.map(|_| self.controls.stats());
        let mut parts = vec![flags];
        if let Some(strength) = stats.as_ref().and_then(|stats| stats.strength())
            && self.controls.given_strength().is_none()
        {
            parts.push(format!("strength {strength}"));
        }
        if self.is_paused {
            parts.push(format!("paused at {time:.2} s"));
        } else {
            parts.extend(self.is_seekable.then(|| format!("{time:.1} s")));
            parts.extend(self.rate.map(|rate| format!("{rate:.0} fps")));
        }
        parts.extend(stats.map(|stats| match stats.backend() {
            "gpu" => format!("GPU, {}", stats.adapter()),
            _ => stats.adapter().into(),
        }));
        parts.join(" | ")
    }
}

fn region_between(a: PerAxis<f64>, b: PerAxis<f64>) -> Option<Region> {
    let pixel = |edge: f64| edge.clamp(0.0, 1e6).round() as i32;
    let corner = [0, 1].map(|axis| pixel(a[axis].min(b[axis])));
    let size = [0, 1].map(|axis| pixel(a[axis].max(b[axis])) - corner[axis]);
    (size[0].min(size[1]) >= MIN_SIDE).then(|| Region::new(corner, size))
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
