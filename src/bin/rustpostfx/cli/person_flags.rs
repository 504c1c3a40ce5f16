//! The flags that keep people sharp, and filter all else.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use detect::{SELFIE_SEGMENTER, Segmenter};

use crate::detection;
use crate::effect::Effect;

const HEADING: &str = "Background";

#[derive(clap::Args)]
pub struct PersonFlags {
    /// Filter everything but the people in front. With --mode fill, this gives a green screen
    #[arg(long, help_heading = HEADING)]
    blur_background: bool,

    /// An ONNX file that takes one RGB image and gives one mask. Implies --blur-background
    /// [default: MediaPipe's selfie segmenter, which is fetched at the first use]
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    person_model: Option<PathBuf>,
}

impl PersonFlags {
    pub fn apply(self, effect: &mut Effect) -> Result<()> {
        if !self.blur_background && self.person_model.is_none() {
            return Ok(());
        }
        ensure!(
            effect.mask.is_none(),
            "--blur-background makes its own mask, and cannot be combined with --mask."
        );
        ensure!(
            !effect.hides_faces,
            "--blur-background keeps people sharp, and --faces hides them. To get both, put --then between them."
        );
        let chosen = self.person_model;
        let model = chosen.map_or_else(|| detection::fetched(&SELFIE_SEGMENTER), Ok)?;
        Segmenter::open(&model)?;
        effect.person_model = Some(model);
        ensure!(
            !(effect.refuses_boxes() && effect.has_boxes()),
            "With --blur-background, boxes would stay sharp like the people. If that is meant, add --invert-regions. To hide them, give them after --then."
        );
        Ok(())
    }
}
