//! Where the default model, YuNet, is on the Hugging Face Hub and in the user's cache.

use std::path::PathBuf;

const REPOSITORY: &str = "opencv/face_detection_yunet";
const REVISION: &str = "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310";
const NAME: &str = "face_detection_yunet_2023mar.onnx";
pub const YUNET_SHA256: &str = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4";

/// `HF_ENDPOINT` names a mirror, as it does for the hub's own clients.
pub fn yunet_url() -> String {
    let mirror = std::env::var("HF_ENDPOINT").unwrap_or_default();
    let hub = match mirror.trim_end_matches('/') {
        "" => "https://huggingface.co",
        mirror => mirror,
    };
    format!("{hub}/{REPOSITORY}/resolve/{REVISION}/{NAME}")
}

pub fn default_model_path() -> PathBuf {
    glib::user_cache_dir().join("rustpostfx").join(NAME)
}
