//! Runs the programs `ffmpeg` and `ffprobe`.
//!
//! A [`Survey`] is what `ffprobe` finds in a file: its [`Stream`]s, each with the times and sizes of
//! its [`Packet`]s. [`packet_data`] then has `ffmpeg` copy a stream's bytes to a pipe. Each program
//! is a [`Process`] that is started with [`Arguments`].

mod joins;
mod process;
mod stream;
mod survey;

use std::io::{BufReader, Read};

use anyhow::{Context, Result};
use bytes::Bytes;
pub use process::{Arguments, require};
pub use stream::{Kind, Packet, SideData, Stream, Tags, ratio};
pub use survey::{STEPS_OF_ONE_CLOCK, Survey};

use super::MediaFile;

/// Returns the data of each of the stream's packets. FFmpeg starts when the first is read.
pub fn packet_data(
    file: &MediaFile,
    stream: &Stream,
) -> impl Iterator<Item = Result<Bytes>> + use<> {
    let file = file.clone();
    let index = stream.index;
    let sizes = Vec::from_iter(stream.packets.iter().map(|packet| packet.size));
    let mut running = None;
    sizes.into_iter().map(move |size| {
        let (process, output) = match &mut running {
            Some(running) => running,
            None => {
                let mut arguments = Arguments::ffmpeg();
                arguments.add("-copyts").input(&file)?;
                arguments.add(&format!("-map 0:{index} -c copy -copyinkf -f data pipe:1"));
                let (process, output) = arguments.start()?;
                running.insert((process, BufReader::new(output)))
            }
        };
        let mut data = vec![0; size as usize];
        if let Err(error) = output.read_exact(&mut data) {
            process.finish().context(survey::UNREADABLE)?;
            return Err(error).context(survey::UNREADABLE);
        }
        file.monitor.heartbeat();
        Ok(data.into())
    })
}
