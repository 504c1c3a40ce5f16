//! `rustpostfx preview`: shows the effect in a window, or sends it to a virtual camera.

pub mod camera;
mod controls;
mod faces;
mod loopback;
mod player;
mod playhead;
mod source;
mod window;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use controls::print_line;
use gst::prelude::*;
use parking_lot::Mutex;
use player::Player;
use playhead::Playhead;
use source::Source;
use window::Window;

use crate::effect::{Effect, FilterBin, boxes};
use crate::faces::HideFlags;
use crate::monitor::interrupt;
use crate::{pipeline, transcode};

const EXAMPLES: &str = "\
Examples:
  rustpostfx preview --mode outline
  rustpostfx preview --faces --mode pixelate
  rustpostfx preview street.mp4 --mode pixelate --boxes plates.csv
  rustpostfx preview --sigma 16 --mask room.png --output-device /dev/video10 --no-window";

#[derive(clap::Args)]
#[command(after_help = format!("{}\n\n{EXAMPLES}", controls::HELP))]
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
    effect: Effect,

    #[command(flatten)]
    faces: HideFlags,
}

pub fn run(options: Options) -> Result<()> {
    let (mut effect, output) = (options.effect, options.output_device.as_deref());
    effect.tracks = effect
        .box_path
        .as_deref()
        .map(boxes::read_cached)
        .transpose()?;
    effect.mask = effect
        .mask_path
        .as_deref()
        .map(transcode::open_mask)
        .transpose()?;
    let search = options.faces.open()?;
    let loopback = output.map(loopback::open).transpose()?;
    let source = match (&options.file, &options.device) {
        (Some(path), _) => Source::file(path)?,
        (_, Some(path)) => Source::camera_at(path)?,
        _ if options.test_pattern => Source::test_pattern()?,
        _ => Source::default_camera(output)?,
    };
    let has_window = output.is_none() || !options.no_window && window::has_display();
    let window = has_window.then(Window::open).transpose()?;

    if let Some(search) = &search {
        effect = faces::find(search, options.file.as_deref(), &effect)?;
    }
    effect.full_size = source.full_size;

    let playhead = Playhead::new(source.first_time, source.is_still());
    let playhead = Arc::new(Mutex::new(playhead));
    let shared = playhead.clone();
    let filter = FilterBin::new(&effect, Default::default(), move |pad, buffer| {
        vec![shared.lock().advance(pad, buffer)]
    })?;
    let sinks = window
        .iter()
        .map(|window| window.bin.clone())
        .chain(loopback);
    let mut elements = vec![
        freezer(playhead.clone())?,
        filter.bin.clone().upcast(),
        join(sinks.collect())?,
    ];
    if let (Some(search), None) = (&search, &options.file) {
        elements.insert(1, faces::detector(search)?);
    }

    print_line(&match output {
        Some(output) => format!("Sending {} to {output}. Ctrl-C stops.", source.description),
        None => format!("Showing {}.", source.description),
    });
    window.iter().for_each(|_| print_line(controls::HELP));
    let is_seekable = source.is_seekable();
    let pipeline = source.play_through(&elements)?;
    interrupt::catch()?;
    pipeline.start(gst::State::Playing)?;
    Player::new(
        &pipeline,
        &effect,
        &filter,
        window.as_ref(),
        &playhead,
        is_seekable,
        options.faces.to_words(),
    )
    .run()
}

/// Returns an element that repeats one frame while `playhead` is paused, since a live source cannot
/// pause, and a new setting needs a new frame to show.
fn freezer(playhead: Arc<Mutex<Playhead>>) -> Result<gst::Element> {
    let (element, held) = (pipeline::make("identity")?, Mutex::new(None));
    pipeline::pad(&element, "src")?.add_probe(gst::PadProbeType::BUFFER, move |_, info| {
        let mut held = held.lock();
        match info.buffer_mut().filter(|_| playhead.lock().is_paused) {
            Some(buffer) => {
                let frame: &mut Option<gst::Buffer> =
                    held.get_or_insert_with(|| buffer.copy_deep().ok());
                if let Some(mut frame) = frame.clone() {
                    frame.make_mut().set_pts(buffer.pts());
                    *buffer = frame;
                }
            }
            None => *held = None,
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
