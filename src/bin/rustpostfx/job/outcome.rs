//! What became of a job.

use serde::{Deserialize, Serialize};

use crate::monitor::{Progress, Warning};

/// How a job ended, and what its monitor had collected by then.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    pub progress: Progress,
    pub warnings: Vec<Warning>,
}

/// How a job ended.
#[derive(Serialize, Deserialize)]
pub enum Status {
    Done,
    /// Its output is up to date.
    Skipped,
    /// Another run is writing the same output, so the job is tried again.
    Locked,
    Interrupted,
    Failed {
        cause: String,
    },
}

impl From<anyhow::Error> for Status {
    fn from(error: anyhow::Error) -> Self {
        let cause = format!("{error:#}");
        Self::Failed { cause }
    }
}

impl From<Status> for Outcome {
    fn from(status: Status) -> Self {
        Self {
            status,
            progress: Progress::default(),
            warnings: Vec::new(),
        }
    }
}
