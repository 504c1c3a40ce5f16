//! The flags of the face detector.

use std::path::PathBuf;

use anyhow::Result;
use detect::{MIN_SIZES, SearchSettings, THRESHOLDS};
use gst::prelude::*;

use crate::detection::Search;
use crate::effect::Stack;
use crate::effect::boxes::MAX_ID;
use crate::parse::{number, shell};

const HEADING: &str = "Faces";
/// Where only the faces stay sharp, a false one uncovers the background, so doubt counts against it.
const INVERTED_THRESHOLD: f64 = 0.6;

/// How faces are searched for.
#[derive(clap::Args, Clone, Default, PartialEq)]
pub struct SearchFlags {
    /// A YuNet or CenterFace file in ONNX format [default: YuNet, which is fetched at the first use, and
    /// CenterFace if you have saved it beside that]
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    face_model: Option<PathBuf>,

    #[arg(long, value_name = "NUMBER", help_heading = HEADING,
        value_parser = |text: &str| number::parse(text, &THRESHOLDS),
        help = format!(
            "The confidence that a face must reach. Lower finds more faces, and more false ones [{}; default: the model's own, which rise with a face's size]",
            number::describe(&THRESHOLDS)))]
    face_threshold: Option<f64>,

    #[arg(long, value_name = "PIXELS", help_heading = HEADING,
        value_parser = |text: &str| number::parse(text, &MIN_SIZES),
        help = format!(
            "The height of the smallest face to find. Larger searches a smaller image, and is faster [{}; default: {}]",
            number::describe(&MIN_SIZES), SearchSettings::DEFAULT.min_size))]
    face_min_size: Option<u32>,
}

/// Whether faces are hidden, and how they are searched for.
#[derive(clap::Args)]
pub struct HideFlags {
    /// Filter the faces that the detector finds, which may not be all. Unless another effect has this flag, each of the --face- flags implies it
    #[arg(long, help_heading = HEADING)]
    pub faces: bool,

    /// Leave the face with this id of `rustpostfx faces` visible. May be repeated. It takes the ids
    /// of --boxes if that is given, and otherwise implies --faces
    #[arg(long, value_name = "ID", help_heading = HEADING, value_delimiter = ',',
        value_parser = |text: &str| number::parse(text, &(0..=MAX_ID)))]
    pub keep_face: Vec<u32>,

    #[command(flatten)]
    pub search: SearchFlags,
}

impl SearchFlags {
    /// Without a flag for it, the search takes `default_threshold`.
    pub fn open(&self, default_threshold: Option<f64>) -> Result<Search> {
        let settings = SearchSettings {
            threshold: self.face_threshold.or(default_threshold),
            min_size: self
                .face_min_size
                .unwrap_or(SearchSettings::DEFAULT.min_size),
        };
        Search::open(self.face_model.clone(), settings)
    }

    /// Returns the search, if any effect of `stack` hides faces.
    pub fn open_for(&self, stack: &Stack) -> Result<Option<Search>> {
        let hiding = Vec::from_iter(stack.effects.iter().filter(|effect| effect.hides_faces));
        if hiding.is_empty() {
            return Ok(None);
        }
        let mut threshold = Some(INVERTED_THRESHOLD);
        for effect in hiding {
            let is_inverted: bool = effect.element()?.property("invert-regions");
            // Kept ids must be those of `rustpostfx faces`, which searches with the usual thresholds.
            if !is_inverted || !effect.kept_faces.is_empty() {
                threshold = None;
            }
        }
        self.open(threshold).map(Some)
    }

    /// Formats the flags that were given.
    pub fn to_words(&self) -> Vec<String> {
        let mut words = Vec::new();
        if let Some(path) = &self.face_model {
            words.push(format!("--face-model {}", shell::path(path)));
        }
        if let Some(threshold) = self.face_threshold {
            words.push(format!("--face-threshold {threshold}"));
        }
        if let Some(size) = self.face_min_size {
            words.push(format!("--face-min-size {size}"));
        }
        words
    }
}
