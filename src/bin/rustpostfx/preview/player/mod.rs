//! Runs the preview: passes the frames on, and keeps the window up to date.

mod input;
mod status;

use std::mem;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::edit::Editor;
use super::output::{Output, OutputEvent};
use super::playback::{Playback, SourceFrame};
use super::print_line;
use super::scene::{Canvas, Scene};
use super::window::Window;
use crate::monitor::interrupt;
use crate::pipeline::POLL_INTERVAL;

const RATE_INTERVAL: Duration = Duration::from_secs(1);

pub struct Player {
    playback: Playback,
    output: Output,
    editor: Editor,
    /// What the window has last been told to draw.
    scene: Scene,
    shows_help: bool,
    shows_original: bool,
    /// Whether the original shows only so that a first box can be aimed.
    is_aiming: bool,
    is_dragging_bar: bool,
    should_send: bool,
    should_print: bool,
    /// The number of filtered frames when the flags last changed, until they have been printed.
    print_after: Option<u64>,
    should_quit: bool,
    rate: FrameRate,
}

struct FrameRate {
    since: Instant,
    frames_before: u64,
    last: Option<f64>,
}

impl Player {
    pub fn new(playback: Playback, output: Output, editor: Editor) -> Self {
        Self {
            playback,
            output,
            editor,
            scene: Scene::default(),
            shows_help: false,
            shows_original: false,
            is_aiming: false,
            is_dragging_bar: false,
            should_send: false,
            should_print: false,
            print_after: None,
            should_quit: false,
            rate: FrameRate {
                since: Instant::now(),
                frames_before: 0,
                last: None,
            },
        }
    }

    pub fn run(mut self) -> Result<()> {
        let result = self.play();
        if let Some(frame) = &self.playback.frame {
            self.editor.save_what_would_be_lost(frame);
        }
        result
    }

    fn play(&mut self) -> Result<()> {
        while !self.should_quit && !interrupt::is_requested() {
            let had_ended = self.playback.has_ended;
            self.should_send |= self.playback.advance()?;
            self.should_print |= self.playback.has_ended && !had_ended;
            // A window stays open at the end, for more editing.
            self.should_quit = self.playback.has_ended && self.output.window.is_none();
            if let Some(frame) = &self.playback.frame {
                self.editor.update(&self.playback.playhead, frame);
            }
            self.read_events()?;
            self.should_print |= self.editor.take_finished_change();
            self.measure_rate();
            self.should_send |= self.should_print;
            self.print_changes();
            self.draw()?;
            if let Some(frame) = &self.playback.frame
                && mem::take(&mut self.should_send)
            {
                self.output.send(frame);
            }
        }
        Ok(())
    }

    /// The strength that the element chooses is known only once it has filtered another frame.
    fn print_changes(&mut self) {
        let frames = self.output.frames_filtered();
        if mem::take(&mut self.should_print) {
            self.print_after = Some(frames);
        }
        let is_due = |before: &mut u64| frames > *before || self.should_quit;
        if self.print_after.take_if(is_due).is_some() {
            print_line(&self.status_line());
        }
    }

    fn read_events(&mut self) -> Result<()> {
        let is_idle = !self.playback.is_running() && !self.should_send;
        let mut timeout = if is_idle {
            POLL_INTERVAL
        } else {
            gst::ClockTime::ZERO
        };
        while let Some(event) = self.output.next_event(mem::take(&mut timeout))? {
            match event {
                OutputEvent::Input(input) => self.handle_input(input)?,
                OutputEvent::Resized => self.should_send = true,
                OutputEvent::Warning(text) => self.editor.warn(text),
                OutputEvent::Closed => self.should_quit = true,
            }
        }
        Ok(())
    }

    fn measure_rate(&mut self) {
        let elapsed = self.rate.since.elapsed();
        if elapsed < RATE_INTERVAL {
            return;
        }
        let frames = self.output.frames_filtered();
        let new_frames = frames - mem::replace(&mut self.rate.frames_before, frames);
        self.rate.since = Instant::now();
        if new_frames > 0 {
            self.should_print |= self.rate.last.is_none();
            self.rate.last = Some(new_frames as f64 / elapsed.as_secs_f64());
        }
    }

    fn canvas(&self, frame: &SourceFrame) -> Canvas {
        let size = self.output.window.as_ref().and_then(Window::size);
        Canvas::new(size.unwrap_or(frame.size), frame.size, frame.aspect)
    }

    /// The scene is drawn into the frame, so after a change the frame must come again.
    fn draw(&mut self) -> Result<()> {
        let Some(window) = &self.output.window else {
            return Ok(());
        };
        let Some(frame) = &self.playback.frame else {
            return Ok(());
        };
        // Before the first frame, asking for the strength would make that frame wait for the GPU.
        if self.output.frames_filtered() == 0 {
            return Ok(());
        }
        let canvas = self.canvas(frame);
        let mut scene = canvas.new_scene();
        scene.shows_original =
            self.shows_original || self.is_aiming || self.editor.is_drawing_first_box();
        for (_, outline) in self.editor.outlines(frame) {
            canvas.draw_outline(&mut scene, &outline);
        }
        if let Some(duration) = self.playback.duration() {
            let selected = self.editor.times_of_selection();
            canvas.draw_bar(&mut scene, frame.position.time, duration, selected);
        }
        scene.text = self.caption(scene.shows_original);
        if scene != self.scene {
            window.draw(&scene)?;
            self.scene = scene;
            self.should_send |= !self.playback.is_running();
        }
        Ok(())
    }
}
