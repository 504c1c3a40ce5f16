//! The locked temporary file that an output is written to, and renamed from once it is complete.

use std::fs;
use std::fs::{File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use remux::file::WRITING;
use same_file::Handle;

use super::paths::hidden_beside;
use super::permissions;

/// A hidden file beside the output. Its name is derived from the output's, so that concurrent runs
/// contend for one lock, and a rerun reuses the file that a killed run left.
pub struct PartialFile {
    file: Handle,
    pub path: PathBuf,
}

impl PartialFile {
    pub fn path_for(output: &Path) -> PathBuf {
        hidden_beside(output, "part")
    }

    /// Returns `None` while another run holds the lock. The file is no more readable than `input`,
    /// which is `None` for standard input, or than an output that exists.
    pub fn lock(output: &Path, input: Option<&Path>) -> Result<Option<Self>> {
        let path = Self::path_for(output);
        if let Some(folder) = output.parent() {
            let original = input.and_then(Path::parent);
            permissions::create_folders_like(folder, original).context(WRITING)?;
        }
        let originals = [input.unwrap_or(Path::new("/dev/stdin")), output];
        let file = permissions::open_like(&path, &originals).context(WRITING)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => {
                let _ = fs::remove_file(&path);
                return Err(error).context("The output's file system must have locks");
            }
        }
        let file = Handle::from_file(file).context(WRITING)?;
        let partial = Self { file, path };
        // The previous holder of the lock may have renamed or removed the file since it was opened.
        if !partial.is_at_its_path()? {
            return Ok(None);
        }
        partial.file().set_len(0).context(WRITING)?;
        Ok(Some(partial))
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// If the output folder was emptied, the path may now lead to another run's partial file.
    fn is_at_its_path(&self) -> Result<bool> {
        match Handle::from_path(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            found => Ok(found.context(WRITING)? == self.file),
        }
    }

    pub fn commit(self, output: &Path) -> Result<()> {
        ensure!(
            self.is_at_its_path()?,
            "The unfinished output was removed or replaced while it was being written."
        );
        fs::rename(&self.path, output).context(WRITING)
    }
}

/// Writes `contents` that were made from `input`.
pub fn write_atomically(output: &Path, contents: &[u8], input: &Path) -> Result<()> {
    let write = || {
        let partial =
            PartialFile::lock(output, Some(input))?.context("Another run is writing it.")?;
        let mut file = partial.file();
        (file.write_all(contents).and_then(|()| file.sync_all())).context(WRITING)?;
        partial.commit(output)
    };
    write().with_context(|| format!("{output:?}"))
}

impl Drop for PartialFile {
    fn drop(&mut self) {
        if self.is_at_its_path().unwrap_or(false) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
