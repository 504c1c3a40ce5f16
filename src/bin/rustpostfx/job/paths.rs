//! The files that a run reads and writes.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use same_file::Handle;
use serde::{Deserialize, Serialize};

use crate::effect::Effect;
use crate::transcode::STANDARD_STREAM;

/// All that a run has to do.
#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    /// Files in the input folders that are skipped for their extension.
    pub ignored: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

/// One input and its output.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    #[serde(with = "any_bytes")]
    pub input: PathBuf,
    #[serde(with = "any_bytes")]
    pub output: PathBuf,
    /// Whether the output's extension chooses its format. Otherwise it has the input's.
    pub follows_extension: bool,
    pub box_file: Option<OsString>,
    /// In a batch, the settings as its records hash them. Without them, an output that exists is
    /// never skipped.
    pub recorded_settings: Option<String>,
    /// The size of the input, or why it cannot be used.
    pub size: Result<u64, String>,
}

/// A `PathBuf` serializes only if it is UTF-8.
mod any_bytes {
    use super::*;

    pub fn serialize<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(serializer)
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(from: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(from).map(PathBuf::from)
    }
}

impl Job {
    pub fn new(input: PathBuf, output: PathBuf) -> Self {
        let size = match fs::metadata(&input) {
            Ok(metadata) if metadata.is_file() => Ok(metadata.len()),
            Ok(_) => Err("It is a pipe or a device, not a file.".into()),
            Err(error) => Err(format!("The file cannot be read: {error}")),
        };
        Self {
            input,
            output,
            follows_extension: false,
            box_file: None,
            recorded_settings: None,
            size,
        }
    }

    /// Whether the input and the output are standard input and output.
    pub fn pipes(&self) -> [bool; 2] {
        [self.reads_pipe(), self.writes_pipe()]
    }

    pub fn reads_pipe(&self) -> bool {
        self.follows_extension && self.input.as_os_str() == STANDARD_STREAM
    }

    pub fn writes_pipe(&self) -> bool {
        self.follows_extension && self.output.as_os_str() == STANDARD_STREAM
    }

    /// The size of the input, or 0 if it has none.
    pub fn bytes(&self) -> u64 {
        *self.size.as_ref().unwrap_or(&0)
    }

    pub fn check_keeps_mask(&self, effect: &Effect) -> Result<()> {
        let output = &self.output;
        if let Some(mask) = &effect.mask_path {
            ensure!(
                !is_same_file(mask, output),
                "The output {output:?} would replace the mask."
            );
        }
        Ok(())
    }
}

/// Fails if `output` exists and is no file that a rename may replace.
pub fn check_output(output: &Path) -> Result<()> {
    if !output.exists() {
        return Ok(());
    }
    ensure!(!output.is_dir(), "Its output {output:?} is a folder.");
    // A link such as /dev/stdout leads to a plain file while its stream is redirected to one.
    let is_stream = || {
        let streams = [Handle::stdin(), Handle::stdout(), Handle::stderr()];
        let target = Handle::from_path(output).ok();
        output.is_symlink() && streams.iter().flatten().any(|s| Some(s) == target.as_ref())
    };
    ensure!(
        output.is_file() && !is_stream(),
        "The output {output:?} is a pipe or a device, not a file."
    );
    Ok(())
}

/// Escapes control characters, so that a file name cannot break a line or control the terminal.
pub fn printable(path: &Path) -> String {
    let escape = |c: char| {
        if c.is_control() {
            c.escape_debug().to_string()
        } else {
            c.into()
        }
    };
    path.to_string_lossy().chars().map(escape).collect()
}

const HIDDEN_PREFIX: &str = ".rustpostfx-";

/// The path of a hidden file that belongs to `output`.
pub fn hidden_beside(output: &Path, extension: &str) -> PathBuf {
    let name = output.file_name().unwrap_or_default().as_encoded_bytes();
    // The output's name is hashed because it may already have the maximum length.
    let digest = glib::compute_checksum_for_data(glib::ChecksumType::Sha1, name);
    let digest = digest.unwrap_or_default();
    output.with_file_name(format!("{HIDDEN_PREFIX}{digest}.{extension}"))
}

/// Whether [`hidden_beside`] has named this file.
pub fn is_own_hidden_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(HIDDEN_PREFIX.as_bytes())
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    // The comparison opens both, and opening a named pipe would block.
    let can_open = |path: &Path| path.is_file() || path.is_dir();
    can_open(a) && can_open(b) && same_file::is_same_file(a, b).unwrap_or(false)
}

/// A cheap key that is equal for all paths of one file, and rarely for different files.
#[derive(PartialEq, Eq, Hash)]
pub struct Fingerprint {
    size: u64,
    modified: Option<SystemTime>,
}

pub fn fingerprint(path: &Path) -> Option<Fingerprint> {
    let metadata = fs::metadata(path).ok()?;
    Some(Fingerprint {
        size: metadata.len(),
        modified: metadata.modified().ok(),
    })
}
