//! The hidden file that an output is written to, and renamed from once it is complete.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use remux::file::WRITING;
use same_file::Handle;

use super::files::{check_output, hidden_beside};
use super::permissions;

const LOCK_EXTENSION: &str = "part";
const DATA_EXTENSION: &str = "new-";

/// An unfinished output, and the lock that keeps other runs from making the same one. They are two
/// files, since on an SMB share or Windows a locked file cannot be used through another open.
pub struct PartialFile {
    /// Its name is random, so that no other run's programs can open it, even if the folder is
    /// emptied. It is dropped before the lock, whose file tells a rerun to look for leftovers.
    data: OwnFile,
    lock: OwnFile,
}

impl PartialFile {
    /// Returns `None` while another run holds the lock. The file is no more readable than `input`,
    /// which is `None` for standard input, or than an output that exists.
    pub fn create(output: &Path, input: Option<&Path>) -> Result<Option<Self>> {
        if let Some(folder) = output.parent() {
            let original = input.and_then(Path::parent);
            permissions::create_folders_like(folder, original).context(WRITING)?;
        }
        let originals = [input.unwrap_or(Path::new("/dev/stdin")), output];
        let Some(lock) = lock(output, &originals)? else {
            return Ok(None);
        };
        let extension = format!("{DATA_EXTENSION}{:08x}", glib::random_int());
        let path = hidden_beside(output, &extension);
        let file = permissions::open_like(&path, &originals).context(WRITING)?;
        let data = OwnFile::new(file, path)?;
        Ok(Some(Self { data, lock }))
    }

    pub fn file(&self) -> &File {
        self.data.handle.as_file()
    }

    pub fn path(&self) -> &Path {
        &self.data.path
    }

    pub fn check_in_place(&self) -> Result<()> {
        for file in [&self.lock, &self.data] {
            ensure!(
                file.is_at_its_path().context(WRITING)?,
                "The unfinished output was removed or replaced while it was being written."
            );
        }
        Ok(())
    }

    pub fn commit(self, output: &Path) -> Result<()> {
        self.check_in_place()?;
        fs::rename(self.path(), output).context(WRITING)
    }
}

/// Removes the hidden files of a killed run, and leaves those of a living one.
pub fn remove_leftovers(output: &Path) {
    if hidden_beside(output, LOCK_EXTENSION).exists() {
        drop(lock(output, &[]));
    }
}

/// Takes the lock on `output`, and removes the data that a killed holder has left.
fn lock(output: &Path, originals: &[&Path]) -> Result<Option<OwnFile>> {
    let path = hidden_beside(output, LOCK_EXTENSION);
    let has_predecessor = path.exists();
    let file = permissions::open_like(&path, originals).context(WRITING)?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(None),
        // An SMB share reports a lock that is taken in this way.
        Err(TryLockError::Error(error)) if error.kind() == ErrorKind::PermissionDenied => {
            return Ok(None);
        }
        Err(TryLockError::Error(error)) => {
            let _ = fs::remove_file(&path);
            return Err(error).context("The output's file system must have locks");
        }
    }
    let lock = OwnFile::new(file, path)?;
    // The previous holder of the lock may have removed the file since it was opened.
    if !lock.is_at_its_path().context(WRITING)? {
        return Ok(None);
    }
    // Listing a large folder for each of its outputs would be slow.
    if has_predecessor {
        let _ = remove_data(output);
    }
    Ok(Some(lock))
}

fn remove_data(output: &Path) -> io::Result<()> {
    let start = hidden_beside(output, DATA_EXTENSION);
    let start = start.file_name().unwrap_or_default().as_encoded_bytes();
    for entry in fs::read_dir(output.with_file_name("."))? {
        let entry = entry?;
        if entry.file_name().as_encoded_bytes().starts_with(start) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Writes `contents` that were made from `input`.
pub fn write_atomically(output: &Path, contents: &[u8], input: Option<&Path>) -> Result<()> {
    check_output(output)?;
    let write = || {
        let partial = PartialFile::create(output, input)?;
        let partial = partial.context("Another run is writing it.")?;
        partial.file().write_all(contents).context(WRITING)?;
        partial.file().sync_all().context(WRITING)?;
        partial.commit(output)
    };
    write().with_context(|| format!("{output:?}"))
}

/// An open file, which is removed on drop.
struct OwnFile {
    handle: Handle,
    path: PathBuf,
}

impl OwnFile {
    fn new(file: File, path: PathBuf) -> Result<Self> {
        let handle = Handle::from_file(file).context(WRITING)?;
        Ok(Self { handle, path })
    }

    /// If the output folder was emptied, the path may now lead to another run's file.
    fn is_at_its_path(&self) -> io::Result<bool> {
        match Handle::from_path(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            found => Ok(found? == self.handle),
        }
    }
}

impl Drop for OwnFile {
    fn drop(&mut self) {
        if self.is_at_its_path().unwrap_or(false) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
