//! Spreads the costly parts of a search over the frames of a shot. Every frame gets the rest.

use super::cuts::Cuts;
use crate::sample::SearchedFrame;

/// Frames that are more seconds apart than this are each searched in every turn.
const MAX_TURN_INTERVAL: f64 = 0.11;
/// The second model searches one in this many frames.
const SECOND_MODEL_INTERVAL: usize = 6;

/// How one frame is to be searched.
#[derive(Clone, Copy)]
pub struct Plan {
    /// In seconds.
    pub(crate) time: f64,
    pub starts_shot: bool,
    /// The quarter turns in which to look for faces of medium size, or `None` for all four.
    pub(super) only_turn: Option<usize>,
    pub(super) uses_second_model: bool,
}

#[cfg(test)]
impl Plan {
    pub(crate) fn at(time: f64, starts_shot: bool) -> Self {
        Self {
            time,
            starts_shot,
            only_turn: None,
            uses_second_model: false,
        }
    }
}

/// Plans the searches of one video, or of one photo.
#[derive(Default)]
pub struct Schedule {
    cuts: Cuts,
    /// Counts from the start of the shot.
    frame: usize,
    previous_time: f64,
}

impl Schedule {
    /// Takes the next frame, and its `time` in seconds.
    pub fn plan(&mut self, frame: &SearchedFrame, time: f64) -> Plan {
        let starts_shot = self.cuts.starts_shot(frame);
        let takes_all_turns = starts_shot || time - self.previous_time > MAX_TURN_INTERVAL;
        self.previous_time = time;
        self.frame = if starts_shot { 0 } else { self.frame + 1 };
        Plan {
            time,
            starts_shot,
            only_turn: (!takes_all_turns).then_some(1 + self.frame % 3),
            uses_second_model: self.frame.is_multiple_of(SECOND_MODEL_INTERVAL),
        }
    }
}
