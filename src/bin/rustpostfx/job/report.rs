//! Progress and results: bars on a terminal and plain lines elsewhere, all on standard error.

use std::fmt::Display;
use std::io;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use super::paths::{Job, Plan};
use super::settings::Status;
use super::supervisor::Outcome;
use crate::faces::describe_count;
use crate::monitor::{Progress, Warning, interrupt};
use crate::transcode::format::Format;

const PLAIN_LINE_INTERVAL: Duration = Duration::from_secs(5);
const FILE_BAR: &str = "{bar:30} {percent:>3}% {pos}/{len} frames  {wide_msg}";
const FILE_COUNTER: &str = "{spinner} {pos} frames  {wide_msg}";
const TOTAL_BAR: &str = "{bar:30.cyan} {percent:>3}% {msg}, {elapsed} so far";

pub struct Report {
    bars: MultiProgress,
    /// Counts bytes of input, so that a long video weighs more than a photo.
    total: ProgressBar,
    files: usize,
    ignored: usize,
    /// Those about the flags, which are printed once and not for each file.
    warnings: Vec<crate::monitor::Warning>,
    counts: Mutex<Counts>,
    json: bool,
}

#[derive(Default)]
struct Counts {
    done: usize,
    skipped: usize,
    failed: usize,
    warned: usize,
    without_location: usize,
}

impl Counts {
    fn finished(&self) -> usize {
        self.done + self.skipped + self.failed
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

/// Escapes control characters, so that a file name cannot break a line or control the terminal.
fn printable(path: &Path) -> String {
    let escape = |c: char| {
        if c.is_control() {
            c.escape_debug().to_string()
        } else {
            c.into()
        }
    };
    path.to_string_lossy().chars().map(escape).collect()
}

impl Report {
    pub fn new(plan: &Plan, warnings: Vec<crate::monitor::Warning>, json: bool) -> Self {
        let (bars, files) = (MultiProgress::new(), plan.jobs.len());
        let bytes = plan.jobs.iter().flat_map(|job| &job.size).sum();
        let total = bars.add(
            ProgressBar::new(bytes)
                .with_style(style(TOTAL_BAR))
                .with_message(format!("0/{files} files")),
        );
        let report = Self {
            bars,
            total,
            files,
            ignored: plan.ignored.len(),
            warnings,
            counts: Mutex::default(),
            json,
        };
        for warning in report
            .warnings
            .iter()
            .map(ToString::to_string)
            .chain(plan.warnings.clone())
        {
            report.print_line(format!("warning: {warning}"));
        }
        for path in &plan.ignored {
            let cause = match Format::by_extension(path) {
                Some(_) if !crate::transcode::format::has_usual_extension(path) => {
                    "its format needs --all-formats or --format"
                }
                _ => "it has no video or image extension",
            };
            report.print_line(format!("{}: skipped, since {cause}", printable(path)));
        }
        report
    }

    /// Ignores write errors: a closed standard error must not stop the run.
    fn print_line(&self, line: impl Display) {
        let _ = self
            .bars
            .suspend(|| io::stderr().write_all(format!("{line}\n").as_bytes()));
    }

    pub fn begin<'a>(&'a self, job: &'a Job) -> FileReport<'a> {
        let now = Instant::now();
        FileReport {
            report: self,
            job,
            name: printable(&job.input),
            bar: None,
            bytes: 0,
            started: now,
            last_line: now,
        }
    }

    pub fn finish(self) -> ExitCode {
        self.total.finish_and_clear();
        let counts = self.counts.lock();
        let Counts {
            done,
            skipped,
            failed,
            warned,
            without_location,
        } = *counts;
        match without_location {
            0 => {}
            1 if self.files == 1 => self.print_line(format!("warning: {}", Warning::LOCATION)),
            count => self.print_line(format!(
                "warning: for {count} of the files: {}",
                Warning::LOCATION
            )),
        }
        let mut summary = format!("{done} done");
        if warned > 0 {
            summary += &format!(" ({warned} with warnings)");
        }
        summary += &format!(", {skipped} skipped, {failed} failed");
        if self.ignored > 0 {
            summary += &format!(", {} skipped for their type", self.ignored);
        }
        let unfinished = self.files - counts.finished();
        if unfinished > 0 {
            summary += &format!(", {unfinished} interrupted");
        }
        self.print_line(format!(
            "{summary}, in {:.1} s",
            self.total.elapsed().as_secs_f64()
        ));
        match (unfinished, failed) {
            (1.., _) => interrupt::EXIT_STATUS.into(),
            (_, 1..) => ExitCode::FAILURE,
            _ => ExitCode::SUCCESS,
        }
    }
}

pub struct FileReport<'a> {
    report: &'a Report,
    job: &'a Job,
    name: String,
    bar: Option<ProgressBar>,
    /// This file's contribution to the total progress bar so far.
    bytes: u64,
    started: Instant,
    last_line: Instant,
}

impl FileReport<'_> {
    pub fn report_waiting(&self) {
        self.report.print_line(format!(
            "{}: waiting for another run that is writing its output",
            self.name
        ));
    }

    pub fn show(&mut self, progress: Progress) {
        let (report, done) = (self.report, progress.frames_done);
        // The expected number may be an estimate.
        let expected = (progress.frames_expected > 0).then(|| progress.frames_expected.max(done));
        let new_bar = || {
            report
                .bars
                .insert_before(&report.total, ProgressBar::new(1))
        };
        let bar = self.bar.get_or_insert_with(new_bar);
        bar.set_style(style(if expected.is_some() {
            FILE_BAR
        } else {
            FILE_COUNTER
        }));
        let name = match progress.is_searching {
            true => format!("{}, finding faces", self.name),
            false => self.name.clone(),
        };
        bar.set_message(name.clone());
        bar.set_length(expected.unwrap_or(1));
        bar.set_position(done);
        let share = expected.map_or(0.0, |expected| done as f64 / expected as f64);
        // A search counts as the first half of its file.
        self.advance_to(match progress.faces {
            _ if progress.is_searching => share / 2.0,
            Some(_) => 0.5 + share / 2.0,
            None => share,
        });
        if report.bars.is_hidden() && self.last_line.elapsed() >= PLAIN_LINE_INTERVAL {
            self.last_line = Instant::now();
            report.print_line(match expected {
                Some(expected) => format!(
                    "{name}: {}% ({done}/{expected} frames)",
                    100 * done / expected
                ),
                None => format!("{name}: {done} frames"),
            });
        }
    }

    fn advance_to(&mut self, share: f64) {
        let bytes = (*self.job.size.as_ref().unwrap_or(&0) as f64 * share) as u64;
        self.report.total.inc(bytes.saturating_sub(self.bytes));
        self.bytes = self.bytes.max(bytes);
    }

    pub fn end(mut self, outcome: Outcome) {
        self.advance_to(1.0);
        let (report, name) = (self.report, &self.name);
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
            report.bars.remove(bar);
        }
        let (frames, seconds) = (
            outcome.progress.frames_done,
            self.started.elapsed().as_secs_f64(),
        );
        let (mut counts, mut warnings, mut error) = (report.counts.lock(), Vec::new(), None);
        let (status, details) = match outcome.status {
            Status::Done => {
                warnings = outcome.warnings;
                counts.done += 1;
                counts.without_location +=
                    usize::from(warnings.iter().any(|text| *text == Warning::LOCATION));
                counts.warned += usize::from(!warnings.is_empty());
                let unit = if frames == 1 { "frame" } else { "frames" };
                let faces =
                    (outcome.progress.faces).map(|count| format!(", {}", describe_count(count)));
                (
                    "done",
                    format!(
                        "{}, {frames} {unit} in {seconds:.1} s",
                        faces.unwrap_or_default()
                    ),
                )
            }
            Status::Skipped => {
                counts.skipped += 1;
                ("skipped", ", since its output is up to date".into())
            }
            Status::Interrupted | Status::Locked => ("interrupted", String::new()),
            Status::Failed(cause) => {
                counts.failed += 1;
                ("failed", format!(": {}", error.insert(cause)))
            }
        };
        let position = format!("{}/{}", counts.finished(), report.files);
        report.print_line(format!("[{position}] {name}: {status}{details}"));
        (warnings
            .iter()
            .filter(|&text| *text != Warning::LOCATION && !report.warnings.contains(text)))
        .for_each(|warning| report.print_line(format!("{name}: warning: {warning}")));
        report.total.set_message(format!("{position} files"));
        if report.json {
            let mut line = serde_json::json!({
                "input": self.job.input.to_string_lossy(),
                "output": self.job.output.to_string_lossy(),
                "status": status,
                "frames": frames,
                "seconds": (seconds * 1e3).round() / 1e3,
                "warnings": Vec::from_iter(warnings.iter().map(ToString::to_string)),
                "error": error,
            });
            if let Some(faces) = outcome.progress.faces {
                line["faces"] = faces.into();
            }
            let _ = report
                .bars
                .suspend(|| io::stdout().write_all(format!("{line}\n").as_bytes()));
        }
    }
}
