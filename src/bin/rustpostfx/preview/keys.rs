//! The keys of the preview's window.

use frame::time::{SECOND, Time};

pub const KEYS: &str = "\
In the window:
  Left, Right  Change the mode
  Up, Down     Change its strength
  Tab          Edit the next effect
  B            Show the original, or the result
  Space        Pause or play
  J, L         Go 5 s back or on
  Comma, dot   Go a frame back or on
  Home         Go to the start
  Drag         Draw, move or resize a box
  Shift-drag   Draw a box inside another
  Backspace    Remove the box
  I, O         Start or end the box here
  F            Follow the box through the video
  U            Undo the last change of a box
  S            Save the boxes, print the command
  H            Show or hide these keys
  Q            Quit";

/// What a key does.
#[derive(Clone, Copy)]
pub enum Action {
    Edit(Edit),
    ToggleOriginal,
    ToggleHelp,
    Pause,
    Seek(Time),
    StepFrames(isize),
    Quit,
}

/// What a key does to the effects.
#[derive(Clone, Copy)]
pub enum Edit {
    SwitchMode(isize),
    Stronger,
    Weaker,
    NextEffect,
    RemoveBox,
    StartBox,
    EndBox,
    FollowBox,
    Undo,
    Save,
}

impl Action {
    /// `key` is an X11 keysym name, as GStreamer's video sinks report it.
    pub fn for_key(key: &str) -> Option<Self> {
        Some(match key.to_lowercase().as_str() {
            "right" | "m" => Self::Edit(Edit::SwitchMode(1)),
            "left" => Self::Edit(Edit::SwitchMode(-1)),
            "up" | "plus" | "equal" | "kp_add" | "+" | "=" => Self::Edit(Edit::Stronger),
            "down" | "minus" | "kp_subtract" | "-" => Self::Edit(Edit::Weaker),
            "tab" => Self::Edit(Edit::NextEffect),
            "backspace" | "delete" => Self::Edit(Edit::RemoveBox),
            "i" => Self::Edit(Edit::StartBox),
            "o" => Self::Edit(Edit::EndBox),
            "f" => Self::Edit(Edit::FollowBox),
            "u" | "z" => Self::Edit(Edit::Undo),
            "s" => Self::Edit(Edit::Save),
            "b" => Self::ToggleOriginal,
            "h" | "f1" | "question" | "?" => Self::ToggleHelp,
            "space" | " " => Self::Pause,
            "l" | "next" | "page_down" => Self::Seek(5 * SECOND),
            "j" | "prior" | "page_up" => Self::Seek(-5 * SECOND),
            "home" => Self::Seek(Time::MIN / 2),
            "period" | "." => Self::StepFrames(1),
            "comma" | "," => Self::StepFrames(-1),
            "q" | "escape" => Self::Quit,
            _ => return None,
        })
    }
}
