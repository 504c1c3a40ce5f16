//! What the window's keys and mouse do.

use anyhow::Result;
use frame::PerAxis;
use gst_video::{NavigationEvent, NavigationModifierType};

use super::Player;
use crate::preview::keys::Action;
use crate::preview::source::SourceKind;

const LEFT_BUTTON: i32 = 1;

impl Player {
    pub(super) fn handle_input(&mut self, event: NavigationEvent) -> Result<()> {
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
            Action::StepFrames(frames) => playback.step(frames)?,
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
}
