//! Decodes, filters and encodes a video track.

mod choice;
mod colors;
mod decode;
mod decoders;
mod encode;
mod encoders;
mod framing;
mod normalize;
mod probe;
mod raw;
mod request;
mod setup;
mod timeline;
mod transcoder;

use std::collections::HashMap;
use std::fs::File;

use anyhow::{Context, Result, ensure};

use crate::container::Container;
use crate::display::DisplayTransform;
use crate::effect::Effect;
use crate::file::Source;
pub use decoders::missing_decoder;
pub use request::{EncoderRequest, Encoding};
use setup::Setup;
use transcoder::LargerFrames;

const NO_VIDEO: &str = "The file has no video track.";
const NO_FRAMES: &str = "A video track has no frames.";

pub fn filter(
    source: Source,
    container: Container,
    effect: &Effect,
    encoding: &Encoding,
    output: &File,
) -> Result<()> {
    let remuxer = container.open(source.clone())?;
    let attempt = |largest_sizes: &HashMap<u64, [u32; 2]>| {
        let tracks = remuxer.videos()?;
        ensure!(!tracks.is_empty(), NO_VIDEO);
        (source.monitor).expect_frames(tracks.iter().map(|track| track.frames).sum());
        let mut replacements = Vec::new();
        for track in tracks {
            ensure!(track.frames > 0, NO_FRAMES);
            let setup = Setup {
                input_caps: probe::caps_of(container, &track)?,
                description: track.description.clone(),
                largest_size: largest_sizes.get(&track.id).copied(),
                container,
                effect: effect.clone(),
                encoding: encoding.clone(),
                monitor: source.monitor.clone(),
            };
            replacements.push(transcoder::start(setup, track)?);
        }
        remuxer.save(replacements, output)
    };
    // Only decoding reveals the frame sizes in every codec, so the file is restarted if a track
    // grows.
    let (mut largest_sizes, warnings) = (HashMap::new(), source.monitor.warnings().len());
    loop {
        let Err(error) = attempt(&largest_sizes) else {
            return Ok(());
        };
        match error.downcast_ref() {
            Some(&LargerFrames { track, size }) if largest_sizes.insert(track, size).is_none() => {
                source.monitor.truncate_warnings(warnings)
            }
            _ => return Err(error),
        }
    }
}

/// Returns the crop and orientation of the first frame of the first video track.
pub fn display_transform(source: &Source, container: Container) -> Result<DisplayTransform> {
    let mut track = container.first_video(source)?.context(NO_VIDEO)?;
    let input_caps = probe::caps_of(container, &track)?;
    let (_, packet) = track.packets.next().context(NO_FRAMES)??;
    let in_stream = framing::header_parser(&input_caps)
        .parse(&packet)
        .orientation;
    Ok(track
        .description
        .transform
        .with_stream_orientation(in_stream))
}
