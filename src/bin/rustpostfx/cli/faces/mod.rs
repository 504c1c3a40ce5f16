//! `rustpostfx faces`: writes the faces of a file as a box file, and as a contact sheet.

mod lettering;
mod sheet;

use std::io;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use frame::Edges;
use frame::time::exact_seconds;
use image::ImageFormat;
use remux::file::WRITING;

use super::face_flags::SearchFlags;
use crate::detection::{self, Found, Span};
use crate::effect::Stack;
use crate::job;
use crate::job::Job;
use crate::monitor::EffectWarning;
use crate::monitor::bar::with_bar;
use crate::transcode::MediaFile;
use crate::transcode::format::{FileFormat, Writer};

const EXAMPLES: &str = "\
Example:
  rustpostfx faces street.mp4 -o boxes.csv --sheet sheet.png
  # Look up the ids of those who may stay visible in the sheet, and then:
  rustpostfx filter street.mp4 out.mp4 --boxes boxes.csv --keep-face 1 --keep-face 4";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A video or an image
    input: PathBuf,

    /// The box file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Also write an image that shows each id with its times and its face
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
        .take_if(|path| path.as_os_str() == job::STANDARD_STREAM);
    options.check()?;
    let sheet_format = options.sheet.as_deref().map(image_format).transpose()?;
    let search = options.search.open(None)?;

    let cannot_search = || format!("{:?} cannot be searched", options.input);
    let mut file = MediaFile::open(&options.input).with_context(cannot_search)?;
    file.source.salvage = options.salvage;
    let found = with_bar(&file.monitor, || search.in_file(&file, Span::default()));
    let found = found.with_context(cannot_search)?;

    let rows = box_file(&found)?;
    match &options.output {
        Some(path) => job::write_atomically(path, &rows, Some(&options.input))?,
        None => io::stdout().write_all(&rows).context(WRITING)?,
    }
    if let Some((path, format)) = options.sheet.as_ref().zip(sheet_format) {
        let sheet = with_bar(&file.monitor, || sheet::draw(&file, &found))?;
        let mut encoded = Cursor::new(Vec::new());
        sheet
            .write_to(&mut encoded, format)
            .context("The sheet cannot be encoded")?;
        job::write_atomically(path, encoded.get_ref(), Some(&options.input))?;
    }
    let summary = detection::report(&found, &Stack::default(), &file.monitor)?;
    if found.len() > 1 {
        file.monitor.warn(EffectWarning::BoxesOfSeveralTracks);
    }
    for warning in file.monitor.warnings() {
        let _ = writeln!(io::stderr(), "warning: {warning}");
    }
    let _ = writeln!(io::stderr(), "{summary}");
    Ok(())
}

impl Options {
    fn check(&self) -> Result<()> {
        let input = &self.input;
        ensure!(
            !input.is_dir(),
            "{input:?} is a folder. Name one video or image."
        );
        if let Some(cause) = Job::new(input.clone(), PathBuf::new()).refusal {
            bail!("{input:?}: {cause}");
        }
        for output in self.output.iter().chain(&self.sheet) {
            job::check_side_output(output, input, self.overwrite)?;
        }
        let media_format = self.output.as_deref().and_then(FileFormat::by_extension);
        ensure!(
            media_format.is_none(),
            "--output is a box file, such as boxes.csv. To hide the faces, use: rustpostfx filter INPUT OUTPUT --faces"
        );
        Ok(())
    }
}

fn image_format(path: &Path) -> Result<ImageFormat> {
    match FileFormat::by_extension(path).and_then(|format| format.writer) {
        Some(Writer::Image(crate::transcode::format::ImageCodec::BuiltIn(format))) => Ok(format),
        _ => {
            bail!("The sheet {path:?} needs the extension of an image, such as png or jpg.")
        }
    }
}

fn box_file(video_tracks: &[Found]) -> Result<Vec<u8>> {
    let mut file = b"id,time,x,y,width,height,confidence\n".to_vec();
    for found in video_tracks {
        let full_size = found.full_size.unwrap_or(found.size);
        for (id, boxes) in &found.faces {
            for each in boxes {
                let time = exact_seconds(each.time);
                let edges = each.edges.scaled(found.size, full_size).rounded_out();
                let Edges { left, top, .. } = edges;
                let [width, height] = edges.size();
                let confidence = each.confidence.map(|value| format!("{value:.2}"));
                let confidence = confidence.unwrap_or_default();
                writeln!(
                    file,
                    "{id},{time},{left},{top},{width},{height},{confidence}"
                )?;
            }
        }
    }
    Ok(file)
}
