//! Finds the inputs and their outputs, and refuses a run that could lose a file.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use crate::effect::{Stack, boxes};
use crate::job::{Job, Plan, fingerprint, is_own_hidden_file, is_same_file};
use crate::transcode::format::{self, FileFormat};
use crate::transcode::still;

/// What `batch` is asked for, apart from its inputs.
pub struct Planner<'a> {
    /// For the outputs.
    pub folder: &'a Path,
    /// From `--format`.
    pub extension: Option<&'a str>,
    pub stack: &'a Stack,
}

impl Planner<'_> {
    pub fn plan(&self, inputs: &[PathBuf]) -> Result<Plan> {
        let folder = self.folder;
        ensure!(
            !folder.exists() || folder.is_dir(),
            "The output {folder:?} is a file, not a folder."
        );
        let mut plan = Plan::default();
        for input in inputs {
            if input.is_dir() {
                self.add_folder(input, &mut plan);
            } else {
                let name = input.file_name().unwrap_or_default();
                plan.jobs.push(self.job(input.clone(), name.as_ref()));
            }
        }
        ensure!(
            !plan.jobs.is_empty(),
            "There is no video or image file in the input."
        );
        self.separate_fallbacks(&mut plan.jobs);
        check_conflicts(&mut plan)?;
        for job in &plan.jobs {
            job.check_keeps_masks(self.stack)?;
        }
        let box_files = plan.jobs.iter().flat_map(|job| &job.box_files);
        for path in BTreeSet::from_iter(box_files.flatten()) {
            boxes::read(path.as_ref())?;
        }
        // `create_dir_all` fails on a new folder whose name ends in "/.".
        fs::create_dir_all(folder.components().as_path())
            .with_context(|| format!("The folder {folder:?} cannot be made"))?;
        Ok(plan)
    }

    /// `relative` is the input's path under its folder.
    fn job(&self, input: PathBuf, relative: &Path) -> Job {
        let mut job = Job::new(input, self.folder.join(relative));
        // A photo's name often hides that it is HEIC, for which there may be no encoder.
        let own = match FileFormat::by_extension(relative) {
            Some(named) if !named.is_image() => Some(named),
            named if job.refusal.is_none() => FileFormat::of(&job.input).ok().or(named),
            named => named,
        };
        let is_photo = format::is_rare_photo(relative) || own.is_some_and(FileFormat::is_image);
        let is_for_this_kind = |extension: &&str| {
            let new = FileFormat::by_extension(&Path::new("-").with_extension(extension));
            new.is_some_and(FileFormat::is_image) == is_photo
        };
        let fallback = match own {
            Some(own) if is_photo => (!still::can_write(own)).then_some("jpg"),
            // Matroska takes the most codecs.
            Some(own) => own.writer.is_none().then_some("mkv"),
            None => None,
        };
        if let Some(extension) = self.extension.filter(is_for_this_kind).or(fallback) {
            job.follows_extension = job.output.set_extension(extension);
        }
        for effect in &self.stack.effects {
            let mut path = effect.box_path.clone();
            if let Some(folder) = path.take_if(|path| path.is_dir()) {
                match boxes::find_in_folder(&folder, relative) {
                    Ok(found) => path = Some(found),
                    Err(error) => job.refusal = job.refusal.or(Some(error.to_string())),
                }
            }
            job.box_files.push(path.map(Into::into));
        }
        job
    }

    /// A folder may have a.heic beside a.JPG. If the first has to become JPEG, it is a.heic.jpg.
    fn separate_fallbacks(&self, jobs: &mut [Job]) {
        let key = |job: &Job| job.output.as_os_str().to_ascii_lowercase();
        let mut inputs: HashMap<_, BTreeSet<PathBuf>> = HashMap::new();
        for job in &*jobs {
            inputs
                .entry(key(job))
                .or_default()
                .insert(resolve(&job.input));
        }
        for job in jobs {
            let extension = job.output.extension().unwrap_or_default().to_owned();
            let is_fallback = job.follows_extension && extension.to_str() != self.extension;
            if is_fallback && inputs[&key(job)].len() > 1 {
                job.output
                    .set_file_name(job.input.file_name().unwrap_or_default());
                job.output.add_extension(extension);
            }
        }
    }

    fn add_folder(&self, root: &Path, plan: &mut Plan) {
        let job_for = |path: &Path| self.job(path.into(), path.strip_prefix(root).unwrap_or(path));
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
                    if is_broken_link && !format::is_video_or_photo(&input) {
                        plan.ignored.push(input);
                        continue;
                    }
                    let cause = error
                        .io_error()
                        .map(ToString::to_string)
                        .unwrap_or_default();
                    plan.jobs.push(Job {
                        refusal: Some(format!("It cannot be read: {cause}")),
                        ..job_for(&input)
                    });
                    continue;
                }
            };
            let path = entry.path();
            // macOS keeps the attributes of "a.mp4" in "._a.mp4".
            let is_apple_double = entry.file_name().as_encoded_bytes().starts_with(b"._");
            if entry.file_type().is_dir() {
                // The output folder is skipped, so that earlier results are not filtered again.
                if is_same_file(path, self.folder) {
                    walk.skip_current_dir();
                }
            } else if format::is_video_or_photo(path) && !is_apple_double {
                plan.jobs.push(job_for(path));
            } else if !is_own_hidden_file(path) {
                plan.ignored.push(path.into());
            }
        }
    }
}

/// Fails if an output would replace an input or another output. Removes duplicate jobs.
fn check_conflicts(plan: &mut Plan) -> Result<()> {
    // Hard links, mounts and case-insensitive file systems give one file different paths, so
    // inputs are compared by identity.
    let mut inputs: HashMap<_, Vec<PathBuf>> = HashMap::new();
    for job in plan.jobs.iter().filter(|job| job.input.is_file()) {
        inputs
            .entry(fingerprint(&job.input))
            .or_default()
            .push(job.input.clone());
    }
    let mut outputs: HashMap<PathBuf, PathBuf> = HashMap::new();
    for job in std::mem::take(&mut plan.jobs) {
        let input = &job.input;
        let output = resolve(&job.output);
        let mut candidates = inputs.get(&fingerprint(&output)).into_iter().flatten();
        if let Some(replaced) = candidates.find(|suspect| is_same_file(suspect, &output)) {
            bail!(
                "The output of {input:?} would replace the input {replaced:?}. Choose another --output."
            );
        }
        match outputs.entry(output) {
            _ if job.refusal.is_some() => {}
            Entry::Vacant(entry) => drop(entry.insert(input.clone())),
            Entry::Occupied(other) if resolve(other.get()) == resolve(input) => continue,
            Entry::Occupied(other) => bail!(
                "{:?} and {input:?} would both become {:?}. Name a folder that holds both, or run twice.",
                other.get(),
                job.output
            ),
        }
        plan.jobs.push(job);
    }
    Ok(())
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
