//! `rustpostfx preview`: shows the effect in a window.

mod controls;
mod source;
mod window;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use gst::MessageView;
use gst::prelude::*;

use crate::effect::{Effect, Stats};
use crate::pipeline::{self, POLL_INTERVAL, Pipeline};
use crate::{interrupt, video};
use controls::Action;
use source::Source;
use window::Window;

const RATE_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(after_help = controls::HELP)]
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

    #[command(flatten)]
    effect: Effect,
}

pub fn run(options: &Options) -> Result<()> {
    let source = match (&options.file, &options.device) {
        (Some(path), _) => Source::file(path)?,
        (_, Some(path)) => Source::camera_at(path)?,
        _ if options.test_pattern => Source::test_pattern()?,
        _ => Source::default_camera()?,
    };
    let filter = options.effect.element()?;
    let window = Window::open(&filter)?;
    print_line(&format!(
        "Showing {}.\n{}",
        source.description,
        controls::HELP
    ));
    let pipeline = source.show_in(&window.bin)?;
    interrupt::catch()?;
    pipeline.start(gst::State::Playing)?;
    play(&pipeline, &filter, &window)
}

fn print_line(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

fn play(pipeline: &Pipeline, filter: &gst::Element, window: &Window) -> Result<()> {
    let (mut last_measured, mut rate, mut was_changed) = (Instant::now(), None, false);
    while !interrupt::is_requested() {
        if let Some(message) = pipeline.next_message(POLL_INTERVAL) {
            match message.view() {
                MessageView::Eos(_) => break,
                MessageView::Error(error) if window.was_closed(error) => break,
                MessageView::Error(error) => return Err(pipeline::error_in(error)),
                // After a mode switch, the element would warn about every setting of the other
                // modes.
                MessageView::Warning(w)
                    if was_changed && w.error().matches(gst::LibraryError::Settings) => {}
                // Warnings about late buffers add nothing to the frame rate in the window.
                MessageView::Warning(w) if w.error().matches(gst::CoreError::Clock) => {}
                MessageView::Warning(warning) => {
                    print_line(&format!("warning: {}", warning.error()))
                }
                // The filter raises its latency when it cannot keep up with a camera.
                MessageView::Latency(_) => drop(pipeline.recalculate_latency()),
                MessageView::Element(_) => missing_video_decoder(&message).map_or(Ok(()), Err)?,
                _ => {}
            }
        }
        let mut should_print = false;
        for key in window.keys() {
            match Action::for_key(&key) {
                Some(Action::Quit) => return Ok(()),
                Some(action) => action.apply(filter),
                None => continue,
            }
            (should_print, was_changed) = (true, true);
        }
        if last_measured.elapsed() >= RATE_INTERVAL {
            let seconds = std::mem::replace(&mut last_measured, Instant::now())
                .elapsed()
                .as_secs_f64();
            let frames = window.take_frame_count();
            should_print |= rate.is_none() && frames > 0;
            rate = rate
                .or((frames > 0).then_some(0.0))
                .map(|_| frames as f64 / seconds);
        }
        let status = status(filter, rate);
        window.write(&status);
        if should_print {
            print_line(&status);
        }
    }
    Ok(())
}

fn status(filter: &gst::Element, rate: Option<f64>) -> String {
    let stats = Stats::of(filter);
    let backend = match stats.backend() {
        "gpu" => format!("GPU, {}", stats.adapter()),
        _ => stats.adapter().into(),
    };
    let rate = rate
        .map(|rate| format!("{rate:.0} fps | "))
        .unwrap_or_default();
    format!("{} | {rate}{backend}", controls::describe(filter))
}

/// Turns a missing video decoder into an error, since `playbin` would play the audio alone.
fn missing_video_decoder(message: &gst::Message) -> Option<anyhow::Error> {
    let fields = message
        .structure()
        .filter(|fields| fields.has_name("missing-plugin"))?;
    let caps = fields.get::<gst::Caps>("detail").ok()?;
    let is_video = ["video/", "image/"]
        .iter()
        .any(|kind| caps.to_string().starts_with(kind));
    is_video.then(|| video::missing_decoder(&caps))
}
