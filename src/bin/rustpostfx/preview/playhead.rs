//! Works out the time and the number of each frame, as `filter` would count them.

use std::collections::VecDeque;
use std::sync::Arc;

use frame::time::{SECOND, Time};
use gst::prelude::*;
use parking_lot::Mutex;

use crate::effect::boxes::{Position, TIME_TOLERANCE};

/// More than a decoder and the queues after it hold.
const RECENT_PACKETS: usize = 256;
/// Encoders for AVI and MPEG-PS put up to three B-frames in a row.
const MAX_REORDERED_FRAMES: Time = 4;

/// The timestamps of the packets that the video decoder has last been given, since any seek.
type RecentPackets = Mutex<VecDeque<Option<gst::ClockTime>>>;

/// How a file's times relate to GStreamer's.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    /// The time of the first frame, as `filter` counts it.
    pub first_time: Time,
    /// Whether timestamps count in place of stream time, which `matroskademux` shifts as it plays.
    pub counts_timestamps: bool,
}

#[derive(Default)]
pub struct Playhead {
    timing: Timing,
    /// What GStreamer calls the time of the first frame, and of the current one.
    first_stamp: Option<Time>,
    stamp: Time,
    /// How much later GStreamer's stream time, which seeks take, is than the time in the file.
    pub stream_offset: Time,
    pub frame_duration: Time,
    packets: Arc<RecentPackets>,
    /// The timestamp of the current frame's own packet.
    packet: Option<Time>,
}

impl Playhead {
    /// For the frames of this `pipeline`, which has not started yet.
    pub fn new(timing: Timing, pipeline: &gst::Pipeline) -> Self {
        let playhead = Self {
            timing,
            ..Self::default()
        };
        let packets = playhead.packets.clone();
        pipeline.connect_deep_element_added(move |_, _, element| {
            if element.is::<gst_video::VideoDecoder>()
                && let Some(pad) = element.static_pad("sink")
            {
                record_packets(&pad, packets.clone());
            }
        });
        playhead
    }

    /// `None` for a frame that `filter` does not show.
    pub fn advance(&mut self, sample: &gst::Sample) -> Option<Position> {
        let pts = sample.buffer().and_then(|buffer| buffer.pts());
        let segment = sample.segment();
        let segment = segment.and_then(|segment| segment.downcast_ref::<gst::ClockTime>());
        let stream_time = segment.and_then(|segment| segment.to_stream_time(pts));
        let caps = sample.caps();
        let rate = caps.and_then(|caps| caps.structure(0)?.get::<gst::Fraction>("framerate").ok());
        let rate = rate.filter(|rate| rate.numer() > 0).unwrap_or(30.into());
        self.frame_duration = (SECOND * Time::from(rate.denom()) / Time::from(rate.numer())).max(1);
        let stamp = if self.timing.counts_timestamps {
            pts
        } else {
            stream_time
        };
        self.stamp = stamp.map_or(self.stamp + self.frame_duration, |time| {
            time.nseconds() as Time
        });
        let stream_time = stream_time.map_or(self.stamp, |time| time.nseconds() as Time);

        // A decoder gives a frame that began before its segment, as after a seek, the segment's time.
        let is_clipped = segment.is_some_and(|segment| segment.start() == pts);
        let pts = pts.map_or(0, |pts| pts.nseconds() as Time);
        self.packet = self.packet_times().into_iter().rfind(|&start| start <= pts);
        let since_packet = self.packet.map(|start| pts - start);
        if is_clipped && self.first_stamp.is_none() && since_packet > Some(0) {
            // An edit list starts within this frame. As in FFmpeg, the video begins with the next.
            return None;
        }
        let first = *self.first_stamp.get_or_insert(self.stamp);
        self.stream_offset = stream_time - self.time();
        if is_clipped {
            let at_steady_rate = (self.stamp - first) % self.frame_duration;
            let is_unsteady = |time: &Time| (time - at_steady_rate).abs() > TIME_TOLERANCE;
            self.stamp -= since_packet.filter(is_unsteady).unwrap_or(at_steady_rate);
        }
        let elapsed = self.stamp - first;
        let number = (elapsed + self.frame_duration / 2).max(0) / self.frame_duration;
        Some(Position::new(
            number as u64,
            self.time(),
            self.frame_duration,
        ))
    }

    /// The recent packets' timestamps in order, or none unless all packets have one.
    fn packet_times(&self) -> Vec<Time> {
        let packets = self.packets.lock();
        let times = packets
            .iter()
            .map(|pts| pts.map(|pts| pts.nseconds() as Time));
        let mut times = Option::<Vec<_>>::from_iter(times).unwrap_or_default();
        times.sort_unstable();
        times.dedup();
        times
    }

    /// A time within the frame that lies so many `frames` from the current one, if the packets tell.
    pub fn neighbour(&self, frames: isize) -> Option<Time> {
        let times = self.packet_times();
        let current = self.packet?;
        let index = times
            .binary_search(&current)
            .ok()?
            .checked_add_signed(frames)?;
        let start = *times.get(index)?;
        let length = times.get(index + 1).map_or(Time::MAX, |next| next - start);
        Some(self.time() + start - current + length.min(self.frame_duration) / 2)
    }

    /// The current frame's time in the file.
    fn time(&self) -> Time {
        self.timing.first_time + self.stamp - self.first_stamp.unwrap_or(0)
    }

    /// By how much the times may be wrong. Where packets lack timestamps, as in AVI and MPEG-PS,
    /// a decoder guesses those of reordered frames.
    pub fn uncertainty(&self) -> Time {
        if self.packets.lock().contains(&None) {
            MAX_REORDERED_FRAMES * self.frame_duration
        } else {
            0
        }
    }

    /// The time of the middle of the current frame.
    pub fn now(&self) -> Time {
        self.time() + self.frame_duration / 2
    }

    /// Returns the time to seek to for the frame at `wanted`, in a file with this `end`.
    /// It is the frame's middle, since a demuxer's times may shift slightly in a seek.
    pub fn seek_target(&self, wanted: Time, end: Option<Time>) -> Time {
        let first = self.timing.first_time;
        let duration = self.frame_duration.max(1);
        let last = end.map_or(Time::MAX, |end| end - duration / 2);
        let number = (wanted.min(last) - first).max(0) / duration;
        first + number * duration + duration / 2
    }

    pub fn time_of_frame(&self, number: i64) -> Time {
        self.timing
            .first_time
            .saturating_add(number.saturating_mul(self.frame_duration))
    }
}

fn record_packets(pad: &gst::Pad, packets: Arc<RecentPackets>) {
    let kinds = gst::PadProbeType::BUFFER | gst::PadProbeType::EVENT_FLUSH;
    pad.add_probe(kinds, move |_, info| {
        let mut packets = packets.lock();
        let Some(packet) = info.buffer() else {
            packets.clear();
            return gst::PadProbeReturn::Ok;
        };
        if packets.len() == RECENT_PACKETS {
            packets.pop_front();
        }
        packets.push_back(packet.pts());
        gst::PadProbeReturn::Ok
    });
}
