//! What an output lacks of its input, and how a caller learns of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::still::StillLoss;

/// Follows the work on one file.
pub trait Observer: Send + Sync {
    /// Called whenever data is read.
    fn heartbeat(&self) {}

    fn report(&self, _: Loss) {}
}

/// Ignores everything.
impl Observer for () {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Loss {
    /// The named part may show the unfiltered image.
    HiddenImage(String),
    /// The place of the recording, or data that may hold it.
    Location,
    /// What the described fault has made unplayable.
    Salvaged(String),
    Still(StillLoss),
    Untyped(String),
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::HiddenImage(part) => {
                write!(f, "Dropped: {part}, which may show the unfiltered image.")
            }
            Self::Location => f.write_str(
                "Dropped: the place of the recording, or data that may hold it. --keep-location keeps that.",
            ),
            Self::Salvaged(fault) => write!(f, "{fault} The output has what can be played."),
            Self::Still(loss) => loss.fmt(f),
            Self::Untyped(text) => f.write_str(text),
        }
    }
}

impl dyn Observer + '_ {
    pub(crate) fn warn(&self, text: impl Into<String>) {
        self.report(Loss::Untyped(text.into()));
    }

    pub(crate) fn warn_dropped(&self, what: impl fmt::Display) {
        self.warn(format!("Dropped: {what}."));
    }
}
