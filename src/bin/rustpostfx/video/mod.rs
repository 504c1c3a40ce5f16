//! Decodes, filters and encodes a video track.

mod choice;
mod colors;
mod decode;
mod encode;
mod encoders;
mod framing;
mod probe;
mod request;
mod timeline;
mod transcoder;

use std::fs::File;

use anyhow::{Result, ensure};

use crate::container::Container;
use crate::effect::Effect;
use crate::file::Source;
pub use decode::missing_decoder;
pub use request::{Encoding, Request};
use transcoder::Setup;

pub fn filter(
    source: Source,
    container: Container,
    effect: &Effect,
    encoding: &Encoding,
    output: File,
) -> Result<()> {
    let film = container.open(source.clone())?;
    let tracks = film.videos()?;
    ensure!(!tracks.is_empty(), "The file has no video track.");
    source
        .monitor
        .expect_frames(tracks.iter().map(|track| track.frames).sum());
    let mut replacements = Vec::new();
    for track in tracks {
        ensure!(track.frames > 0, "A video track has no frames.");
        let setup = Setup {
            stored: probe::caps_of(&source, container, track.id)?,
            container,
            orientation: track.orientation,
            effect: effect.clone(),
            encoding: encoding.clone(),
            monitor: source.monitor.clone(),
        };
        replacements.push(transcoder::start(setup, track)?);
    }
    film.save(replacements, output)
}

/// For people, as in "H.264 (High Profile)".
fn codec_name(caps: &gst::Caps) -> String {
    gst_pbutils::pb_utils_get_codec_description(caps).into()
}
