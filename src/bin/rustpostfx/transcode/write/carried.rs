//! A stream of the input that FFmpeg takes to the output, and the options that cut and retime it.

use frame::time::{MILLISECOND, SECOND, Time};

use crate::transcode::MediaFile;
use crate::transcode::ffmpeg::{Packet, Stream};
use crate::transcode::format::Format;
use crate::transcode::muxers::Muxer;

/// From where to where streams are carried.
#[derive(Clone, Copy)]
pub struct Passage<'a> {
    pub file: &'a MediaFile,
    pub to: &'static Format,
    pub muxer: &'static Muxer,
    /// The time on the input container's clock that becomes the output's 0.
    pub start: Time,
    /// Whether `--start` has left out what lies before it.
    pub is_start_cut: bool,
    /// On the same clock.
    pub end: Time,
}

/// The end of a passage that runs to the end of the file.
pub const OPEN_END: Time = Time::MAX / 2;

impl Passage<'_> {
    pub fn is_same_format(&self) -> bool {
        self.file.format == self.to
    }

    /// Whether a part of the packet lies within the passage.
    pub fn touches(&self, packet: &Packet) -> bool {
        (packet.time >= self.start || packet.end() > self.start) && packet.time < self.end
    }

    /// Converts a time of the input to the seconds in the output.
    pub fn seconds(&self, time: Time) -> f64 {
        (time - self.start) as f64 / SECOND as f64
    }

    /// Returns a bitstream filter that drops all packets but those from `first` to `last`.
    pub fn selection(&self, first: &Packet, last: &Packet) -> String {
        // FFmpeg undoes the rounding of timestamps, which moves them a little.
        let slack = |packet: &Packet| (packet.duration / 2).clamp(MILLISECOND / 2, 5 * MILLISECOND);
        let from = self.seconds(first.time - slack(first));
        let to = self.seconds(last.time + slack(last));
        format!("noise=drop='not(between(pts*tb,{from},{to}))'")
    }
}

/// How one stream is written.
pub struct Carried {
    /// "copy", or an encoder and its options.
    pub codec: String,
    pub filters: Vec<String>,
    pub bitstream_filters: Vec<String>,
    /// When its last packet should end, on the input container's clock, unless it has none.
    pub end: Option<Time>,
}

impl Carried {
    /// Takes the packets from `first` to `last`, or none.
    pub fn packets(stream: &Stream, codec: &str, kept: &[&Packet], passage: &Passage) -> Self {
        let selection = match kept.first().zip(kept.last()) {
            Some((first, last)) => passage.selection(first, last),
            None => "noise=drop=1".into(),
        };
        let shifts = stream.joins.iter().map(|join| (join.packet, join.shift));
        Self {
            codec: codec.into(),
            filters: Vec::new(),
            bitstream_filters: retiming("N", shifts)
                .into_iter()
                .chain([selection])
                .collect(),
            end: kept
                .iter()
                .map(|packet| packet.end().min(passage.end))
                .max(),
        }
    }
}

/// Returns a bitstream filter that adds each shift once the expression `counter` has reached its number.
pub fn retiming(counter: &str, shifts: impl Iterator<Item = (usize, Time)>) -> Option<String> {
    let term = |(number, shift)| format!("+gte(ld(0),{number})*({})", shift as f64 / SECOND as f64);
    let terms = String::from_iter(shifts.map(term));
    (!terms.is_empty()).then(|| format!("setts=ts='st(0,{counter});TS+(0{terms})/TB'"))
}
