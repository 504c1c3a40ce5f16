//! Decodes, filters and encodes a video track, in GStreamer.
//!
//! The function that [`with_transcoders`] lends out takes a [`CodedTrack`], the [`Task`] that the flags ask for and the [`Target`] that
//! the frames go to, and starts a [`Transcoder`], from which a writer pulls [`Encoded`] frames. Its
//! pipeline is built by `decode` and then by `encode`, once the first frame shows what `choice` has
//! to choose an encoder for. The `timeline` carries each frame's time past both.

mod caps;
mod choice;
mod colors;
mod decode;
mod decoders;
mod encode;
mod encoders;
mod framing;
mod locator;
mod normalize;
mod pacing;
mod packets;
mod proxies;
mod rate;
mod request;
mod setup;
mod tally;
mod target;
mod timeline;
mod track;
mod traits;
mod transcoder;

use std::collections::HashMap;

use anyhow::Result;
pub use colors::of_stream as color_of_stream;
pub use decoders::{caps_of_stream, missing_decoder};
pub use proxies::mark_proxies;
pub use rate::Rate;
pub use request::{EncoderRequest, Encoding};
use setup::Setup;
pub use setup::Task;
pub use tally::Tally;
pub use target::Target;
pub use timeline::EmptyCut;
pub use track::{CodedTrack, NO_FRAMES, NO_VIDEO};
use transcoder::LargerFrames;
pub use transcoder::Transcoder;

use super::MediaFile;

/// Starts a transcoder for a track.
pub type Starter<'a> = &'a dyn Fn(CodedTrack, Target) -> Result<Transcoder>;

/// Calls `attempt`, and again whenever one of its tracks turns out to grow: only decoding reveals
/// the frame sizes in every codec.
pub fn with_transcoders<T>(
    file: &MediaFile,
    task: &Task,
    mut attempt: impl FnMut(Starter) -> Result<T>,
) -> Result<T> {
    let mut largest_sizes = HashMap::new();
    loop {
        // The warnings of an attempt that is repeated would be about the wrong size.
        let this_attempt = file.aside();
        let outcome = attempt(&|track, target| {
            let setup = Setup {
                task: task.for_track(&track),
                track: track.id,
                input_caps: track.caps,
                description: track.description,
                frames: track.frames,
                largest_size: largest_sizes.get(&track.id).copied(),
                target,
                file: this_attempt.clone(),
            };
            Transcoder::start(setup, track.packets)
        });
        if let Err(error) = &outcome
            && let Some(&LargerFrames { track, size }) = error.downcast_ref()
            && largest_sizes.insert(track, size).is_none()
        {
            continue;
        }
        for warning in this_attempt.monitor.warnings() {
            file.monitor.warn(warning);
        }
        return outcome;
    }
}
