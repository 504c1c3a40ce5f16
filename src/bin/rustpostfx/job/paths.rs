//! The files that a run reads and writes.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::effect::Effect;
use crate::transcode::STANDARD_STREAM;

#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    /// Files in the input folders that are skipped for their extension.
    pub ignored: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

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
        [&self.input, &self.output]
            .map(|path| self.follows_extension && path.as_os_str() == STANDARD_STREAM)
    }

    pub fn is_piped(&self) -> bool {
        self.pipes().contains(&true)
    }

    pub fn check_keeps_mask(&self, effect: &Effect) -> Result<()> {
        ensure!(
            !(effect.mask_path.as_ref()).is_some_and(|mask| is_same_file(mask, &self.output)),
            "The output {:?} would replace the mask.",
            self.output
        );
        Ok(())
    }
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
    same_file::is_same_file(a, b).unwrap_or(false)
}

/// Returns a cheap key that is equal for all paths of one file, and rarely for different files.
pub fn fingerprint(path: &Path) -> Option<(u64, Option<SystemTime>)> {
    (fs::metadata(path).ok()).map(|file| (file.len(), file.modified().ok()))
}
