//! What is known about a track before any of it is decoded.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use frame::time::{Cut, Time};
use remux::{Description, Packets};

use super::request::Encoding;
use super::target::Target;
use super::timeline::Rate;
use crate::effect::Effect;
use crate::monitor::Monitor;
use crate::transcode::MediaFile;

/// What the flags ask for.
#[derive(Clone, Default)]
pub struct Task {
    pub effect: Effect,
    pub encoding: Encoding,
    pub cut: Cut,
    /// With `--faces`, each video track has an effect of its own, by its id.
    pub track_effects: Option<BTreeMap<u64, Effect>>,
}

impl Task {
    /// Decodes from `start` on, with no effect.
    pub fn decoding_from(start: Option<Time>) -> Self {
        Self {
            effect: Effect::conversion(),
            cut: Cut { start, end: None },
            ..Self::default()
        }
    }

    pub(super) fn for_track(&self, track: &Track) -> Result<Self> {
        let effect =
            (self.track_effects.as_ref()).map_or(Some(&self.effect), |all| all.get(&track.id));
        let mut effect = effect
            .context("A video track was not searched for faces.")?
            .clone();
        effect.full_size = track.full_size;
        Ok(Self {
            effect,
            ..self.clone()
        })
    }
}

pub struct Track {
    pub id: u64,
    /// 0 if it is unknown.
    pub frames: u64,
    pub caps: gst::Caps,
    pub description: Description,
    pub packets: Packets,
    /// The displayed size of the file's largest track of this shape, if that is another.
    pub full_size: Option<[u32; 2]>,
}

pub struct Setup {
    /// The caps of the track in its container.
    pub input_caps: gst::Caps,
    pub description: Description,
    /// 0 if it is unknown.
    pub frames: u64,
    /// The size of the largest frame, if an earlier attempt found one larger than the first.
    pub largest_size: Option<[u32; 2]>,
    pub target: Target,
    pub task: Task,
    pub source: MediaFile,
}

impl Setup {
    pub fn monitor(&self) -> &Monitor {
        &self.source.monitor
    }

    /// At most how many frames are filtered, if that is known.
    pub fn frames_to_filter(&self, rate: Rate) -> Option<u64> {
        let Cut { start, end } = self.task.cut;
        let in_cut =
            end.map(|end| ((end - start.unwrap_or(0)) / rate.frame_duration()).unsigned_abs());
        (in_cut
            .into_iter()
            .chain((self.frames > 0).then_some(self.frames)))
        .min()
    }
}
