//! Runs the preview: passes the frames on, and handles the user's keys and mouse.

use std::mem;
use std::time::{Duration, Instant};

use anyhow::Result;
use frame::PerAxis;
use frame::time::{self, clock};
use gst_video::{NavigationEvent, NavigationModifierType};

use super::edit::Editor;
use super::keys::{Action, KEYS};
use super::output::{Output, WindowEvent};
use super::playback::{Playback, SourceFrame};
use super::print_line;
use super::scene::{Canvas, Scene};
use super::source::SourceKind;
use super::window::Window;
use crate::monitor::interrupt;
use crate::pipeline::POLL_INTERVAL;

const RATE_INTERVAL: Duration = Duration::from_secs(1);
const LEFT_BUTTON: i32 = 1;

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
                WindowEvent::Input(input) => self.handle_input(input)?,
                WindowEvent::Closed => self.should_quit = true,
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

    fn handle_input(&mut self, event: NavigationEvent) -> Result<()> {
        use NavigationEvent::{KeyPress, MouseButtonPress, MouseButtonRelease, MouseMove};
        match event {
            KeyPress { key, .. } => {
                if let Some(action) = Action::for_key(&key) {
                    self.apply(action)?;
                }
            }
            MouseButtonPress {
                button: LEFT_BUTTON,
                x,
                y,
                modifier_state,
                ..
            } => self.press([x, y], modifier_state),
            MouseMove { x, y, .. } => self.move_pointer([x, y]),
            MouseButtonRelease {
                button: LEFT_BUTTON,
                x,
                y,
                ..
            } => {
                self.move_pointer([x, y]);
                self.is_dragging_bar = false;
                self.editor.end_drag();
                self.is_aiming &= self.editor.filters_whole_frame();
            }
            _ => {}
        }
        Ok(())
    }

    fn apply(&mut self, action: Action) -> Result<()> {
        self.editor.end_drag();
        self.editor.notice = None;
        let playback = &mut self.playback;
        match action {
            Action::Edit(edit) => {
                self.is_aiming = false;
                if let Some(frame) = &playback.frame {
                    self.editor.apply(edit, frame, playback.kind);
                }
            }
            Action::ToggleOriginal => {
                self.shows_original = !(self.shows_original || self.is_aiming);
                self.is_aiming = false;
            }
            Action::ToggleHelp => self.shows_help = !self.shows_help,
            Action::Pause => {
                playback.set_paused(!playback.is_paused)?;
                self.is_aiming = false;
                self.should_print = true;
            }
            Action::Seek(distance) => playback.seek_by(distance),
            Action::StepFrames(frames) => {
                playback.set_paused(true)?;
                playback.seek_by(frames * playback.playhead.frame_duration);
            }
            Action::Quit => self.should_quit = true,
        }
        Ok(())
    }

    fn press(&mut self, point: PerAxis<f64>, modifiers: NavigationModifierType) {
        let Some(frame) = &self.playback.frame else {
            return;
        };
        let canvas = self.canvas(frame);
        if self.playback.duration().is_some() && canvas.is_on_bar(point) {
            self.is_dragging_bar = true;
            return self.move_pointer(point);
        }
        let has_shift = modifiers.contains(NavigationModifierType::SHIFT_MASK);
        self.editor
            .start_drag(canvas.to_frame(point), canvas.reach(), has_shift, frame);
    }

    fn move_pointer(&mut self, point: PerAxis<f64>) {
        let Some(frame) = &self.playback.frame else {
            return;
        };
        let canvas = self.canvas(frame);
        if self.is_dragging_bar {
            let duration = self.playback.duration().unwrap_or(0);
            return self.playback.seek_to(canvas.time_at(point, duration));
        }
        // Others may be watching the window of a camera or a playing video, so there it takes a drag.
        let stands_still = match self.playback.kind {
            SourceKind::Video => self.playback.is_paused,
            SourceKind::Image => true,
            SourceKind::Live => false,
        };
        self.is_aiming |= stands_still && self.editor.filters_whole_frame();
        self.should_send |= self.editor.drag_to(canvas.to_frame(point), frame);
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

    /// The text on the picture, in Pango's markup.
    fn caption(&self, shows_original: bool) -> String {
        let escaped = |text: &str| glib::markup_escape_text(text);
        let mut lines = Vec::new();
        if self.shows_help {
            let keys = Vec::from_iter(KEYS.lines().skip(1).map(str::trim));
            lines.push(format!("<small><tt>{}</tt></small>", keys.join("\n")));
        }
        if let Some(notice) = &self.editor.notice {
            lines.push(format!("<span color='#ffd800'>{}</span>", escaped(notice)));
        }
        if shows_original {
            lines.push(
                "<span color='#ffd800'>This is the original. B shows the result.</span>".into(),
            );
        }
        let mut parts = vec![format!(
            "<b>{}</b>",
            escaped(&self.editor.describe_effect())
        )];
        let is_paused = self.playback.is_paused;
        if let Some((frame, duration)) = self.playback.frame.as_ref().zip(self.playback.duration())
        {
            let now = clock(frame.position.time, if is_paused { 3 } else { 1 });
            parts.push(format!("{now} / {}", clock(duration, 1)));
        }
        if is_paused {
            parts.push("paused".into());
        } else if self.playback.kind != SourceKind::Image {
            parts.extend(self.rate.last.map(|rate| format!("{rate:.0} fps")));
        }
        parts.push("H: keys".into());
        lines.push(parts.join("   "));
        lines.join("\n")
    }

    /// The line for the terminal.
    fn status_line(&self) -> String {
        let frame = self.playback.frame.as_ref();
        let time = frame.map_or(0.0, |frame| time::seconds(frame.position.time));
        // Before the first frame, asking for the stats would make that frame wait for the GPU.
        let stats = (self.output.frames_filtered() > 0).then(|| self.editor.current().stats());
        let mut parts = vec![self.editor.flags()];
        if let Some(strength) = stats.as_ref().and_then(|stats| stats.strength())
            && self.editor.current().given_strength().is_none()
        {
            parts.push(format!("strength {strength}"));
        }
        if self.playback.is_paused {
            parts.push(format!("paused at {time:.2} s"));
        } else {
            parts.extend(self.rate.last.map(|rate| format!("{rate:.0} fps")));
        }
        parts.extend(stats.map(|stats| match stats.backend() {
            "gpu" => format!("GPU, {}", stats.adapter()),
            _ => stats.adapter().into(),
        }));
        parts.join(" | ")
    }
}
