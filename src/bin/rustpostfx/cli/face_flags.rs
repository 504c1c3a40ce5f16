//! The flags of the face detector.

use std::path::PathBuf;

use anyhow::Result;
use detect::{MIN_SIZES, SearchSettings, THRESHOLDS};

use crate::faces::{self, Search};
use crate::parse::number;

const HEADING: &str = "Faces";

/// How faces are searched for.
#[derive(clap::Args, Default, PartialEq)]
pub struct SearchFlags {
    /// A YuNet or CenterFace file in ONNX format [default: YuNet, which is fetched at the first use]
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    face_model: Option<PathBuf>,

    #[arg(long, value_name = "NUMBER", help_heading = HEADING,
        value_parser = |text: &str| number::parse(text, &THRESHOLDS),
        help = format!(
            "The confidence that a face must reach. Lower finds more faces, and more false ones [{}; default: {}]",
            number::describe(&THRESHOLDS), SearchSettings::DEFAULT.threshold))]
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

    #[command(flatten)]
    search: SearchFlags,
}

impl SearchFlags {
    pub fn open(&self) -> Result<Search> {
        let settings = SearchSettings {
            threshold: self
                .face_threshold
                .unwrap_or(SearchSettings::DEFAULT.threshold),
            min_size: self
                .face_min_size
                .unwrap_or(SearchSettings::DEFAULT.min_size),
        };
        faces::open(self.face_model.clone(), settings)
    }
}

impl HideFlags {
    fn is_on(&self) -> bool {
        self.faces || self.search != SearchFlags::default()
    }

    pub fn open(&self) -> Result<Option<Search>> {
        self.is_on().then(|| self.search.open()).transpose()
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
        words.into_iter().flatten().collect()
    }
}
