//! What is known about a track before any of it is decoded.

use std::collections::BTreeMap;

use frame::time::{Cut, Time};
use remux::Description;

use super::rate::Rate;
use super::request::Encoding;
use super::target::Target;
use super::track::CodedTrack;
use crate::effect::{FaceSource, Stack};
use crate::monitor::Warning;
use crate::transcode::MediaFile;

/// What the flags ask for.
#[derive(Clone, Default)]
pub struct Task {
    pub stack: Stack,
    pub encoding: Encoding,
    pub cut: Cut,
    /// With `--faces`, those of each video track, by its id.
    pub track_faces: BTreeMap<u64, FaceSource>,
}

impl Task {
    /// Decodes from `start` on, with no effect.
    pub fn decoding_from(start: Option<Time>) -> Self {
        Self {
            stack: Stack::conversion(),
            cut: Cut { start, end: None },
            ..Self::default()
        }
    }

    pub(super) fn for_track(&self, track: &CodedTrack) -> Self {
        let mut task = self.clone();
        task.stack.faces = self.track_faces.get(&track.id).cloned();
        task.stack.full_size = track.full_size;
        task
    }
}

/// All that the parts of one track's pipeline share.
pub struct Setup {
    pub track: u64,
    /// The caps of the track in its container.
    pub input_caps: gst::Caps,
    pub description: Description,
    /// 0 if it is unknown.
    pub frames: u64,
    /// The size of the largest frame, if an earlier attempt found one larger than the first.
    pub largest_size: Option<[u32; 2]>,
    pub target: Target,
    pub task: Task,
    pub file: MediaFile,
}

impl Setup {
    pub fn warn(&self, warning: impl Into<Warning>) {
        self.file.monitor.warn(warning);
    }

    /// Estimates how many frames are filtered, if the file or the cut tells.
    pub fn frames_to_filter(&self, rate: Rate) -> Option<u64> {
        let Cut { start, end } = self.task.cut;
        let end = end.into_iter().chain(self.description.stated_length).min();
        let length = end.map(|end| (end - start.unwrap_or(0)).max(0));
        let in_cut = length.map(|length| (length / rate.frame_duration()).unsigned_abs());
        let in_track = Some(self.frames).filter(|&frames| frames > 0);
        in_cut.into_iter().chain(in_track).min()
    }

    /// The variant of a ProRes input, such as "hq". `matroskademux` calls it `format`.
    pub fn prores_variant(&self) -> Option<&str> {
        let fields = self.input_caps.structure(0)?;
        fields.get("variant").or(fields.get("format")).ok()
    }
}
