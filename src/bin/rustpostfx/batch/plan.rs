//! Finds the inputs and their outputs, and refuses a run that could lose a file.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use crate::media::{self, Media};

pub struct Job {
    pub input: PathBuf,
    pub output: PathBuf,
    /// The size of the input, or why it cannot be used.
    pub size: Result<u64, String>,
}

impl Job {
    pub fn is_newer_than_output(&self) -> bool {
        let [input, output] = [&self.input, &self.output].map(|path| fingerprint(path)?.1);
        // A modification time in the future is ignored, since a camera's clock may be ahead.
        output.is_some() && input > output && input < Some(SystemTime::now())
    }
}

#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    /// Files in the input folders that have no video or image extension.
    pub ignored: Vec<PathBuf>,
}

pub fn make(inputs: &[PathBuf], folder: &Path) -> Result<Plan> {
    ensure!(
        !folder.exists() || folder.is_dir(),
        "The output {folder:?} is a file, not a folder."
    );
    let mut plan = Plan::default();
    for input in inputs {
        if input.is_dir() {
            plan.add_folder(input, folder)?;
        } else {
            plan.add_file(
                input.clone(),
                folder.join(input.file_name().unwrap_or_default()),
            );
        }
    }
    ensure!(
        !plan.jobs.is_empty(),
        "There is no {} file in the input.",
        media::NAMES
    );
    plan.check_conflicts()?;
    // `create_dir_all` fails on a new folder whose name ends in "/.".
    fs::create_dir_all(folder.components().as_path())
        .with_context(|| format!("The folder {folder:?} cannot be made"))?;
    Ok(plan)
}

impl Plan {
    fn add_file(&mut self, input: PathBuf, output: PathBuf) {
        let size = match fs::metadata(&input) {
            Ok(metadata) if metadata.is_file() => Ok(metadata.len()),
            Ok(_) => Err("It is a pipe or a device, not a file.".into()),
            Err(error) => Err(format!("The file cannot be read: {error}")),
        };
        self.jobs.push(Job {
            input,
            output,
            size,
        });
    }

    fn add_folder(&mut self, root: &Path, folder: &Path) -> Result<()> {
        let output_of = |path: &Path| folder.join(path.strip_prefix(root).unwrap_or(path));
        let mut walk = WalkDir::new(root)
            .min_depth(1)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                // A symbolic link to an ancestor folder contains no new files.
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => {
                    let input = error.path().unwrap_or(root).to_owned();
                    let is_broken_link = error
                        .io_error()
                        .is_some_and(|e| e.kind() == ErrorKind::NotFound);
                    if is_broken_link && !Media::has_known_extension(&input) {
                        self.ignored.push(input);
                        continue;
                    }
                    let cause = error
                        .io_error()
                        .map(ToString::to_string)
                        .unwrap_or_default();
                    let (output, size) = (
                        output_of(&input),
                        Err(format!("It cannot be read: {cause}")),
                    );
                    self.jobs.push(Job {
                        input,
                        output,
                        size,
                    });
                    continue;
                }
            };
            let path = entry.path();
            // macOS keeps the attributes of "a.mp4" in "._a.mp4".
            let is_apple_double = entry.file_name().as_encoded_bytes().starts_with(b"._");
            if entry.file_type().is_dir() {
                // The output folder is skipped, so that earlier results are not filtered again.
                if is_same_file(path, folder) {
                    walk.skip_current_dir();
                }
            } else if Media::has_known_extension(path) && !is_apple_double {
                self.add_file(path.into(), output_of(path));
            } else {
                self.ignored.push(path.into());
            }
        }
        Ok(())
    }

    /// Fails if an output would replace an input or another output. Removes duplicate jobs.
    fn check_conflicts(&mut self) -> Result<()> {
        // Hard links, mounts and case-insensitive file systems give one file different paths, so
        // inputs are compared by identity.
        let mut inputs: HashMap<_, Vec<PathBuf>> = HashMap::new();
        for job in self.jobs.iter().filter(|job| job.size.is_ok()) {
            (inputs.entry(fingerprint(&job.input)).or_default()).push(job.input.clone());
        }
        let mut outputs: HashMap<PathBuf, PathBuf> = HashMap::new();
        for job in std::mem::take(&mut self.jobs) {
            let (input, output) = (&job.input, resolve(&job.output));
            let mut candidates = inputs.get(&fingerprint(&output)).into_iter().flatten();
            if let Some(replaced) = candidates.find(|suspect| is_same_file(suspect, &output)) {
                bail!(
                    "The output of {input:?} would replace the input {replaced:?}. Choose another --output."
                );
            }
            match outputs.entry(output) {
                _ if job.size.is_err() => {}
                Entry::Vacant(entry) => drop(entry.insert(input.clone())),
                Entry::Occupied(other) if resolve(other.get()) == resolve(input) => continue,
                Entry::Occupied(other) => bail!(
                    "{:?} and {input:?} would both become {:?}. Name a folder that holds both, or run twice.",
                    other.get(),
                    job.output
                ),
            }
            self.jobs.push(job);
        }
        Ok(())
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    same_file::is_same_file(a, b).unwrap_or(false)
}

/// Returns a cheap key that is equal for all paths of one file, and rarely for different files.
fn fingerprint(path: &Path) -> Option<(u64, Option<SystemTime>)> {
    (fs::metadata(path).ok()).map(|file| (file.len(), file.modified().ok()))
}

/// Canonicalizes a path whose last components may not exist yet.
fn resolve(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let mut parts = path.components();
    let last = parts.next_back();
    let mut start = match (last, parts.as_path()) {
        (None | Some(Component::CurDir), _) => return path.into(),
        (_, start) if start.as_os_str().is_empty() => resolve(Path::new(".")),
        (_, start) => resolve(start),
    };
    match last {
        Some(Component::ParentDir) => drop(start.pop()),
        _ => start.extend(last),
    }
    start.canonicalize().unwrap_or(start)
}
