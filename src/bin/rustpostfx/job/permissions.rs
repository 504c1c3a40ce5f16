//! Keeps a new file or folder from those who may not read the ones that it comes from or replaces.

use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind};
use std::path::Path;

/// Opens or creates `path`, without emptying it. The `models` that exist limit its permissions.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn open_like(path: &Path, models: &[&Path]) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, unix::allowed_by(models) & 0o666);
    let file = options.open(path)?;
    #[cfg(unix)]
    unix::restrict(&file, path, models)?;
    Ok(file)
}

/// Creates what is missing of `path`. Each new folder is limited by the one as far above `model`.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn create_folders_like(path: &Path, model: Option<&Path>) -> io::Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    if let Some(parent) = path.parent() {
        create_folders_like(parent, model.and_then(Path::parent))?;
    }
    let models = model.as_slice();
    let builder = &mut DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, unix::allowed_by(models));
    match builder.create(path) {
        // Another run was faster.
        Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_dir() => return Ok(()),
        outcome => outcome?,
    }
    #[cfg(unix)]
    unix::restrict(&File::open(path)?, path, models)?;
    Ok(())
}

/// Elsewhere a new file has the permissions of its folder.
#[cfg(unix)]
mod unix {
    use std::fs::{File, Metadata, Permissions};
    use std::io;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    use std::path::Path;

    const OWNER: u32 = 0o700;

    /// The permissions of a pipe say nothing about its contents.
    fn metadata(model: &Path) -> Option<Metadata> {
        let found = model.metadata().ok()?;
        (found.is_file() || found.is_dir()).then_some(found)
    }

    fn access_list(path: &Path) -> Option<Vec<u8>> {
        xattr::get_deref(path, "system.posix_acl_access").ok()?
    }

    pub fn allowed_by(models: &[&Path]) -> u32 {
        let found = models.iter().filter_map(|model| metadata(model));
        found.fold(0o777, |all, model| all & model.mode()) | OWNER
    }

    /// Leaves `file` to its owner alone if its group's permissions mean other users than a model's.
    pub fn restrict(file: &File, path: &Path, models: &[&Path]) -> io::Result<()> {
        let mut allowed = allowed_by(models);
        let found = models
            .iter()
            .filter_map(|model| Some((model, metadata(model)?)));
        let found = Vec::from_iter(found);
        for (model_path, model) in &found {
            let list = access_list(model_path);
            let is_group_like_others = model.mode() >> 3 & 0o4 == model.mode() & 0o4;
            if is_group_like_others && list.is_none() {
                continue;
            }
            let is_sole_group = found.iter().all(|(_, other)| other.gid() == model.gid());
            let has_its_group = file.metadata()?.gid() == model.gid()
                || is_sole_group && fchown(file, None, Some(model.gid())).is_ok();
            if !has_its_group || list != access_list(path) {
                allowed = OWNER;
            }
        }
        // A file that a killed run has left has its old permissions.
        let mode = file.metadata()?.mode();
        let excess = mode & 0o777 & !allowed;
        if excess != 0 {
            // FAT and some shares have one mode for all files, and refuse this.
            let _ = file.set_permissions(Permissions::from_mode(mode & !excess));
        }
        Ok(())
    }
}
