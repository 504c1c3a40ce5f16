//! The figures by which an output is compared with its input.

use frame::time::Time;

use super::clock::Clock;

/// What a track holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrackKind {
    Video,
    Audio,
    Subtitles,
    /// Time codes, telemetry, chapter titles and the like.
    Data,
}

/// How much a track holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrackSummary {
    pub kind: TrackKind,
    /// Empty video packets do not count.
    pub packets: u64,
    /// From the earliest presentation timestamp to the latest, whatever an edit list plays.
    pub length: Time,
}

/// Counts a track's packets, and follows the range of their timestamps.
#[derive(Clone, Copy, Default)]
pub struct PacketCount {
    pub packets: u64,
    earliest: i64,
    latest: i64,
}

impl PacketCount {
    pub fn add(&mut self, timestamp: i64, packets: u64) {
        if self.packets == 0 {
            self.earliest = timestamp;
            self.latest = timestamp;
        }
        self.earliest = self.earliest.min(timestamp);
        self.latest = self.latest.max(timestamp);
        self.packets += packets;
    }

    pub fn summary(self, kind: TrackKind, clock: &Clock) -> TrackSummary {
        TrackSummary {
            kind,
            packets: self.packets,
            length: clock.to_time(self.latest.saturating_sub(self.earliest)),
        }
    }
}
