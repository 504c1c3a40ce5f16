//! The one check of an output before it gets its name: what it has, against what it was meant to have.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use frame::time::{self, MILLISECOND, Time};
use remux::file::{Salvageable, Source};
use remux::{Remuxer, TrackKind};

use super::ffmpeg::{Kind, Stream, Survey, Tags};
use super::format::{FileFormat, Reader};
use super::read::first_video;
use super::video::Tally;
use super::{MediaFile, still};
use crate::monitor::{Monitor, PackagingLoss};

/// Encoders pad sound to whole packets, and not every container says how long a packet is.
const SOUND_TOLERANCE: Time = 250 * MILLISECOND;
/// Containers round the times of frames, and FFmpeg estimates some of them.
const VIDEO_TOLERANCE: Time = 100 * MILLISECOND;
/// FFmpeg's name for each kind of side data that a player needs, and the name for messages.
const SIDE_DATA: [(&str, &str); 3] = [
    ("Spherical Mapping", "360° projection"),
    ("Stereo 3D", "3D layout"),
    ("DOVI configuration record", "Dolby Vision"),
];

/// The frames, length, tracks and tags of a file.
#[derive(Default)]
pub struct Outline {
    pub tracks: Vec<TrackOutline>,
    pub tags: Tags,
    pub chapters: usize,
    /// What FFmpeg has logged, which may explain a difference, if it has written the file.
    pub ffmpeg_log: Option<String>,
}

#[derive(Clone)]
pub struct TrackOutline {
    /// For messages.
    pub name: String,
    pub kind: TrackKind,
    /// Counted for video, and for all that the remuxer copies. FFmpeg may regroup other packets.
    pub packets: Option<u64>,
    pub is_empty: bool,
    /// For video, the time from its first frame to its last. For sound from FFmpeg, the time from
    /// the first frame to the sound's end. `None` if it is not compared.
    pub end: Option<Time>,
    pub channels: u32,
    pub flags: Vec<String>,
    pub side_data: Vec<&'static str>,
    pub tags: Tags,
}

impl Default for TrackOutline {
    fn default() -> Self {
        Self {
            name: "video".into(),
            kind: TrackKind::Video,
            packets: None,
            is_empty: false,
            end: None,
            channels: 0,
            flags: Vec::new(),
            side_data: Vec::new(),
            tags: Tags::new(),
        }
    }
}

impl TrackOutline {
    pub fn video(tally: &Tally) -> Self {
        Self {
            packets: Some(tally.frames),
            end: Some(tally.length()),
            ..Self::default()
        }
    }

    fn has_language(&self) -> bool {
        let mut tags = self.tags.iter();
        tags.any(|(name, value)| name.eq_ignore_ascii_case("language") && value != "und")
    }

    /// Describes a stream without its times.
    pub fn of_stream(stream: &Stream) -> Self {
        let is_stated = |kind| {
            stream
                .side_data(kind)
                .is_some_and(|data| data["type"] != "2D")
        };
        Self {
            kind: match stream.codec_type {
                Kind::Video => TrackKind::Video,
                Kind::Audio => TrackKind::Audio,
                Kind::Subtitle => TrackKind::Subtitles,
                Kind::Attachment | Kind::Data => TrackKind::Data,
            },
            channels: stream.channels,
            flags: stream.flags().into_iter().map(String::from).collect(),
            side_data: SIDE_DATA
                .iter()
                .filter(|(kind, _)| is_stated(kind))
                .map(|(_, name)| *name)
                .collect(),
            tags: stream.tags.clone(),
            ..Self::default()
        }
    }
}

impl Outline {
    /// A file that holds only so many frames.
    pub fn of_frames(frames: u64) -> Self {
        let video = TrackOutline {
            packets: Some(frames),
            ..TrackOutline::default()
        };
        Self {
            tracks: vec![video],
            ..Self::default()
        }
    }

    pub fn of_remuxer(remuxer: &dyn Remuxer) -> Result<Self> {
        let tracks = (1..)
            .zip(remuxer.summary()?)
            .map(|(number, track)| TrackOutline {
                name: format!("track {number}"),
                kind: track.kind,
                packets: Some(track.packets),
                end: Some(track.length),
                ..TrackOutline::default()
            });
        Ok(Self {
            tracks: tracks.collect(),
            ..Self::default()
        })
    }

    fn of_survey(survey: Survey) -> Self {
        let first_frame = survey
            .videos()
            .next()
            .and_then(Stream::extent)
            .map_or(0, |times| times.start);
        let outline = |stream: &Stream| {
            let times = stream.shown_packets().map(|packet| packet.time);
            let length = times
                .clone()
                .max()
                .zip(times.min())
                .map(|(last, first)| last - first);
            let end = stream.extent().map(|times| times.end - first_frame);
            TrackOutline {
                packets: Some(stream.shown_packets().count() as u64),
                is_empty: stream.packets.is_empty(),
                end: if stream.codec_type == Kind::Video {
                    length
                } else {
                    end
                },
                ..TrackOutline::of_stream(stream)
            }
        };
        Self {
            tracks: survey.streams.iter().map(outline).collect(),
            chapters: survey.chapters.len(),
            tags: survey.format.tags,
            ffmpeg_log: None,
        }
    }

    /// Reads `file` with the program that has written it, so that the check needs no other.
    fn read_back(&self, file: &MediaFile) -> Result<Self> {
        match file.format.reader {
            _ if self.ffmpeg_log.is_some() => Survey::of(file, None).map(Self::of_survey),
            Reader::Container(container) => {
                Self::of_remuxer(&*container.open(file.source.clone())?)
            }
            _ if file.format.is_image() => still::check(file).map(|()| Self::of_frames(1)),
            _ => {
                let mut track = first_video(file, None)?;
                if track.frames == 0 {
                    track.frames = track
                        .packets
                        .try_fold(0, |count, frame| frame.map(|_| count + 1))?;
                }
                Ok(Self::of_frames(track.frames))
            }
        }
    }

    /// Reads the output at `path`, which should have this outline. Fails if a track whose packets
    /// were counted differs, and names any other difference as a loss.
    pub fn check(&self, path: &Path, format: &'static FileFormat, monitor: &Monitor) -> Result<()> {
        let source = Source::new(path);
        let file = MediaFile::new(source, format, Arc::new(monitor.aside()));
        let outcome = self
            .read_back(&file)
            .and_then(|found| self.compare(&found, format, monitor));
        let mut failure = format!("The new {} file is faulty, and is not kept", format.name);
        if let Some(log) = self.ffmpeg_log.as_ref().filter(|log| !log.is_empty()) {
            failure += &format!(" ({log})");
        }
        // --salvage is for inputs, so its advice is left out.
        outcome
            .map_err(Salvageable::without_advice)
            .context(failure)
    }

    fn compare(&self, found: &Self, format: &FileFormat, monitor: &Monitor) -> Result<()> {
        let mut unmatched = Vec::from_iter(&found.tracks);
        let mut lost_tags = Vec::from_iter(missing_tags(&self.tags, found));
        for meant in &self.tracks {
            let index = unmatched.iter().position(|track| track.kind == meant.kind);
            let track = index.map(|index| unmatched.remove(index));
            match track.filter(|track| meant.is_empty || !track.is_empty) {
                Some(track) => compare_tracks(meant, track, monitor)?,
                None if meant.packets.is_some() => bail!("It lacks the {}.", meant.name),
                None => monitor.warn(PackagingLoss::UnwritableTrack {
                    track: meant.name.clone(),
                    format: format.name.into(),
                }),
            }
            lost_tags.extend(missing_tags(&meant.tags, found));
        }
        lost_tags.sort_unstable();
        lost_tags.dedup();
        if !lost_tags.is_empty() {
            monitor.warn(PackagingLoss::Tags {
                names: lost_tags,
                format: format.name.into(),
            });
        }
        if found.chapters < self.chapters {
            monitor.warn(PackagingLoss::Chapters {
                lost: self.chapters - found.chapters,
                all: self.chapters,
            });
        }
        Ok(())
    }
}

fn compare_tracks(meant: &TrackOutline, found: &TrackOutline, monitor: &Monitor) -> Result<()> {
    let track = || meant.name.clone();
    if let Some((meant, found)) = meant.packets.zip(found.packets) {
        ensure!(
            meant == found,
            "Its {} has {found} of {meant} frames.",
            track()
        );
    }
    if let Some(due) = meant.end {
        let end = found.end.unwrap_or(0);
        let [end_seconds, due_seconds] = [end, due].map(time::seconds);
        if meant.packets.is_some() {
            ensure!(
                (end - due).abs() <= VIDEO_TOLERANCE,
                "Its {} lasts {end_seconds} s, and not {due_seconds} s.",
                track()
            );
        } else if (end - due).abs() > SOUND_TOLERANCE {
            monitor.warn(PackagingLoss::SoundLength {
                track: track(),
                end: end_seconds,
                due: due_seconds,
            });
        }
    }
    if found.channels < meant.channels {
        monitor.warn(PackagingLoss::Channels {
            track: track(),
            old: meant.channels,
            new: found.channels,
        });
    }
    let flags = meant
        .flags
        .iter()
        .filter(|flag| !found.flags.contains(flag));
    let mut lost = Vec::from_iter(flags.map(|flag| format!("flag {flag:?}")));
    let side_data = meant
        .side_data
        .iter()
        .filter(|name| !found.side_data.contains(name));
    lost.extend(side_data.map(ToString::to_string));
    if meant.has_language() && !found.has_language() {
        lost.push("language".into());
    }
    for property in lost {
        monitor.warn(PackagingLoss::Property {
            track: track(),
            property,
        });
    }
    Ok(())
}

/// Containers rename tags, reformat them and move them between the file and its tracks, so a tag
/// counts as kept if its name or its value is anywhere in `found`.
fn missing_tags(meant: &Tags, found: &Outline) -> impl Iterator<Item = String> {
    let is_found = move |name: &str, value: &str| {
        let mut all = found
            .tracks
            .iter()
            .flat_map(|track| &track.tags)
            .chain(&found.tags);
        ["handler_name", "language"].contains(&&*name.to_lowercase())
            || all.any(|(other, text)| other.eq_ignore_ascii_case(name) || text == value)
    };
    meant
        .iter()
        .filter(move |(name, value)| !is_found(name, value))
        .map(|(name, _)| name.to_lowercase())
}
