//! Fetches YuNet into the user's cache.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use detect::{YUNET_SHA256, default_model_path, yunet_url};
use gst::prelude::*;

use crate::monitor::Monitor;
use crate::pipeline;
use crate::pipeline::Pipeline;

/// About four times the model's size. A larger download is stopped.
const MAX_BYTES: usize = 1 << 20;

pub fn default_model() -> Result<PathBuf> {
    let path = default_model_path();
    let url = yunet_url();
    if !fs::read(&path).is_ok_and(|file| is_yunet(&file)) {
        let _ = writeln!(io::stderr(), "Fetching the face model from {url}");
        fetch_to(&path, &url).with_context(|| {
            format!(
                "There is no face model. Save {url} as {path:?}, or name a file with --face-model. Fetching it failed"
            )
        })?;
    }
    Ok(path)
}

fn fetch_to(path: &Path, url: &str) -> Result<()> {
    // This comes first, so that after a failed download the user can save the file there.
    path.parent().map(fs::create_dir_all).transpose()?;
    // GLib writes under another name and renames, so that no other run reads a part of the file.
    Ok(glib::file_set_contents(path, &fetch(url)?)?)
}

fn is_yunet(file: &[u8]) -> bool {
    glib::compute_checksum_for_data(glib::ChecksumType::Sha256, file)
        .is_some_and(|hash| hash == YUNET_SHA256)
}

fn fetch(url: &str) -> Result<Vec<u8>> {
    let source = pipeline::make("souphttpsrc")?;
    let sink = pipeline::app_sink()?;
    source.set_property("location", url);
    let pipeline = Pipeline::of(&[source, sink.clone().upcast()])?;
    pipeline.start(gst::State::Playing)?;
    let mut file = Vec::new();
    while let Some(sample) = pipeline.pull(&sink, &Monitor::default())? {
        let buffer = sample.buffer().context("There is no data.")?;
        file.extend_from_slice(&buffer.map_readable()?);
        ensure!(
            file.len() <= MAX_BYTES,
            "The server's file is too large to be the model."
        );
    }
    ensure!(
        is_yunet(&file),
        "The server's file does not have the SHA-256 hash {YUNET_SHA256}."
    );
    Ok(file)
}
