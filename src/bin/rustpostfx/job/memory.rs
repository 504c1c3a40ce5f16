//! Finds how much memory a run may use.

use std::fs;
use std::path::Path;

use sysinfo::System;

/// In bytes, or `None` on a system that does not tell.
pub fn available() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    if system.total_memory() == 0 {
        return None;
    }
    // Its `free_memory` would count the page cache as used.
    let in_container = system
        .cgroup_limits()
        .map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let own_groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let in_group = group_limit(Path::new("/sys/fs/cgroup"), &own_groups);
    let limits = [Some(system.available_memory()), in_container, in_group];
    limits.into_iter().flatten().min()
}

/// The lowest limit of this process's control group and its parents. systemd and Slurm set those,
/// while `sysinfo` reads only the topmost group.
fn group_limit(root: &Path, own_groups: &str) -> Option<u64> {
    let limit_in = |line: &str| {
        let (hierarchy, file, group) = match line.split_once(":memory:/") {
            Some((_, group)) => ("memory", "memory.limit_in_bytes", group),
            None => ("", "memory.max", line.strip_prefix("0::/")?),
        };
        let read = |group| fs::read_to_string(root.join(hierarchy).join(group).join(file)).ok();
        let texts = Path::new(group).ancestors().filter_map(read);
        texts.filter_map(|text| text.trim().parse().ok()).min()
    };
    own_groups.lines().filter_map(limit_in).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parent_group_limits_its_children_in_both_versions() {
        let root = tempfile::tempdir().unwrap();
        for (name, limit) in [
            ("job/memory.max", "3000\n"),
            ("job/step/memory.max", "max\n"),
            ("memory/job/memory.limit_in_bytes", "2000\n"),
            ("memory/job/step/memory.limit_in_bytes", "9000\n"),
        ] {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        let limit = |groups| group_limit(root.path(), groups);
        assert_eq!(limit("0::/job/step\n"), Some(3000));
        assert_eq!(limit("4:memory:/job/step\n1:cpu:/\n0::/\n"), Some(2000));
        assert_eq!(limit("0::/other\n"), None);
    }
}
