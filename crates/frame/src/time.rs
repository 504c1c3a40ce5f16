//! Times in a file, counted from its start.

/// In nanoseconds.
pub type Time = i64;

pub const SECOND: Time = 1_000_000_000;
pub const MILLISECOND: Time = SECOND / 1000;
/// How far from its true time a frame may be in a container that stores milliseconds.
pub const ROUNDING: Time = 6 * MILLISECOND / 10;

pub fn exact_seconds(time: Time) -> f64 {
    time as f64 / SECOND as f64
}

pub fn from_seconds(seconds: f64) -> Time {
    (seconds * SECOND as f64).round() as Time
}

/// Returns seconds, rounded to milliseconds for display.
pub fn seconds(time: Time) -> f64 {
    (time as f64 / MILLISECOND as f64).round() / 1e3
}

/// Minutes and seconds with one to three `decimals`, as in `1:02.5`.
pub fn clock(time: Time, decimals: usize) -> String {
    let milliseconds = (time.max(0) + MILLISECOND / 2) / MILLISECOND;
    let fraction = format!("{:03}", milliseconds % 1000);
    let seconds = milliseconds / 1000;
    format!(
        "{}:{:02}.{}",
        seconds / 60,
        seconds % 60,
        &fraction[..decimals]
    )
}

/// The part of a video that `--start` and `--end` select.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Cut {
    pub start: Option<Time>,
    pub end: Option<Time>,
}

impl Cut {
    pub fn has_ended_at(self, time: Time) -> bool {
        self.end.is_some_and(|end| time >= end - ROUNDING)
    }

    pub fn contains(self, time: Time) -> bool {
        self.start.is_none_or(|start| time >= start - ROUNDING) && !self.has_ended_at(time)
    }
}
