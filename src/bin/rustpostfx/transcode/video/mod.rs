//! Decodes, filters and encodes a video track.

mod choice;
mod colors;
mod decode;
mod decoders;
mod encode;
mod encoders;
mod framing;
mod locator;
mod normalize;
mod packets;
mod probe;
mod proxies;
mod release;
mod request;
mod setup;
mod target;
mod timeline;
mod transcoder;

use std::collections::HashMap;
use std::fs::File;

use anyhow::{Context, Result, ensure};
pub use decoders::missing_decoder;
use frame::DisplayTransform;
pub use framing::stream_headers;
pub use proxies::mark_proxies;
use remux::{Container, VideoTrack};
pub use request::{EncoderRequest, Encoding};
use setup::Setup;
pub use setup::{Task, Track};
pub use target::Target;
pub use timeline::Rate;
use transcoder::LargerFrames;
pub use transcoder::{Encoded, Transcoder};

use crate::transcode::MediaFile;

pub const NO_VIDEO: &str = "The file has no video track.";
const NO_FRAMES: &str = "A video track has no frames.";

/// Starts a transcoder for a track.
pub type Starter<'a> = &'a dyn Fn(Track, Target) -> Result<Transcoder>;

impl Track {
    pub fn from_container(container: Container, track: VideoTrack) -> Result<Self> {
        Ok(Self {
            caps: probe::caps_of(container, &track)?,
            id: track.id,
            frames: track.frames,
            description: track.description,
            packets: track.packets,
            full_size: None,
        })
    }

    /// Returns the crop and orientation of the first frame.
    pub fn display_transform(mut self) -> Result<DisplayTransform> {
        let packet = self.packets.next().context(NO_FRAMES)??;
        let headers = framing::header_parser(&self.caps).parse(&packet.data);
        Ok((self.description.transform).with_stream_orientation(headers.orientation))
    }
}

/// Calls `attempt`, and again whenever one of its tracks turns out to grow: only decoding reveals
/// the frame sizes in every codec.
pub fn transcode<T>(
    source: &MediaFile,
    task: &Task,
    mut attempt: impl FnMut(Starter) -> Result<T>,
) -> Result<T> {
    let mut largest_sizes = HashMap::new();
    loop {
        let outcome = attempt(&|track, target| {
            let setup = Setup {
                task: task.for_track(&track)?,
                input_caps: track.caps,
                description: track.description,
                frames: track.frames,
                largest_size: largest_sizes.get(&track.id).copied(),
                target,
                source: source.clone(),
            };
            Transcoder::start(setup, track.id, track.packets)
        });
        match outcome
            .as_ref()
            .err()
            .and_then(|error| error.downcast_ref())
        {
            Some(&LargerFrames { track, size }) if largest_sizes.insert(track, size).is_none() => {}
            _ => return outcome,
        }
    }
}

/// Replaces the frames of a file, and keeps all else.
pub fn filter(source: &MediaFile, container: Container, task: &Task, output: &File) -> Result<()> {
    let remuxer = container.open(source.source.clone())?;
    transcode(source, task, |start| {
        let videos = remuxer.videos()?;
        ensure!(videos.iter().all(|track| track.frames > 0), NO_FRAMES);
        let open = |track| Track::from_container(container, track);
        let mut tracks = videos.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        mark_proxies(&mut tracks);
        ensure!(!tracks.is_empty(), NO_VIDEO);
        (source.monitor).expect_frames(tracks.iter().map(|track| track.frames).sum());
        let mut replacements = Vec::new();
        for track in tracks {
            replacements
                .push(start(track, Target::Original(container))?.into_replacement(container)?);
        }
        remuxer.save(replacements, output)
    })
}
