//! Makes the manual's images: draws a scene and runs it through `rustpostfx` in every mode.
//!
//! ```sh
//! cargo run --example gallery -- docs/images
//! ```

mod scene;

use std::error::Error;
use std::path::PathBuf;

use gst::prelude::*;
use gst_video::{VideoCapsBuilder, VideoFormat};
use scene::{HEIGHT, WIDTH};

type Settings = &'static [(&'static str, &'static str)];

/// An image has the name of its mode, unless its settings give one. The settings are stronger than
/// the defaults, so that the modes are easy to tell apart.
const IMAGES: &[(&str, Settings)] = &[
    ("none", &[]),
    ("gaussian", &[("sigma", "4")]),
    ("box", &[("radius", "6")]),
    ("mean2", &[("spacing", "4")]),
    ("cross", &[("spacing", "4")]),
    ("mean3", &[("spacing", "4")]),
    ("gaussian3", &[("spacing", "4")]),
    ("gaussian5", &[("spacing", "4")]),
    ("gaussian7", &[("spacing", "4")]),
    ("dual", &[("iterations", "2")]),
    ("sobel", &[]),
    ("outline", &[("edge-color", "0xff000000")]),
    ("sharpen", &[("amount", "2")]),
    ("pixelate", &[("block-size", "10")]),
    ("fill", &[("regions", "<<84,86,48,60>>")]),
    ("motion", &[("radius", "10"), ("angle", "20")]),
    ("zoom", &[("radius", "16")]),
    ("disc", &[("radius", "6")]),
    ("median", &[("radius", "4")]),
    ("bilateral", &[("sigma", "4"), ("range-sigma", "0.2")]),
    ("canny", &[]),
    (
        "graded",
        &[
            ("mode", "gaussian"),
            ("sigma", "5"),
            ("graded", "true"),
            ("regions", "<<0,95,999,20>>"),
            ("feather", "70"),
            ("invert-regions", "true"),
        ],
    ),
];

/// The modes that the README shows side by side.
const STRIP: [&str; 5] = ["none", "gaussian", "pixelate", "zoom", "sobel"];

const TIMEOUT: gst::ClockTime = gst::ClockTime::from_seconds(60);

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).map(PathBuf::from);
    let folder = folder.ok_or("Name a folder for the images")?;
    std::fs::create_dir_all(&folder)?;
    gst::init()?;
    gstrustpostfx::plugin_register_static()?;

    let scene = scene::draw();
    let mut strip = Vec::new();
    for &(mode, settings) in IMAGES {
        let filter = gst::ElementFactory::make("rustpostfx").build()?;
        let has_mode = settings.iter().any(|&(name, _)| name == "mode");
        for (name, value) in (!has_mode)
            .then_some(&("mode", mode))
            .into_iter()
            .chain(settings)
        {
            filter.set_property_from_str(name, value);
        }
        let pixels = process(&filter, scene.clone())?;
        std::fs::write(folder.join(format!("{mode}.png")), png(pixels.clone())?)?;
        if let Some(place) = STRIP.iter().position(|&shown| shown == mode) {
            strip.push((place, pixels));
        }
    }

    strip.sort();
    let row = |y| {
        strip
            .iter()
            .flat_map(move |(_, pixels)| &pixels[y * WIDTH * 3..][..WIDTH * 3])
    };
    let pixels = (0..HEIGHT).flat_map(row).copied().collect();
    std::fs::write(folder.join("strip.png"), png(pixels)?)?;
    Ok(())
}

fn png(pixels: Vec<u8>) -> Result<Vec<u8>, Box<dyn Error>> {
    let encoder = gst::ElementFactory::make("pngenc").property("compression-level", 9u32);
    process(&encoder.build()?, pixels)
}

/// Runs one RGB image of the scene's height through `element`, and returns the output's bytes.
fn process(element: &gst::Element, pixels: Vec<u8>) -> Result<Vec<u8>, Box<dyn Error>> {
    let caps = VideoCapsBuilder::new()
        .format(VideoFormat::Rgb)
        .width((pixels.len() / 3 / HEIGHT) as i32)
        .height(HEIGHT as i32)
        .framerate(0.into())
        .build();
    let source = gst_app::AppSrc::builder()
        .caps(&caps)
        .format(gst::Format::Time)
        .build();
    let sink = gst_app::AppSink::builder().build();
    let pipeline = gst::Pipeline::new();
    let elements = [source.upcast_ref(), element, sink.upcast_ref()];
    pipeline.add_many(elements)?;
    gst::Element::link_many(elements)?;

    pipeline.set_state(gst::State::Playing)?;
    source.push_buffer(gst::Buffer::from_slice(pixels))?;
    let sample = sink.try_pull_sample(TIMEOUT);
    pipeline.set_state(gst::State::Null)?;
    let buffer = sample.and_then(|sample| sample.buffer_owned());
    let bytes = buffer
        .ok_or("The element gave no output")?
        .map_readable()?
        .to_vec();
    Ok(bytes)
}
