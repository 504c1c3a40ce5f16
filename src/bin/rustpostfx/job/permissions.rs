//! Keeps a new file from those who may not read the files that it comes from or replaces.

use std::fs::File;
use std::io;
use std::path::Path;

/// Opens or creates `path`, without emptying it. The `models` that exist limit its permissions.
#[cfg(unix)]
pub fn open_like(path: &Path, models: &[&Path]) -> io::Result<File> {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

    const OWNER: u32 = 0o600;
    let models = Vec::from_iter(models.iter().filter_map(|model| model.metadata().ok()));
    let mut allowed = models.iter().fold(0o666, |all, model| all & model.mode()) | OWNER;
    let file = options().mode(allowed).open(path)?;

    // A model's group matters only if it may do more or less than everyone else.
    let group_of = |mode: u32| mode >> 3 & 0o7;
    for model in models
        .iter()
        .filter(|model| group_of(model.mode()) & 0o4 != model.mode() & 0o4)
    {
        let is_sole_group = models.iter().all(|other| other.gid() == model.gid());
        let has_its_group = file.metadata()?.gid() == model.gid()
            || is_sole_group && fchown(&file, None, Some(model.gid())).is_ok();
        if !has_its_group {
            allowed = OWNER;
        }
    }
    // A file that a killed run has left has its old permissions.
    let mode = file.metadata()?.mode() & 0o777;
    if mode & !allowed != 0 {
        // FAT and some shares have one mode for all files, and refuse this.
        let _ = file.set_permissions(Permissions::from_mode(mode & allowed));
    }
    Ok(file)
}

/// Elsewhere a new file has the permissions of its folder.
#[cfg(not(unix))]
pub fn open_like(path: &Path, _models: &[&Path]) -> io::Result<File> {
    options().open(path)
}

fn options() -> std::fs::OpenOptions {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    options
}
