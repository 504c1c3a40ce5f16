//! Runs the preview: handles the pipeline's messages, and the user's keys and mouse.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use frame::time;
use frame::time::Time;
use gst::MessageView;
use gst::prelude::*;
use gst_video::{NavigationEvent, NavigationEventMessage};
use parking_lot::Mutex;

use super::controls;
use super::controls::{Action, print_line};
use super::playhead::Playhead;
use super::window::Window;
use crate::effect::boxes::Region;
use crate::effect::{Effect, FilterBin, Stats};
use crate::monitor::interrupt;
use crate::pipeline;
use crate::pipeline::{POLL_INTERVAL, Pipeline};
use crate::transcode::video;

const RATE_INTERVAL: Duration = Duration::from_secs(1);
const LEFT_BUTTON: i32 = 1;
/// A shorter drag is a click, which only gives the window the focus.
const MIN_SIDE: i32 = 4;

pub struct Player<'a> {
    pipeline: &'a Pipeline,
    effect: &'a Effect,
    filter: &'a FilterBin,
    window: Option<&'a Window>,
    playhead: &'a Mutex<Playhead>,
    is_seekable: bool,
    /// The flags that ask for a search.
    face_flags: Vec<String>,
    /// The strengths that a flag or a key has set. The element chooses the others.
    given: BTreeSet<&'static str>,
    is_paused: bool,
    regions: Vec<Region>,
    /// The corners of the box that is being dragged.
    drag: Option<[[f64; 2]; 2]>,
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
        effect: &'a Effect,
        filter: &'a FilterBin,
        window: Option<&'a Window>,
        playhead: &'a Mutex<Playhead>,
        is_seekable: bool,
        face_flags: Vec<String>,
    ) -> Self {
        Self {
            pipeline,
            effect,
            filter,
            window,
            playhead,
            is_seekable,
            face_flags,
            given: effect.properties.iter().map(|(name, _)| *name).collect(),
            is_paused: false,
            regions: effect.regions.clone(),
            drag: None,
            pending_seek: None,
            last_seek: None,
            should_print: false,
            rate: None,
        }
    }

    pub fn run(mut self) -> Result<()> {
        let (mut last_measured, mut written) = (Instant::now(), String::new());
        while !interrupt::is_requested() {
            let message = self.pipeline.next_message(POLL_INTERVAL);
            let goes_on = message.map_or(Ok(true), |message| self.handle_message(&message))?;
            if last_measured.elapsed() >= RATE_INTERVAL {
                let seconds = std::mem::replace(&mut last_measured, Instant::now())
                    .elapsed()
                    .as_secs_f64();
                let frames = std::mem::take(&mut self.playhead.lock().frames);
                self.should_print |= self.rate.is_none() && frames > 0;
                self.rate = (frames > 0)
                    .then_some(frames as f64 / seconds)
                    .or(self.rate);
            }
            let is_settled = self.pipeline.pending_state() == gst::State::VoidPending;
            if std::mem::take(&mut self.should_print) {
                let element = &self.filter.element;
                let mut flags = vec![controls::describe(element, &self.given)];
                flags.extend(controls::other_flags(element, self.effect, &self.regions));
                flags.extend_from_slice(&self.face_flags);
                print_line(&self.status(flags.join(" ")));
            }
            if !goes_on {
                break;
            }
            if let Some(window) = self.window {
                let status = self.status(controls::describe(&self.filter.element, &self.given));
                window.write(&status);
                // The text is drawn into the frame, so a paused one must come again.
                if std::mem::replace(&mut written, status) != written {
                    self.redraw();
                }
            }
            if let Some(target) = self.pending_seek.take_if(|_| is_settled) {
                let flags = gst::SeekFlags::FLUSH | gst::SeekFlags::ACCURATE;
                self.last_seek = self.is_paused.then_some(target);
                if self.pipeline.seek_simple(flags, target).is_err() {
                    print_line("warning: This file cannot seek.");
                }
            }
        }
        Ok(())
    }

    /// Returns false at the end.
    fn handle_message(&mut self, message: &gst::Message) -> Result<bool> {
        let input = NavigationEventMessage::parse(message)
            .and_then(|input| NavigationEvent::parse(&input.event));
        if let (Ok(input), Some(window)) = (input, self.window) {
            return self.handle_input(input, window);
        }
        match message.view() {
            MessageView::Eos(_) => return Ok(false),
            MessageView::Error(error)
                if self.window.is_some_and(|window| window.was_closed(error)) =>
            {
                return Ok(false);
            }
            MessageView::Error(error) => return Err(pipeline::error_in(error)),
            // Warnings about late buffers add nothing to the frame rate in the window.
            MessageView::Warning(w) if w.error().matches(gst::CoreError::Clock) => {}
            MessageView::Warning(warning) => print_line(&format!("warning: {}", warning.error())),
            // The filter raises its latency when it cannot keep up with a camera.
            MessageView::Latency(_) => drop(self.pipeline.recalculate_latency()),
            MessageView::Element(_) => missing_video_decoder(message).map_or(Ok(()), Err)?,
            _ => {}
        }
        Ok(true)
    }

    /// Returns false to quit.
    fn handle_input(&mut self, event: NavigationEvent, window: &Window) -> Result<bool> {
        let full_size = self.effect.full_size;
        let to_frame = |x, y| window.to_frame([x, y], full_size);
        match (event, self.drag) {
            (NavigationEvent::KeyPress { key, .. }, _) => match Action::for_key(&key) {
                Some(Action::Quit) => return Ok(false),
                Some(action) => self.apply(action)?,
                None => return Ok(true),
            },
            (
                NavigationEvent::MouseButtonPress {
                    button: LEFT_BUTTON,
                    x,
                    y,
                    ..
                },
                _,
            ) => self.drag = Some([to_frame(x, y); 2]),
            (NavigationEvent::MouseMove { x, y, .. }, Some([start, _])) => {
                self.drag = Some([start, to_frame(x, y)])
            }
            (
                NavigationEvent::MouseButtonRelease {
                    button: LEFT_BUTTON,
                    x,
                    y,
                    ..
                },
                Some([start, _]),
            ) => {
                let region = region_between([start, to_frame(x, y)]);
                self.regions.extend(region);
                (self.drag, self.should_print) = (None, self.should_print || region.is_some());
            }
            _ => return Ok(true),
        }
        let dragged = self.drag.and_then(region_between);
        self.filter
            .set_regions(self.regions.iter().copied().chain(dragged).collect());
        self.redraw();
        Ok(true)
    }

    fn apply(&mut self, action: Action) -> Result<()> {
        let element = &self.filter.element;
        match action {
            Action::SwitchMode(step) => self.given.extend(controls::switch_mode(element, step)),
            Action::Stronger => self.given.extend(controls::change_strength(element, true)),
            Action::Weaker => self.given.extend(controls::change_strength(element, false)),
            Action::RemoveRegion => drop(self.regions.pop()),
            Action::Pause => self.set_paused(!self.is_paused)?,
            Action::Seek(distance) => {
                self.seek(distance);
                return Ok(());
            }
            Action::StepFrames(frames) => {
                self.set_paused(true)?;
                let duration = self.playhead.lock().frame_duration;
                self.seek(frames * duration);
                return Ok(());
            }
            Action::Quit => {}
        }
        self.should_print = true;
        Ok(())
    }

    fn set_paused(&mut self, is_paused: bool) -> Result<()> {
        self.is_paused = is_paused;
        self.last_seek.take_if(|_| !is_paused);
        match (self.is_seekable, is_paused) {
            (true, true) => self.pipeline.start(gst::State::Paused)?,
            (true, false) => self.pipeline.start(gst::State::Playing)?,
            (false, _) => self.playhead.lock().is_paused = is_paused,
        }
        Ok(())
    }

    fn seek(&mut self, distance: Time) {
        if self.is_seekable {
            let (from, end) = (
                self.pending_seek.or(self.last_seek),
                self.pipeline.query_duration(),
            );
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
        let position = (self.playhead.lock().position.as_ref()).map(|at| time::seconds(at.time));
        // Before the first frame, asking for the stats would make that frame wait for the GPU.
        let stats = position.map(|_| Stats::of(&self.filter.element));
        let time = position.unwrap_or(0.0);
        let mut parts = vec![flags];
        let is_chosen = controls::given_strength(&self.filter.element, &self.given).is_none();
        let chosen = stats
            .as_ref()
            .and_then(Stats::strength)
            .filter(|_| is_chosen);
        parts.extend(chosen.map(|strength| format!("strength {strength}")));
        match self.is_paused {
            true => parts.push(format!("paused at {time:.2} s")),
            false => {
                parts.extend(self.is_seekable.then(|| format!("{time:.1} s")));
                parts.extend(self.rate.map(|rate| format!("{rate:.0} fps")));
            }
        }
        parts.extend(stats.map(|stats| match stats.backend() {
            "gpu" => format!("GPU, {}", stats.adapter()),
            _ => stats.adapter().into(),
        }));
        parts.join(" | ")
    }
}

fn region_between(corners: [[f64; 2]; 2]) -> Option<Region> {
    let [[x0, y0], [x1, y1]] =
        corners.map(|corner| corner.map(|edge| edge.clamp(0.0, 1e6).round() as i32));
    let (width, height) = ((x1 - x0).abs(), (y1 - y0).abs());
    (width.min(height) >= MIN_SIDE).then(|| Region::new([x0.min(x1), y0.min(y1), width, height]))
}

/// Turns a missing video decoder into an error, since `playbin` would play the audio alone.
fn missing_video_decoder(message: &gst::Message) -> Option<anyhow::Error> {
    let fields = message
        .structure()
        .filter(|fields| fields.has_name("missing-plugin"))?;
    let caps = fields.get::<gst::Caps>("detail").ok()?;
    let is_video = ["video/", "image/"]
        .iter()
        .any(|kind| caps.to_string().starts_with(kind));
    is_video.then(|| video::missing_decoder(&caps))
}
