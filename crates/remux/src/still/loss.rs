//! What an image loses when it is written again.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum StillLoss {
    Untyped(String),
}

impl fmt::Display for StillLoss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Untyped(text) => f.write_str(text),
        }
    }
}

impl dyn crate::Observer + '_ {
    pub(crate) fn still_warn(&self, text: impl Into<String>) {
        self.report(crate::Loss::Still(StillLoss::Untyped(text.into())));
    }

    pub(crate) fn still_dropped(&self, what: impl fmt::Display) {
        self.still_warn(format!("Dropped: {what}."));
    }
}
