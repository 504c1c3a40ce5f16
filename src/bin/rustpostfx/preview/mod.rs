//! Shows the effects in a window, in which they can be edited, or sends them to a virtual camera.
//!
//! A [`Playback`] plays the source in one pipeline, and an [`Output`] filters its frames in another,
//! for the [`Window`] and any loopback device. So a paused frame can be filtered again without
//! being decoded again. The [`Player`] passes the frames on, and gives the window's keys and mouse
//! to the [`Editor`], which changes the effects and their boxes. What the window draws over the
//! picture is a `Scene`.

pub mod camera;
mod detection;
mod edit;
mod keys;
mod loopback;
mod output;
mod playback;
mod player;
mod playhead;
mod scene;
mod source;
mod window;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use edit::{Editor, SharedFlags};
pub use keys::KEYS;
use output::Output;
use playback::Playback;
use player::Player;
use source::PreviewInput;
use window::Window;

use crate::detection::Search;
use crate::effect::{FaceSource, FilterBin, Stack};
use crate::monitor::interrupt;

/// What is shown.
pub enum Subject {
    File(PathBuf),
    Camera(String),
    DefaultCamera,
    TestPattern,
}

impl Subject {
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }
}

/// What the flags of `rustpostfx preview` ask for.
pub struct Preview {
    pub subject: Subject,
    pub stack: Stack,
    pub search: Option<Search>,
    /// The flags that gave `search`, which are printed with those of the effects.
    pub search_flags: Vec<String>,
    pub output_device: Option<String>,
    pub no_window: bool,
}

impl Preview {
    pub fn run(mut self) -> Result<()> {
        let device = self.output_device.clone();
        let loopback = device.as_deref().map(loopback::open).transpose()?;
        let source = match &self.subject {
            Subject::File(path) => PreviewInput::file(path)?,
            Subject::Camera(path) => PreviewInput::camera_at(path)?,
            Subject::DefaultCamera => PreviewInput::default_camera(device.as_deref())?,
            Subject::TestPattern => PreviewInput::test_pattern()?,
        };
        let has_window = device.is_none() || !self.no_window && window::has_display();
        let window = has_window.then(Window::open).transpose()?;
        self.find_boxes()?;
        self.stack.full_size = source.full_size;
        let filter = FilterBin::new(&self.stack, Default::default())?;

        print_line(&match &device {
            Some(device) => format!("Sending {} to {device}. Ctrl-C stops.", source.description),
            None => format!("Showing {}.", source.description),
        });
        if has_window {
            print_line(KEYS);
            interrupt::catch_hangup()?;
        }
        interrupt::catch()?;
        let output = Output::start(&filter, window, loopback, &source.title)?;
        let playback = Playback::start(source)?;
        let shared_flags = SharedFlags {
            search: self.search_flags,
            processor: self.stack.processor,
        };
        let file = self.subject.file().map(PathBuf::from);
        let mut editor = Editor::new(self.stack.effects, filter.stages, shared_flags, file);
        editor.feeds_camera = device.is_some();
        Player::new(playback, output, editor).run()
    }

    /// A file is searched first, and a camera while it plays.
    fn find_boxes(&mut self) -> Result<()> {
        let Some(path) = self.subject.file() else {
            let detector = self.search.as_ref().map(Search::element).transpose()?;
            self.stack.faces = detector.map(FaceSource::Detector);
            return Ok(());
        };
        if let Some(search) = &self.search {
            self.stack.faces = Some(detection::find_faces(search, path, &self.stack)?);
        }
        for effect in &mut self.stack.effects {
            if !effect.anchors.is_empty() {
                effect.followed = Some(detection::follow(path, &effect.anchors)?.into());
            }
        }
        Ok(())
    }
}

fn print_line(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
