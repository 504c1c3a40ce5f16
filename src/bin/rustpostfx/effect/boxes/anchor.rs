//! The value of `--follow`: a box at one moment.

use std::fmt;

use frame::time::{Time, exact_seconds};

use super::region::Region;

#[derive(Clone, Copy)]
pub struct Anchor {
    /// It has no times of its own.
    pub region: Region,
    pub time: Time,
}

impl Anchor {
    pub fn parse(text: &str) -> Result<Self, String> {
        const USAGE: &str =
            "write a box and the one time at which it fits, as in 410,620,120,40@3.5";
        let (edges, time) = text.split_once('@').ok_or(USAGE)?;
        if time.contains(['-', '–', '−']) {
            return Err(USAGE.into());
        }
        Ok(Self {
            region: Region::parse(edges)?,
            time: crate::parse::time(time)?,
        })
    }
}

/// The records of `batch` hold this text, so it must not change.
impl fmt::Display for Anchor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@{}", self.region, exact_seconds(self.time))
    }
}
