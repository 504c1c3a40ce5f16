//! The files that a run reads and writes.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::files::is_same_file;
use crate::effect::Stack;

/// The name of standard input and output.
pub const STANDARD_STREAM: &str = "-";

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
    /// For each effect, its box file.
    pub box_files: Vec<Option<OsString>>,
    /// In a batch, the settings as its records hash them. Without them, an output that exists is
    /// never skipped.
    pub recorded_settings: Option<String>,
    /// The size of the input, or 0 if it has none.
    pub bytes: u64,
    /// Why the job fails without being started.
    pub refusal: Option<String>,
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
        let metadata = fs::metadata(&input);
        let refusal = match &metadata {
            Ok(metadata) if metadata.is_file() => None,
            Ok(_) => Some("It is a pipe or a device, not a file.".into()),
            Err(error) => Some(format!("The file cannot be read: {error}")),
        };
        Self {
            input,
            output,
            follows_extension: false,
            box_files: Vec::new(),
            recorded_settings: None,
            bytes: metadata.map_or(0, |metadata| metadata.len()),
            refusal,
        }
    }

    pub fn reads_pipe(&self) -> bool {
        self.follows_extension && self.input.as_os_str() == STANDARD_STREAM
    }

    pub fn writes_pipe(&self) -> bool {
        self.follows_extension && self.output.as_os_str() == STANDARD_STREAM
    }

    pub fn check_keeps_masks(&self, stack: &Stack) -> Result<()> {
        let output = &self.output;
        for mask in stack.effects.iter().flat_map(|effect| &effect.mask_path) {
            ensure!(
                !is_same_file(mask, output),
                "The output {output:?} would replace the mask."
            );
        }
        Ok(())
    }
}
