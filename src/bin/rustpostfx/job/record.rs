//! The hidden file beside each output of a batch, which shows a later run what that was made from.
//!
//! It is a stored format, which `docs/command.md` describes.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use blake3::Hash;
use remux::file::{READING, WRITING};
use serde::{Deserialize, Serialize};

use super::files::hidden_beside;
use super::permissions;
use super::plan::Job;
use super::settings::RunSettings;
use crate::detection::Search;
use crate::effect::Effect;
use crate::monitor::Monitor;
use crate::transcode::quality::Quality;

const EXTENSION: &str = "record";
const VERSION: u32 = 1;
/// Far more than a record has.
const MAX_BYTES: u64 = 4096;

/// The digests are in hexadecimal. Those of the input and the settings are keyed with the output's,
/// so that they match no list of known files, and no other record.
#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u32,
    output: String,
    input: String,
    settings: String,
}

impl Record {
    fn new(output: Hash, job: &Job, settings: &str, monitor: &Monitor) -> Result<Self> {
        let input = digest_of_path(&job.input, monitor);
        let keyed = |data| blake3::keyed_hash(output.as_bytes(), data).to_string();
        Ok(Self {
            version: VERSION,
            output: output.to_string(),
            input: keyed(input.context(READING)?.as_bytes()),
            settings: keyed(settings.as_bytes()),
        })
    }

    /// The record of the output in `partial`, or `None` if the job keeps none.
    pub fn of(job: &Job, partial: &File, monitor: &Monitor) -> Result<Option<Self>> {
        let Some(settings) = &job.recorded_settings else {
            return Ok(None);
        };
        let output = digest(partial, monitor).context(WRITING)?;
        Self::new(output, job, settings, monitor).map(Some)
    }

    /// The caller must hold the output's lock.
    pub fn write(&self, job: &Job) -> Result<()> {
        let line = serde_json::to_string(self)? + "\n";
        let store = || {
            let path = hidden_beside(&job.output, EXTENSION);
            let mut file = permissions::open_like(&path, &[&job.input, &job.output])?;
            file.set_len(0)?;
            file.write_all(line.as_bytes())?;
            file.sync_all()
        };
        store().context(WRITING)
    }

    fn difference_from(&self, old: &Self) -> Option<&'static str> {
        let has_other_input = self.input != old.input;
        let has_other_settings = self.settings != old.settings;
        if self.output != old.output {
            Some("it is not the file that rustpostfx batch made")
        } else if has_other_input && has_other_settings {
            Some("it was made from another input, with other settings")
        } else if has_other_input {
            Some("it was made from another input")
        } else {
            has_other_settings.then_some("it was made with other settings")
        }
    }

    fn read(output: &Path) -> Option<Self> {
        let file = File::open(hidden_beside(output, EXTENSION)).ok()?;
        let record: Self =
            serde_json::from_reader(io::BufReader::new(file.take(MAX_BYTES))).ok()?;
        (record.version == VERSION).then_some(record)
    }
}

fn digest_of_path(path: &Path, monitor: &Monitor) -> io::Result<Hash> {
    digest(&File::open(path)?, monitor)
}

fn digest(mut file: &File, monitor: &Monitor) -> io::Result<Hash> {
    const BYTES_PER_HEARTBEAT: u64 = 16 << 20;
    let mut hasher = blake3::Hasher::new();
    file.rewind()?;
    loop {
        let before = hasher.count();
        hasher.update_reader(file.take(BYTES_PER_HEARTBEAT))?;
        monitor.heartbeat();
        if hasher.count() == before {
            return Ok(hasher.finalize());
        }
    }
}

/// Fails unless the output that exists was made by a job like this one.
pub fn check(job: &Job, monitor: &Monitor) -> Result<()> {
    let path = &job.output;
    let Some(settings) = &job.recorded_settings else {
        bail!("The output {path:?} exists; --overwrite replaces it.");
    };
    let outdated =
        |reason| anyhow!("The output {path:?} exists, but {reason}; --overwrite replaces it.");
    let Some(old) = Record::read(path) else {
        return Err(outdated("there is no record that rustpostfx batch made it"));
    };
    let output = digest_of_path(path, monitor)
        .with_context(|| format!("The output {path:?} cannot be read"))?;
    let new = Record::new(output, job, settings, monitor)?;
    match new.difference_from(&old) {
        Some(difference) => Err(outdated(difference)),
        None => Ok(()),
    }
}

/// Gives each job its settings as sorted lines. A flag that changes nothing of an output has none,
/// so that a new flag leaves old records valid.
pub fn describe_settings(settings: &RunSettings, jobs: &mut [Job]) -> Result<()> {
    let task = &settings.task;
    let effects = &task.stack.effects;
    let mut common = Vec::new();
    for (index, effect) in effects.iter().enumerate() {
        let lines = describe_effect(effect, settings.faces.as_ref())?;
        common.extend(lines.iter().map(|line| line_of_effect(index, line)));
    }
    if effects.len() > 1 {
        common.push(format!("effects={}", effects.len()));
    }
    common.extend(task.cut.start.map(|time| format!("start={time}")));
    common.extend(task.cut.end.map(|time| format!("end={time}")));
    if let Some(request) = &task.encoding.request {
        common.push(format!("encoder={request}"));
    }
    if task.encoding.quality != Quality::DEFAULT {
        common.push(format!("quality={}", task.encoding.quality.0));
    }
    for (name, is_on) in [
        ("keep-location", settings.keep_location),
        ("salvage", settings.salvage),
        ("strip-metadata", settings.strip_metadata),
    ] {
        common.extend(is_on.then(|| format!("{name}=true")));
    }

    let mut box_digests = HashMap::new();
    for job in jobs {
        let mut lines = common.clone();
        for (index, path) in job.box_files.iter().enumerate() {
            let Some(path) = path else { continue };
            if !box_digests.contains_key(path) {
                box_digests.insert(path.clone(), file_digest(path.as_ref())?);
            }
            lines.push(line_of_effect(
                index,
                &format!("boxes={}", box_digests[path]),
            ));
        }
        lines.sort_unstable();
        job.recorded_settings = Some(lines.join("\n"));
    }
    Ok(())
}

/// All but its box file, which differs from job to job.
fn describe_effect(effect: &Effect, search: Option<&Search>) -> Result<Vec<String>> {
    let mut lines = effect.pixel_settings()?;
    for region in &effect.regions {
        lines.push(format!("region={region}"));
    }
    for anchor in &effect.anchors {
        lines.push(format!("follow={anchor}"));
    }
    if let Some(path) = &effect.person_model {
        lines.push(format!("person-model={}", file_digest(path)?));
    }
    if let Some(path) = &effect.mask_path {
        lines.push(format!("mask={}", file_digest(path)?));
    }
    if let Some(search) = search.filter(|_| effect.hides_faces) {
        for model in search.model_files() {
            lines.push(format!("face-model={}", file_digest(model)?));
        }
        let threshold = search.settings.threshold;
        lines.extend(threshold.map(|threshold| format!("face-threshold={threshold}")));
        lines.push(format!("face-min-size={}", search.settings.min_size));
    }
    Ok(lines)
}

/// The lines of all effects but the first begin with the effect's number.
fn line_of_effect(index: usize, line: &str) -> String {
    match index {
        0 => line.into(),
        _ => format!("{}:{line}", index + 1),
    }
}

fn file_digest(path: &Path) -> Result<Hash> {
    digest_of_path(path, &Monitor::default()).with_context(|| format!("{path:?} cannot be read"))
}
