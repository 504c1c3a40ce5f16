//! `rustpostfx preview`: shows the effect in a window, or sends it to a virtual camera.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::stack_flags::{StackFlags, hide_save_boxes, refuse_save_boxes};
use crate::preview::{KEYS, Preview, Subject};

const EXAMPLES: &str = "\
Examples:
  rustpostfx preview --mode outline
  rustpostfx preview --faces --mode pixelate
  rustpostfx preview street.mp4 --mode pixelate --boxes plates.csv
  rustpostfx preview --blur-background --output-device /dev/video10 --no-window";

#[derive(clap::Args)]
#[command(after_help = format!("{KEYS}\n\n{EXAMPLES}"), mut_args = hide_save_boxes)]
pub struct Options {
    /// A video or an image to show [default: the camera]
    #[arg(group = "source")]
    file: Option<PathBuf>,

    /// A camera to show, such as /dev/video2
    #[arg(long, group = "source", value_name = "PATH")]
    device: Option<String>,

    /// Show a moving test pattern
    #[arg(long, group = "source")]
    test_pattern: bool,

    /// Also send the result to this v4l2loopback device, which other programs see as a camera
    #[arg(long, value_name = "PATH")]
    output_device: Option<String>,

    /// Send to --output-device only, as when there is no display
    #[arg(long, requires = "output_device")]
    no_window: bool,

    #[command(flatten)]
    stack: StackFlags,
}

pub fn run(options: Options) -> Result<()> {
    let subject = match (options.file, options.device) {
        (Some(path), _) => Subject::File(path),
        (_, Some(path)) => Subject::Camera(path),
        _ if options.test_pattern => Subject::TestPattern,
        _ => Subject::DefaultCamera,
    };
    let search_flags = options.stack.search_flags().to_words();
    let (mut stack, search) = options.stack.open()?;
    refuse_save_boxes(&stack)?;
    if subject.file().is_none() {
        ensure!(
            stack.keeping_found_faces().next().is_none(),
            "--keep-face needs a file, whose ids `rustpostfx faces` shows."
        );
        ensure!(!stack.follows(), "--follow needs a file.");
    }
    for effect in &mut stack.effects {
        effect.read_boxes()?;
    }
    let preview = Preview {
        subject,
        stack,
        search,
        search_flags,
        output_device: options.output_device,
        no_window: options.no_window,
    };
    preview.run()
}
