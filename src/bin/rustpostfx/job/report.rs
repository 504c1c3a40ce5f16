//! The results of a run: a line for each file, its warnings, its JSON, and the summary.

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use parking_lot::Mutex;

use super::files::printable;
use super::outcome::{Outcome, Status};
use super::plan::{Job, Plan};
use super::progress::Bars;
use crate::monitor::{Warning, interrupt};

/// Prints and counts the results, from any thread.
pub struct Report<'a> {
    plan: &'a Plan,
    pub bars: Bars,
    /// These are printed once, and not for each file.
    flag_warnings: Vec<Warning>,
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

impl<'a> Report<'a> {
    pub fn new(plan: &'a Plan, flag_warnings: Vec<Warning>, json: bool) -> Self {
        let bars = Bars::new(&plan.jobs);
        for warning in &flag_warnings {
            bars.print(format!("warning: {warning}"));
        }
        for warning in &plan.warnings {
            bars.print(format!("warning: {warning}"));
        }
        for path in &plan.ignored {
            let name = printable(path);
            bars.print(format!(
                "{name}: skipped, since it has no video or image extension"
            ));
        }
        Self {
            plan,
            bars,
            flag_warnings,
            counts: Mutex::default(),
            json,
        }
    }

    pub fn say_waiting(&self, job: &Job) {
        let name = printable(&job.input);
        self.bars.print(format!(
            "{name}: waiting for another run that is writing its output"
        ));
    }

    pub fn add(&self, job: &Job, outcome: &Outcome, time: Duration) {
        let frames = outcome.progress.frames_done;
        let seconds = time.as_secs_f64();
        let mut counts = self.counts.lock();
        let mut warnings: &[Warning] = &[];
        let mut error = None;
        let mut details = String::new();
        let status = match &outcome.status {
            Status::Done => {
                warnings = &outcome.warnings;
                counts.done += 1;
                counts.without_location += usize::from(warnings.contains(&Warning::LOCATION));
                counts.warned += usize::from(!warnings.is_empty());
                if let Some(faces) = &outcome.progress.faces {
                    details += &format!(", {}", faces.describe_count());
                }
                let unit = if frames == 1 { "frame" } else { "frames" };
                details += &format!(", {frames} {unit} in {seconds:.1} s");
                if let Some(faces) = &outcome.progress.faces {
                    details += &format!(", searched with {}", faces.describe_models());
                }
                "done"
            }
            Status::Skipped => {
                counts.skipped += 1;
                details += ", since its output is up to date";
                "skipped"
            }
            Status::Failed { cause } => {
                counts.failed += 1;
                details += &format!(": {cause}");
                error = Some(cause);
                "failed"
            }
            Status::Interrupted | Status::Locked => "interrupted",
        };

        let bars = &self.bars;
        let name = printable(&job.input);
        let position = format!("{}/{}", counts.finished(), self.plan.jobs.len());
        bars.print(format!("[{position}] {name}: {status}{details}"));
        for followed in &outcome.progress.followed {
            if matches!(outcome.status, Status::Done) {
                bars.print(format!("{name}: {followed}"));
            }
        }
        for warning in warnings {
            if *warning != Warning::LOCATION && !self.flag_warnings.contains(warning) {
                bars.print(format!("{name}: warning: {warning}"));
            }
        }
        bars.total.set_message(format!("{position} files"));
        if self.json {
            let mut line = serde_json::json!({
                "input": job.input.to_string_lossy(),
                "output": job.output.to_string_lossy(),
                "status": status,
                "frames": frames,
                "seconds": (seconds * 1e3).round() / 1e3,
                "warnings": Vec::from_iter(warnings.iter().map(ToString::to_string)),
                "error": error,
            });
            if let Some(faces) = &outcome.progress.faces {
                line["faces"] = faces.count.into();
                line["face_models"] = faces.models.clone().into();
            }
            if !outcome.progress.followed.is_empty() {
                line["followed"] = serde_json::json!(outcome.progress.followed);
            }
            bars.print_to(io::stdout(), line);
        }
    }

    pub fn finish(self) -> ExitCode {
        let Self { plan, bars, .. } = self;
        let counts = self.counts.into_inner();
        bars.total.finish_and_clear();
        let location = Warning::LOCATION;
        match counts.without_location {
            0 => {}
            _ if plan.jobs.len() == 1 => bars.print(format!("warning: {location}")),
            count => bars.print(format!("warning: for {count} of the files: {location}")),
        }
        let mut summary = format!("{} done", counts.done);
        if counts.warned > 0 {
            summary += &format!(" ({} with warnings)", counts.warned);
        }
        summary += &format!(", {} skipped, {} failed", counts.skipped, counts.failed);
        if !plan.ignored.is_empty() {
            summary += &format!(", {} skipped for their type", plan.ignored.len());
        }
        let unfinished = plan.jobs.len() - counts.finished();
        if unfinished > 0 {
            summary += &format!(", {unfinished} interrupted");
        }
        let seconds = bars.total.elapsed().as_secs_f64();
        bars.print(format!("{summary}, in {seconds:.1} s"));
        if unfinished > 0 {
            interrupt::EXIT_STATUS.into()
        } else if counts.failed > 0 {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        }
    }
}
