//! A stream of the input that FFmpeg takes to the output, and the options that cut and retime it.

use frame::time::{MILLISECOND, Time, exact_seconds};
use tempfile::TempPath;

use crate::monitor::PackagingLoss;
use crate::transcode::MediaFile;
use crate::transcode::ffmpeg::{Packet, Stream};
use crate::transcode::format::FileFormat;
use crate::transcode::muxers::Muxer;

/// From where to where streams are carried.
#[derive(Clone, Copy)]
pub struct Passage<'a> {
    pub file: &'a MediaFile,
    pub to: &'static FileFormat,
    pub muxer: &'static Muxer,
    /// The time on the input container's clock that a player shows as 0.
    pub origin: Time,
    /// The time on that clock that becomes the output's 0.
    pub start: Time,
    /// Whether `--start` has left out what lies before it.
    pub is_start_cut: bool,
    /// On the same clock.
    pub end: Time,
}

/// Sound that begins less than this before the first frame does not delay it.
pub const MAX_LEAD: Time = 100 * MILLISECOND;
/// The end of a passage that runs to the end of the file.
pub const OPEN_END: Time = Time::MAX / 2;

impl Passage<'_> {
    pub fn is_same_format(&self) -> bool {
        self.file.format == self.to
    }

    /// Moves the start back to sound that begins at `time`, if that is well before the first frame.
    pub fn include_sound(&mut self, time: Time, frame_duration: Time) {
        if time >= self.start - MAX_LEAD.max(frame_duration) {
            return;
        }
        if self.muxer.has_timestamps {
            self.start = time;
        } else {
            let format = self.to.name.into();
            self.file.monitor.warn(PackagingLoss::EarlySound { format });
        }
    }

    /// Whether a part of the packet lies within the passage.
    pub fn touches(&self, packet: &Packet) -> bool {
        (packet.time >= self.start || packet.end() > self.start) && packet.time < self.end
    }

    /// Converts a time of the input to the seconds in the output.
    pub fn seconds(&self, time: Time) -> f64 {
        exact_seconds(time - self.start)
    }
}

/// How one stream is written.
pub struct Carried<'a> {
    pub stream: &'a Stream,
    /// An encoder and its options. Without one, the packets are copied.
    pub encoder: Option<String>,
    pub filters: Vec<String>,
    pub bitstream_filters: Vec<String>,
    /// A file that has only this stream, already cut, and is read in place of the input.
    pub precut: Option<TempPath>,
    pub is_empty: bool,
    /// When its last packet should end, on the input container's clock, if that can be checked.
    pub end: Option<Time>,
}

impl<'a> Carried<'a> {
    /// Copies all of the stream.
    pub fn whole(stream: &'a Stream) -> Self {
        Self {
            stream,
            encoder: None,
            filters: Vec::new(),
            bitstream_filters: Vec::new(),
            precut: None,
            is_empty: stream.packets.is_empty(),
            end: None,
        }
    }

    /// Copies the packets from the first of `kept` to the last, or none.
    pub fn copied(stream: &'a Stream, kept: &[&Packet]) -> Self {
        let index_of = |packet: &Packet| {
            stream
                .packets
                .partition_point(|other| other.position < packet.position)
        };
        let selection = match kept.first().zip(kept.last()) {
            Some((first, last)) => format!("between(n,{},{})", index_of(first), index_of(last)),
            None => "0".into(),
        };
        let shifts = stream.joins.iter().map(|join| (join.packet, join.shift));
        let mut bitstream_filters = Vec::from_iter(retiming("N", shifts));
        bitstream_filters.push(keeping(&selection));
        Self {
            bitstream_filters,
            is_empty: kept.is_empty(),
            ..Self::whole(stream)
        }
    }
}

/// Returns a bitstream filter that keeps only the packets for which the expression holds.
/// `noise` serves only for its option `drop`.
pub fn keeping(expression: &str) -> String {
    format!("noise=drop='not({expression})'")
}

/// Returns a bitstream filter that adds each shift once the expression `counter` has reached its number.
pub fn retiming(counter: &str, shifts: impl Iterator<Item = (usize, Time)>) -> Option<String> {
    let term = |(number, shift)| format!("+gte(ld(0),{number})*({})", exact_seconds(shift));
    let terms = String::from_iter(shifts.map(term));
    (!terms.is_empty()).then(|| format!("setts=ts='st(0,{counter});TS+(0{terms})/TB'"))
}
