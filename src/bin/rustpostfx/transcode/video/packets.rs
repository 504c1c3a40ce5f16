//! Selects the packets that the decoder needs for the frames between `--start` and `--end`.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use frame::time::{Cut, SECOND, Time};
use remux::bitstream::{Headers, Parser};
use remux::{Frame, Packets, Timing};

use super::framing;
use super::setup::Setup;
use super::timeline::Timeline;

/// Decoding begins at least this early, since the frames just after a key frame may depend on
/// earlier ones.
const LEAD: Time = SECOND;
/// With more than this between two key frames, decoding begins at the first.
const MAX_PENDING_BYTES: usize = 256 << 20;
/// No frame is shown before one that is this many packets earlier in the stream.
const MAX_REORDERING: usize = 16;
/// The codecs in which every frame is a key frame, which AVI's chunks do not say.
const INTRA_ONLY: [&str; 6] = [
    "image/",
    "video/x-raw",
    "video/x-dv",
    "video/x-huffyuv",
    "video/x-prores",
    "video/x-dnxhd",
];

pub struct Selection {
    packets: Packets,
    parser: Parser,
    setup: Arc<Setup>,
    pending: VecDeque<(Frame, Headers)>,
    /// The timestamps of the latest packets that have left `pending`.
    recent_times: VecDeque<i64>,
    is_intra_only: bool,
    packets_past_end: usize,
}

impl Selection {
    /// Reads up to the key frame at which decoding begins, and tells `timeline` what was skipped.
    pub fn new(packets: Packets, setup: Arc<Setup>, timeline: &mut Timeline) -> Result<Self> {
        let name = setup
            .input_caps
            .structure(0)
            .map_or("", |fields| fields.name());
        let mut selection = Self {
            is_intra_only: INTRA_ONLY.iter().any(|start| name.starts_with(start)),
            recent_times: VecDeque::new(),
            packets,
            parser: framing::header_parser(&setup.input_caps),
            pending: VecDeque::new(),
            packets_past_end: 0,
            setup,
        };
        if let Some(start) = selection.setup.task.cut.start {
            selection.skip_to(start - LEAD, timeline)?;
        }
        Ok(selection)
    }

    fn skip_to(&mut self, time: Time, timeline: &mut Timeline) -> Result<()> {
        let mut bytes = 0;
        let mut first = None;
        let mut is_countable = true;
        while let Some((packet, headers)) = self.read()? {
            let is_key = self.is_intra_only || packet.is_key || headers.is_key == Some(true);
            let (first_time, starts_at_key) = *first.get_or_insert((packet.timing.time, is_key));
            // Frame numbers stay exact only while each packet gives one frame.
            is_countable &= starts_at_key
                && packet.timing.time >= first_time
                && !(headers.may_be_field || headers.may_be_hidden);
            let is_late = self.times_of(packet.timing).any(|shown| shown > time);
            if is_key && !is_late && (is_countable || !self.setup.task.stack.counts_frames()) {
                self.pending
                    .drain(..)
                    .for_each(|(skipped, _)| timeline.skip(skipped.timing));
                bytes = 0;
            }
            bytes += packet.data.len();
            self.pending.push_back((packet, headers));
            if is_late || bytes > MAX_PENDING_BYTES {
                break;
            }
        }
        Ok(())
    }

    fn times_of(&self, timing: Timing) -> impl Iterator<Item = Time> {
        self.setup
            .description
            .clock
            .times_of(timing.time)
            .map(|(_, time)| time)
    }

    fn read(&mut self) -> Result<Option<(Frame, Headers)>> {
        let packet = self.packets.next().transpose()?;
        Ok(packet.map(|packet| {
            let headers = self.parser.parse(&packet.data);
            (packet, headers)
        }))
    }

    /// Gives the next packet the time until the frame after it. A cut needs that for a frame that is
    /// held across its start or its end, as in a screen recording.
    fn measure_next(&mut self) -> Result<()> {
        let window = if self.is_intra_only {
            1
        } else {
            MAX_REORDERING
        };
        while self.pending.len() <= window
            && let Some(packet) = self.read()?
        {
            self.pending.push_back(packet);
        }
        let Some(own) = self.pending.front().map(|(packet, _)| packet.timing.time) else {
            return Ok(());
        };
        let coming = self
            .pending
            .iter()
            .take(window + 1)
            .map(|(packet, _)| &packet.timing.time);
        let later = coming.chain(&self.recent_times).filter(|&&time| time > own);
        if let Some(next) = later.min().copied() {
            self.pending[0].0.timing.duration = Some(next.abs_diff(own));
        }
        self.recent_times.truncate(window);
        self.recent_times.push_front(own);
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<(Frame, Headers)>> {
        if self.packets_past_end > MAX_REORDERING {
            return Ok(None);
        }
        if self.setup.task.cut != Cut::default() {
            self.measure_next()?;
        }
        let next = match self.pending.pop_front() {
            None => self.read()?,
            pending => pending,
        };
        if let Some((packet, _)) = &next {
            let first_shown = self.times_of(packet.timing).min();
            let is_past = first_shown.is_some_and(|time| self.setup.task.cut.has_ended_at(time));
            self.packets_past_end = if is_past {
                self.packets_past_end + 1
            } else {
                0
            };
        }
        Ok(next)
    }
}
