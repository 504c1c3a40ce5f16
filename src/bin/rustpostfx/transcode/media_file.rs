//! A video or an image that is being read.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use remux::file::Source;

use super::format::FileFormat;
use crate::monitor::Monitor;

/// A file, its format, and the monitor that hears of its progress and its losses.
#[derive(Clone)]
pub struct MediaFile {
    /// Its path, and the rules for what is kept of it. It reports to `monitor`.
    pub source: Source,
    pub format: &'static FileFormat,
    pub monitor: Arc<Monitor>,
    /// Whether it is Y4M on standard input, which can be read only once.
    pub is_piped: bool,
}

impl MediaFile {
    pub fn new(mut source: Source, format: &'static FileFormat, monitor: Arc<Monitor>) -> Self {
        source.observer = monitor.clone();
        Self {
            source,
            format,
            monitor,
            is_piped: false,
        }
    }

    /// A file that is only read, with a monitor of its own.
    pub fn open(path: &Path) -> Result<Self> {
        let source = Source::new(path);
        Ok(Self::new(source, FileFormat::of(path)?, Arc::default()))
    }

    /// The same file for a first pass, whose warnings the pass that writes the output repeats.
    pub fn aside(&self) -> Self {
        let monitor = Arc::new(self.monitor.aside());
        Self {
            is_piped: self.is_piped,
            ..Self::new(self.source.clone(), self.format, monitor)
        }
    }
}
