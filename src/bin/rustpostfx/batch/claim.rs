//! The right to write an output. It gets its name only when it is complete.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use same_file::Handle;

use crate::file::WRITING;

/// A locked, hidden file beside the output. Its name follows from the output's, so that other runs
/// find the lock, and the next run reuses what a killed one left.
pub struct Claim {
    file: File,
    /// `None` once it has become the output.
    path: Option<PathBuf>,
}

impl Claim {
    /// `None` while another run has it.
    pub fn take(output: &Path) -> Result<Option<Self>> {
        let name = output.file_name().unwrap_or_default().as_encoded_bytes();
        // The name itself may already be as long as names can be.
        let digest = glib::compute_checksum_for_data(glib::ChecksumType::Sha1, name);
        let path =
            output.with_file_name(format!(".rustpostfx-{}.part", digest.unwrap_or_default()));
        output
            .parent()
            .map(fs::create_dir_all)
            .transpose()
            .context(WRITING)?;
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .context(WRITING)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => {
                let _ = fs::remove_file(&path);
                return Err(error).context("The output's file system must have locks");
            }
        }
        // Whoever had the lock may have renamed or removed the file since it was opened.
        if Handle::from_path(&path).ok() != Some(Handle::from_file(file.try_clone()?)?) {
            return Ok(None);
        }
        let claim = Self {
            file,
            path: Some(path),
        };
        claim.file.set_len(0).context(WRITING)?;
        Ok(Some(claim))
    }

    pub fn file(&self) -> Result<File> {
        self.file.try_clone().context(WRITING)
    }

    pub fn complete(mut self, output: &Path) -> Result<()> {
        // A full disk may show only now, and a power cut must not leave the name without the data.
        self.file.sync_all().context(WRITING)?;
        self.path
            .as_ref()
            .map(|path| fs::rename(path, output))
            .transpose()
            .context(WRITING)?;
        self.path = None;
        Ok(())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(path) = &self.path {
            let _ = fs::remove_file(path);
        }
    }
}
