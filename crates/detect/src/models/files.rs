//! Where a model's file is, on the Hugging Face Hub and in the user's cache.

use std::path::PathBuf;

use super::Model;

pub struct HubFile {
    pub(super) repository: &'static str,
    pub(super) revision: &'static str,
    pub(super) path: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

impl HubFile {
    /// `HF_ENDPOINT` names a mirror, as it does for the hub's own clients.
    pub fn url(&self) -> String {
        let mirror = std::env::var("HF_ENDPOINT").unwrap_or_default();
        let hub = match mirror.trim().trim_end_matches('/') {
            "" => "https://huggingface.co",
            mirror => mirror,
        };
        let Self {
            repository,
            revision,
            path,
            ..
        } = self;
        format!("{hub}/{repository}/resolve/{revision}/{path}")
    }
}

impl Model {
    /// Its file in the models' folder, or where that would be.
    pub fn path(&self) -> PathBuf {
        let folder = glib::user_cache_dir().join("rustpostfx");
        let mut paths = self.file_names.iter().map(|name| folder.join(name));
        let saved = paths.find(|path| path.exists());
        saved.unwrap_or_else(|| folder.join(self.file_names[0]))
    }
}
