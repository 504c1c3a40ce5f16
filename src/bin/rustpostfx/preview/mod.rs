//! Shows the effect in a window, or sends it to a virtual camera.
//!
//! [`Preview::run`] builds one pipeline: a [`PreviewInput`], the effect's [`FilterBin`], and a [`Window`] or
//! a loopback device. A [`Player`] then reads the bus, which also brings the window's keys and mouse.
//! It changes the element through [`Controls`], and learns from a [`Playhead`] which frame is shown.

pub mod camera;
mod controls;
mod detection;
mod loopback;
mod player;
mod playhead;
mod source;
mod window;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
pub use controls::KEYS;
use controls::{Controls, print_line};
use gst::prelude::*;
use parking_lot::Mutex;
use player::Player;
use playhead::Playhead;
use source::PreviewInput;
use window::Window;

use crate::detection::{Found, Search};
use crate::effect::{Effect, FilterBin};
use crate::monitor::interrupt;
use crate::pipeline;

/// What is shown.
pub enum Subject {
    File(PathBuf),
    Camera(String),
    DefaultCamera,
    TestPattern,
}

/// What the flags of `rustpostfx preview` ask for.
pub struct Preview {
    pub subject: Subject,
    pub effect: Effect,
    pub search: Option<Search>,
    /// The flags that gave `search`, which are printed with those of the effect.
    pub face_flags: Vec<String>,
    pub output_device: Option<String>,
    pub no_window: bool,
}

impl Preview {
    pub fn run(self) -> Result<()> {
        let output = self.output_device.as_deref();
        let mut sinks = Vec::from_iter(output.map(loopback::open).transpose()?);
        let source = match &self.subject {
            Subject::File(path) => PreviewInput::file(path)?,
            Subject::Camera(path) => PreviewInput::camera_at(path)?,
            Subject::DefaultCamera => PreviewInput::default_camera(output)?,
            Subject::TestPattern => PreviewInput::test_pattern()?,
        };
        let has_window = output.is_none() || !self.no_window && window::has_display();
        let window = has_window.then(Window::open).transpose()?;
        if let Some(window) = &window {
            sinks.insert(0, window.bin.clone());
        }

        let playhead = Arc::new(Mutex::new(Playhead::new(
            source.first_time,
            source.is_still(),
        )));
        let mut elements = vec![freezer(playhead.clone())?];
        let mut effect = match (&self.search, &self.subject) {
            (None, _) => self.effect,
            (Some(search), Subject::File(path)) => {
                detection::find_faces(search, path, &self.effect)?.hidden_by(&self.effect)
            }
            (Some(search), _) => {
                elements.push(detection::face_detector(search)?);
                // With no face yet, the effect must not fall back to the whole frame.
                Found::default().hidden_by(&self.effect)
            }
        };
        if let Subject::File(path) = &self.subject
            && !effect.anchors.is_empty()
        {
            effect.followed = Some(detection::follow(path, &effect)?.into());
        }
        effect.full_size = source.full_size;
        let shared = playhead.clone();
        let filter = FilterBin::new(&effect, Default::default(), move |pad, buffer| {
            vec![shared.lock().advance(pad, buffer)]
        })?;
        elements.extend([filter.bin.clone().upcast(), join(sinks)?]);

        print_line(&match output {
            Some(output) => format!("Sending {} to {output}. Ctrl-C stops.", source.description),
            None => format!("Showing {}.", source.description),
        });
        if has_window {
            print_line(KEYS);
        }
        let is_seekable = source.is_seekable();
        let pipeline = source.play_through(&elements)?;
        interrupt::catch()?;
        pipeline.start(gst::State::Playing)?;
        let controls = Controls::new(filter, effect, self.face_flags);
        Player::new(&pipeline, controls, window.as_ref(), &playhead, is_seekable).run()
    }
}

/// Returns an element that repeats one frame while `playhead` is paused, since a live source cannot
/// pause, and a new setting needs a new frame to show.
fn freezer(playhead: Arc<Mutex<Playhead>>) -> Result<gst::Element> {
    let element = pipeline::make("identity")?;
    let held = Mutex::new(None::<gst::Buffer>);
    pipeline::pad(&element, "src")?.add_probe(gst::PadProbeType::BUFFER, move |_, info| {
        let mut held = held.lock();
        if !playhead.lock().is_paused {
            *held = None;
        } else if let Some(buffer) = info.buffer_mut() {
            *held = held.take().or_else(|| buffer.copy_deep().ok());
            if let Some(mut frame) = held.clone() {
                frame.make_mut().set_pts(buffer.pts());
                *buffer = frame;
            }
        }
        gst::PadProbeReturn::Ok
    });
    Ok(element)
}

/// Returns a sink that gives each frame to all of `sinks`.
fn join(sinks: Vec<gst::Bin>) -> Result<gst::Element> {
    if let [sink] = &sinks[..] {
        return Ok(sink.clone().upcast());
    }
    let tee = pipeline::make("tee")?;
    let bin = pipeline::bin_of(std::slice::from_ref(&tee))?;
    for sink in sinks {
        let branch = [pipeline::short_queue()?, sink.upcast()];
        pipeline::chain(&bin, &branch)?;
        tee.link(&branch[0])?;
    }
    Ok(bin.upcast())
}
