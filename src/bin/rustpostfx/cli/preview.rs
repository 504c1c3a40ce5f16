//! `rustpostfx preview`: shows the effect in a window, or sends it to a virtual camera.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::effect_flags::EffectFlags;
use super::face_flags::HideFlags;
use crate::effect::boxes;
use crate::preview::{KEYS, Preview, Subject};

const EXAMPLES: &str = "\
Examples:
  rustpostfx preview --mode outline
  rustpostfx preview --faces --mode pixelate
  rustpostfx preview street.mp4 --mode pixelate --boxes plates.csv
  rustpostfx preview --blur-background --output-device /dev/video10 --no-window";

#[derive(clap::Args)]
#[command(after_help = format!("{KEYS}\n\n{EXAMPLES}"))]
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
    effect: EffectFlags,

    #[command(flatten)]
    faces: HideFlags,
}

pub fn run(options: Options) -> Result<()> {
    let subject = match (options.file, options.device) {
        (Some(path), _) => Subject::File(path),
        (_, Some(path)) => Subject::Camera(path),
        _ if options.test_pattern => Subject::TestPattern,
        _ => Subject::DefaultCamera,
    };
    let mut effect = options.effect.open()?;
    let search = options.faces.open(&mut effect)?;
    ensure!(
        effect.kept_faces.is_empty() || search.is_none() || matches!(subject, Subject::File(_)),
        "--keep-face needs a file, whose ids `rustpostfx faces` shows."
    );
    ensure!(
        effect.anchors.is_empty() || matches!(subject, Subject::File(_)),
        "--follow needs a file."
    );
    if let Some(path) = &effect.box_path {
        let tracks = boxes::read_cached(path)?;
        if search.is_none() {
            effect.check_kept_faces(|id| tracks.has_id(id))?;
        }
        effect.tracks = Some(tracks);
    }
    let preview = Preview {
        subject,
        effect,
        search,
        face_flags: options.faces.to_words(),
        output_device: options.output_device,
        no_window: options.no_window,
    };
    preview.run()
}
