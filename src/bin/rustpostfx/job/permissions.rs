//! Keeps a new file or folder from those who may not read the ones that it comes from or replaces.

use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind};
use std::path::Path;

/// Opens or creates `path`, without emptying it. The `originals` that exist limit its permissions.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn open_like(path: &Path, originals: &[&Path]) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, unix::allowed_by(originals) & 0o666);
    let file = options.open(path)?;
    #[cfg(unix)]
    unix::restrict(&file, path, originals)?;
    Ok(file)
}

/// Creates the folder `path`, limited by the folder `original`, and its parents by the original's.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn create_folders_like(path: &Path, original: Option<&Path>) -> io::Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    if let Some(parent) = path.parent() {
        create_folders_like(parent, original.and_then(Path::parent))?;
    }
    let originals = original.as_slice();
    let builder = &mut DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, unix::allowed_by(originals));
    match builder.create(path) {
        // Another run was faster.
        Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_dir() => return Ok(()),
        outcome => outcome?,
    }
    #[cfg(unix)]
    unix::restrict(&File::open(path)?, path, originals)?;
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
    fn metadata(original: &Path) -> Option<Metadata> {
        let found = original.metadata().ok()?;
        (found.is_file() || found.is_dir()).then_some(found)
    }

    fn access_list(path: &Path) -> Option<Vec<u8>> {
        xattr::get_deref(path, "system.posix_acl_access").ok()?
    }

    /// Whoever may read all the originals may also write, as far as the umask allows.
    pub fn allowed_by(originals: &[&Path]) -> u32 {
        let found = originals.iter().filter_map(|original| metadata(original));
        let common = found.fold(0o555, |all, original| all & original.mode());
        let writers = (common & 0o444) >> 1;
        common | writers | OWNER
    }

    /// Takes away what the originals do not allow. If an original is shared through a group or an
    /// access list that `file` cannot have, only the owner keeps access.
    pub fn restrict(file: &File, path: &Path, originals: &[&Path]) -> io::Result<()> {
        let mut allowed = allowed_by(originals);
        let groups = originals.iter().filter_map(|original| metadata(original));
        let groups = Vec::from_iter(groups.map(|original| original.gid()));
        for original_path in originals {
            let Some(original) = metadata(original_path) else {
                continue;
            };
            let list = access_list(original_path);
            let is_group_like_others = original.mode() >> 3 & 0o4 == original.mode() & 0o4;
            if is_group_like_others && list.is_none() {
                continue;
            }
            let is_sole_group = groups.iter().all(|&group| group == original.gid());
            let has_its_group = file.metadata()?.gid() == original.gid()
                || is_sole_group && fchown(file, None, Some(original.gid())).is_ok();
            if !has_its_group || list != access_list(path) {
                allowed = OWNER;
            }
        }
        // A file that was there already has its old permissions.
        let mode = file.metadata()?.mode();
        let excess = mode & 0o777 & !allowed;
        if excess != 0 {
            // FAT and some shares have one mode for all files, and refuse this.
            let _ = file.set_permissions(Permissions::from_mode(mode & !excess));
        }
        Ok(())
    }
}
