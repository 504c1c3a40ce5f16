//! What the flags of `filter` and `batch` ask for.

use std::time::Duration;

use crate::detection::Search;
use crate::transcode::video::Task;

/// What all jobs of a run share. A worker makes its own from the same flags.
pub struct RunSettings {
    pub task: Task,
    pub faces: Option<Search>,
    pub overwrite: bool,
    pub salvage: bool,
    pub strip_metadata: bool,
    pub keep_location: bool,
    pub stall_timeout: Duration,
    pub json: bool,
}
