//! The flags of the face detector.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use detect::{MIN_SIZES, SearchSettings, THRESHOLDS};
use gst::prelude::*;

use crate::detection::Search;
use crate::effect::Effect;
use crate::effect::boxes::MAX_ID;
use crate::parse::number;

const HEADING: &str = "Faces";
/// Where only the faces stay sharp, a false one uncovers the background, so doubt counts against it.
const INVERTED_THRESHOLD: f64 = 0.6;

/// How faces are searched for.
#[derive(clap::Args, Default, PartialEq)]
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
    /// Filter the faces that the detector finds, which may not be all. Each of the --face- flags implies this
    #[arg(long, help_heading = HEADING)]
    faces: bool,

    /// Leave the face with this id of `rustpostfx faces` visible. May be repeated. It takes the ids
    /// of --boxes if that is given, and otherwise implies --faces
    #[arg(long, value_name = "ID", help_heading = HEADING, value_delimiter = ',',
        value_parser = |text: &str| number::parse(text, &(0..=MAX_ID)))]
    keep_face: Vec<u32>,

    #[command(flatten)]
    search: SearchFlags,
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
}

impl HideFlags {
    fn is_on(&self) -> bool {
        self.faces || self.search != SearchFlags::default()
    }

    /// Tells `effect` which faces to keep, and returns the search if there is to be one.
    pub fn open(&self, effect: &mut Effect) -> Result<Option<Search>> {
        effect.kept_faces.clone_from(&self.keep_face);
        let needs_ids = !self.keep_face.is_empty() && effect.box_path.is_none();
        if !self.is_on() && !needs_ids {
            return Ok(None);
        }
        ensure!(
            effect.person_model.is_none(),
            "--blur-background keeps people sharp, and --faces hides them. To get both, run one after the other."
        );
        let is_inverted = effect.element()?.property("invert-regions");
        // Kept ids must be those of `rustpostfx faces`, which searches with the usual thresholds.
        let threshold = (self.keep_face.is_empty() && is_inverted).then_some(INVERTED_THRESHOLD);
        self.search.open(threshold).map(Some)
    }

    /// Formats the flags that were given.
    pub fn to_words(&self) -> Vec<String> {
        let search = &self.search;
        let model = search.face_model.as_ref().map(glib::shell_quote);
        let words = [
            self.is_on().then(|| "--faces".into()),
            model.map(|path| format!("--face-model {}", path.display())),
            search
                .face_threshold
                .map(|value| format!("--face-threshold {value}")),
            search
                .face_min_size
                .map(|value| format!("--face-min-size {value}")),
        ];
        let kept = self.keep_face.iter().map(|id| format!("--keep-face {id}"));
        words.into_iter().flatten().chain(kept).collect()
    }
}
