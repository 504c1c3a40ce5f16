//! Names and compares files.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use same_file::Handle;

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

pub fn check_keeps_input(input: &Path, output: &Path) -> Result<()> {
    ensure!(
        !is_same_file(input, output),
        "The output would replace the input {input:?}. Choose another name."
    );
    Ok(())
}

/// Fails unless a file that is made from `input`, and is no job's output, may be written at `path`.
pub fn check_side_output(path: &Path, input: &Path, overwrite: bool) -> Result<()> {
    check_output(path)?;
    check_keeps_input(input, path)?;
    ensure!(
        overwrite || !path.exists(),
        "The output {path:?} exists; --overwrite replaces it."
    );
    Ok(())
}
