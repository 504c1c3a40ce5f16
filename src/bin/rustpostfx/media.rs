//! The kinds of files that the command takes.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::container::Container;
use crate::file::READING;
use crate::still::Still;

pub const NAMES: &str = "MP4, MOV, MKV, WebM, AVI, PNG or JPEG";
const EXTENSIONS: [&str; 9] = [
    "mp4", "m4v", "mov", "mkv", "webm", "avi", "png", "jpg", "jpeg",
];

pub enum Media {
    Video(Container),
    Still(Still),
}

impl Media {
    pub fn has_known_extension(path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        EXTENSIONS
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    }

    /// Detects the kind from the file's first bytes, since extensions are often wrong.
    pub fn of(path: &Path) -> Result<Self> {
        let mut start = Vec::new();
        (File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)))
            .context(READING)?;
        ensure!(!start.is_empty(), "The file is empty.");
        (Container::recognize(&start).map(Self::Video))
            .or(Still::recognize(&start).map(Self::Still))
            .with_context(|| format!("The file is not {NAMES}."))
    }
}
