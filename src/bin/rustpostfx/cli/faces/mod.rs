//! `rustpostfx faces`: writes the faces of a file as a box file, and as a contact sheet.

mod sheet;

use std::io;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use frame::time::SECOND;
use image::ImageFormat;
use remux::file::WRITING;
use sheet::Sheet;

use crate::effect::boxes;
use crate::faces::{Found, SearchFlags};
use crate::job::Job;
use crate::transcode::MediaFile;
use crate::transcode::format::{Format, Writer};
use crate::{faces, job};

const EXAMPLES: &str = "\
Example:
  rustpostfx faces street.mp4 -o boxes.csv --sheet sheet.png
  # Delete the rows of those who may stay visible, and then:
  rustpostfx filter street.mp4 out.mp4 --boxes boxes.csv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A video or an image
    input: PathBuf,

    /// The box file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Also write an image that shows each face with its id
    #[arg(long, value_name = "FILE")]
    sheet: Option<PathBuf>,

    /// Replace outputs that exist
    #[arg(long)]
    overwrite: bool,

    /// Search what can be played of a recording that was cut short or joined
    #[arg(long)]
    salvage: bool,

    #[command(flatten)]
    search: SearchFlags,
}

pub fn run(mut options: Options) -> Result<()> {
    options
        .output
        .take_if(|path| path.as_os_str() == crate::transcode::STANDARD_STREAM);
    options.check()?;
    let sheet_format = options.sheet.as_deref().map(image_format).transpose()?;
    let search = options.search.open()?;

    let cannot_search = || format!("{:?} cannot be searched", options.input);
    let mut source = MediaFile::open(&options.input).with_context(cannot_search)?;
    source.source.salvage = options.salvage;
    let sheet = Sheet::default();
    let observer = |id, frame: &_, face| {
        if sheet_format.is_some() {
            sheet.offer(id, frame, face)
        }
    };
    let found = faces::with_progress_bar(&source.monitor, || search.in_file(&source, &observer))
        .with_context(|| format!("{:?} cannot be searched", options.input))?;

    match &options.output {
        Some(path) => job::write_atomically(path, &box_file(&found)?, &options.input)?,
        None => io::stdout()
            .write_all(&box_file(&found)?)
            .context(WRITING)?,
    }
    if let Some((path, format)) = options.sheet.as_ref().zip(sheet_format) {
        let mut file = Cursor::new(Vec::new());
        sheet
            .draw()
            .write_to(&mut file, format)
            .context("The sheet cannot be encoded")?;
        job::write_atomically(path, file.get_ref(), &options.input)?;
    }
    let count = found.iter().map(|found| found.faces.len()).sum();
    source.monitor.found_faces(count);
    if found.len() > 1 {
        source.monitor.warn(
            "The boxes of all video tracks are in one file, and --boxes applies them to each.",
        );
    }
    let mut lines = Vec::from_iter(
        source
            .monitor
            .warnings()
            .iter()
            .map(|text| format!("warning: {text}")),
    );
    if count > 0 {
        lines.push(format!("Found {}.", faces::describe_count(count)));
    }
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
    Ok(())
}

impl Options {
    fn check(&self) -> Result<()> {
        let input = &self.input;
        ensure!(
            !input.is_dir(),
            "{input:?} is a folder. Name one video or image."
        );
        (Job::new(input.clone(), PathBuf::new()).size)
            .map_err(|cause| anyhow::anyhow!("{input:?}: {cause}"))?;
        for output in self.output.iter().chain(&self.sheet) {
            ensure!(!output.is_dir(), "The output {output:?} is a folder.");
            ensure!(
                !job::is_same_file(input, output),
                "The output would replace the input {input:?}. Choose another name."
            );
            ensure!(
                self.overwrite || !output.exists(),
                "The output {output:?} exists; --overwrite replaces it."
            );
        }
        ensure!(
            self.output
                .as_deref()
                .and_then(Format::by_extension)
                .is_none(),
            "--output is a box file, such as boxes.csv. To hide the faces, use: rustpostfx filter INPUT OUTPUT --faces"
        );
        Ok(())
    }
}

fn image_format(path: &Path) -> Result<ImageFormat> {
    match Format::by_extension(path).and_then(|format| format.writer) {
        Some(Writer::Image(format)) => Ok(format),
        _ => {
            anyhow::bail!("The sheet {path:?} needs the extension of an image, such as png or jpg.")
        }
    }
}

fn box_file(found: &[Found]) -> Result<Vec<u8>> {
    let mut file = b"id,time,x,y,width,height,confidence\n".to_vec();
    let faces = found
        .iter()
        .flat_map(|track| track.faces.iter().map(move |face| (track, face)));
    for (track, face) in faces {
        for each in &face.boxes {
            let seconds = each.time as f64 / SECOND as f64;
            let full_size = track.full_size.unwrap_or(track.size);
            let [x, y, right, bottom] = boxes::scaled(each.edges, track.size, full_size);
            let [x, y, right, bottom] = [x.floor(), y.floor(), right.ceil(), bottom.ceil()];
            let [width, height] = [right - x, bottom - y];
            let confidence = each
                .confidence
                .map_or(String::new(), |value| format!("{value:.2}"));
            writeln!(
                file,
                "{},{seconds},{x},{y},{width},{height},{confidence}",
                face.id
            )?;
        }
    }
    Ok(file)
}
