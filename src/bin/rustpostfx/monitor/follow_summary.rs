//! What became of one `--follow`.

use std::fmt;

use serde::{Deserialize, Serialize};

/// More of them are only counted in a message.
const MAX_SPANS_SHOWN: usize = 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct FollowSummary {
    /// As the flag takes it.
    pub anchor: String,
    pub covered: Spans,
    pub lost: Spans,
    /// Before it has come in, or after it has left, past an edge of the frame.
    pub outside: Spans,
    /// The seconds of the cuts that bound its shot.
    pub cuts: Vec<f64>,
}

/// The seconds of the first and the last frame of each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spans(pub Vec<[f64; 2]>);

impl fmt::Display for FollowSummary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "--follow {} covers {}.", self.anchor, self.covered)?;
        match self.cuts[..] {
            [cut] => write!(f, " It stops at a cut at {cut:.2} s."),
            [start, end] => write!(f, " It stops at cuts at {start:.2} and {end:.2} s."),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Spans {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shown = self.0.iter().take(MAX_SPANS_SHOWN);
        let texts = Vec::from_iter(shown.map(|[first, last]| format!("{first:.2}-{last:.2}")));
        write!(f, "{} s", texts.join(", "))?;
        match self.0.len() - texts.len() {
            0 => Ok(()),
            more => write!(f, " and {more} more spans, which --json lists"),
        }
    }
}
