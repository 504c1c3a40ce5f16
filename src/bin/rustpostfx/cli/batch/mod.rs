//! `rustpostfx batch`: filters files into a folder.

mod plan;

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::job_flags::Flags;
use super::stack_flags::{hide_save_boxes, looks_like_flag_or_value, refuse_save_boxes};
use crate::job;
use crate::transcode::format::{self, FileFormat};
use crate::transcode::video::EncoderRequest;

const EXAMPLES: &str = "\
Examples:
  rustpostfx batch holiday/ -o blurred/ --sigma 8
  rustpostfx batch dashcam/ -o out/ --format mp4 --mode fill --region 0,90%,100%,10%
  rustpostfx batch clips/ -o hidden/ --mode pixelate --boxes boxes/ --strip-metadata";

/// The command line of `batch`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_args = hide_save_boxes)]
pub struct Options {
    /// Videos and images, or folders of them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The folder for the results, which have the names of their inputs
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// Write all videos, or all images, in the format with this extension
    #[arg(long, value_name = "EXTENSION", ignore_case = true, value_parser = extension_parser())]
    format: Option<String>,

    /// How many files are processed at once [default: as many as suit the cores and the memory]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<u8>>,

    #[command(flatten)]
    flags: Flags,
}

fn extension_parser() -> impl TypedValueParser<Value = String> {
    let with_dot =
        |extension| clap::builder::PossibleValue::new(extension).alias(format!(".{extension}"));
    PossibleValuesParser::new(format::output_extensions().map(with_dot))
        .map(|extension| extension.trim_start_matches('.').to_lowercase())
}

pub fn run(options: Options) -> Result<ExitCode> {
    options.flags.run(|settings| {
        reject_misplaced_flags(&options.inputs)?;
        let stack = &settings.task.stack;
        refuse_save_boxes(stack)?;
        ensure!(
            stack
                .effects
                .iter()
                .all(|effect| effect.kept_faces.is_empty()),
            "Each file has its own ids, so --keep-face needs: rustpostfx filter INPUT OUTPUT"
        );
        let is_new = !options.output.exists();
        let planner = plan::Planner {
            folder: &options.output,
            extension: options.format.as_deref(),
            stack,
        };
        let mut plan = planner.plan(&options.inputs)?;
        job::describe_settings(&settings, &mut plan.jobs)?;
        if is_new && FileFormat::by_extension(&options.output).is_some() {
            plan.warnings.push(format!(
                "{:?} is now a folder. To write one file with that name, use: \
                 rustpostfx filter INPUT OUTPUT",
                options.output
            ));
        }
        job::run(&plan, &settings, options.jobs.map(|jobs| jobs.get().into()))
    })
}

/// Refuses a missing input that looks like a mistyped flag. Otherwise the real inputs would get the
/// wrong effect.
fn reject_misplaced_flags(inputs: &[PathBuf]) -> Result<()> {
    let is_missing = |input: &&PathBuf| input.symlink_metadata().is_err();
    for input in inputs.iter().filter(is_missing) {
        let word = input.to_string_lossy();
        ensure!(
            FileFormat::by_extension(input).is_some()
                || !(looks_like_flag_or_value(&word)
                    || EncoderRequest::parse(&word).is_ok()
                    || word == "overwrite"),
            "There is no file {input:?}, and it looks like a flag or its value. Write flags as in \
             --mode box --region 1,2,3,4 --region 5,6,7,8 --invert-regions=false."
        );
    }
    Ok(())
}
