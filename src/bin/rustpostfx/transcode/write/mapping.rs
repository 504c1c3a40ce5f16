//! Decides what becomes of each stream, tag and chapter of the input, and names what is left out.

use anyhow::Result;
use remux::live::Chapter;
use remux::{Container, Loss, hidden_images, location};

use super::carried::{Carried, Passage};
use super::{sound, tags};
use crate::monitor::PackagingLoss;
use crate::transcode::MediaFile;
use crate::transcode::ffmpeg::{self, Kind, Stream, Survey, Tags};
use crate::transcode::format::{FileFormat, Reader};
use crate::transcode::muxers::{Family, Names};

const TEXT_CODECS: Names = Names("subrip ass ssa webvtt mov_text text");

/// What the output has.
pub struct Mapping<'a> {
    /// In the output's order.
    pub tracks: Vec<MappedTrack<'a>>,
    pub tags: Tags,
    /// With the output's times.
    pub chapters: Vec<Chapter>,
}

pub struct MappedTrack<'a> {
    /// For messages.
    pub name: String,
    /// The input's stream. The video of Y4M and GIF has none.
    pub stream: Option<&'a Stream>,
    pub tags: Tags,
    pub content: Content<'a>,
}

pub enum Content<'a> {
    /// The filtered video with this index.
    Video(usize),
    Carried(Carried<'a>),
}

impl<'a> Mapping<'a> {
    /// `has_frames` says for each video track that was started whether it has any within the passage.
    pub fn new(survey: &'a Survey, has_frames: &[bool], passage: &Passage) -> Result<Self> {
        let source = &passage.file.source;
        let mut tracks = Vec::new();
        let mut next_video = 0..has_frames.iter().filter(|has_any| **has_any).count();
        let mut has_frames = has_frames.iter();
        let mut has_audio = false;
        for (name, stream) in tracks_of(survey, passage.file) {
            let content = match stream.codec_type {
                Kind::Video if stream.is_video() && stream.width > 0 => match has_frames.next() {
                    Some(true) => next_video.next().map(Content::Video),
                    Some(false) => empty(&name, passage.file),
                    None => unwritable(&name, passage.file, passage.to),
                },
                Kind::Video => begins_late(passage.file),
                Kind::Audio if stream.channels == 0 => begins_late(passage.file),
                Kind::Audio
                    if stream.codec_name.is_empty()
                        || has_audio && passage.muxer.has_single_audio =>
                {
                    unwritable(&name, passage.file, passage.to)
                }
                Kind::Audio => sound::carry(stream, &name, passage)?.map(Content::Carried),
                Kind::Attachment => carry_attachment(stream, &name, passage).map(Content::Carried),
                Kind::Subtitle | Kind::Data => {
                    carry_timed(stream, &name, passage)?.map(Content::Carried)
                }
            };
            if let Some(content) = content {
                has_audio |= stream.codec_type == Kind::Audio;
                let tags = tags::kept(&stream.tags, true, source);
                tracks.push(MappedTrack {
                    name,
                    stream: Some(stream),
                    tags,
                    content,
                });
            }
        }
        tracks.extend(next_video.map(|index| MappedTrack {
            name: format!("video track {}", index + 1),
            stream: None,
            tags: Tags::new(),
            content: Content::Video(index),
        }));
        if passage.muxer.has_single_video {
            tracks.sort_by_key(|track| !matches!(track.content, Content::Video(_)));
        }
        Ok(Self {
            tracks,
            tags: tags::kept(&survey.format.tags, false, source),
            chapters: chapters(survey, passage),
        })
    }
}

/// Names the losses of a format that holds one video and nothing else.
pub fn report_all_but_first_video(survey: &Survey, file: &MediaFile, to: &FileFormat) {
    let first = survey.videos().next().map(|video| video.index);
    for (name, stream) in tracks_of(survey, file) {
        if Some(stream.index) != first {
            unwritable::<()>(&name, file, to);
        }
    }
    let names = Vec::from_iter(tags::kept(&survey.format.tags, false, &file.source).into_keys());
    if !names.is_empty() {
        file.monitor.warn(PackagingLoss::Tags {
            names,
            format: to.name.into(),
        });
    }
    let all = survey.chapters.len();
    if all > 0 {
        file.monitor
            .warn(PackagingLoss::Chapters { lost: all, all });
    }
}

/// Returns the streams that may go into an output, each with a name such as "audio track 2 (ac3)".
fn tracks_of<'a>(survey: &'a Survey, file: &MediaFile) -> Vec<(String, &'a Stream)> {
    if !survey.late_streams.is_empty() {
        begins_late::<()>(file);
    }
    let is_quicktime = matches!(
        file.format.reader,
        Reader::Container(Container::Mp4 | Container::Mov)
    );
    let mut tracks: Vec<(String, &Stream)> = Vec::new();
    for stream in &survey.streams {
        // FFmpeg writes the titles of chapters and the time code anew, and a DVD's index would be outdated.
        let is_derived = stream.codec_type == Kind::Data
            && (is_quicktime && Names("text tx3g tmcd").has(&stream.codec_tag_string)
                || stream.codec_name == "dvd_nav_packet");
        if stream.is_cover_art() {
            file.monitor.warn(Loss::HiddenImage("cover art".into()));
        } else if !is_derived {
            let kind = match stream.codec_type {
                Kind::Video => "video track",
                Kind::Audio => "audio track",
                Kind::Subtitle => "subtitle track",
                Kind::Attachment => "attachment",
                Kind::Data => "data track",
            };
            let number = 1 + tracks
                .iter()
                .filter(|(_, other)| other.codec_type == stream.codec_type)
                .count();
            tracks.push((format!("{kind} {number} ({})", codec_of(stream)), stream));
        }
    }
    tracks
}

/// The codec, or else what tells the stream from others.
fn codec_of(stream: &Stream) -> &str {
    match &*stream.codec_name {
        _ if stream.codec_type == Kind::Attachment => stream
            .tags
            .get("mimetype")
            .map_or("unknown", String::as_str),
        "" | "bin_data" if stream.codec_tag_string.starts_with('[') => "unknown",
        "" | "bin_data" => &stream.codec_tag_string,
        name => name,
    }
}

fn unwritable<T>(name: &str, file: &MediaFile, to: &FileFormat) -> Option<T> {
    file.monitor.warn(PackagingLoss::UnwritableTrack {
        track: name.into(),
        format: to.name.into(),
    });
    None
}

fn empty<T>(name: &str, file: &MediaFile) -> Option<T> {
    file.monitor
        .warn(PackagingLoss::EmptyTrack { track: name.into() });
    None
}

fn begins_late<T>(file: &MediaFile) -> Option<T> {
    file.monitor.warn(PackagingLoss::LateTrack);
    None
}

fn carry_attachment<'a>(stream: &'a Stream, name: &str, passage: &Passage) -> Option<Carried<'a>> {
    let tag = |name| stream.tags.get(name).map_or("", String::as_str);
    if !remux::may_keep_attachment(
        tag("filename"),
        tag("mimetype"),
        &stream.extradata,
        &passage.file.source,
    ) {
        return None;
    }
    if passage.muxer.family != Family::Matroska {
        return unwritable(name, passage.file, passage.to);
    }
    Some(Carried::whole(stream))
}

/// Carries subtitles or data. What is shown across a cut is shortened to fit.
fn carry_timed<'a>(
    stream: &'a Stream,
    name: &str,
    passage: &Passage,
) -> Result<Option<Carried<'a>>> {
    let Passage { file, muxer, .. } = passage;
    let is_data = stream.codec_type == Kind::Data;
    // Cameras and drones store their position in many binary formats, so any data may hold one.
    if is_data && !location::may_keep(&file.source, || true) {
        return Ok(None);
    }
    let taken = if is_data { muxer.data } else { muxer.subtitles };
    let is_copied = taken.has(codec_of(stream));
    let encoder = muxer
        .text_encoder
        .filter(|_| !is_copied && TEXT_CODECS.has(&stream.codec_name));
    if !is_copied && encoder.is_none() {
        return Ok(unwritable(name, file, passage.to));
    }
    if !is_harmless(stream, name, file)? {
        return Ok(None);
    }
    // A bitmap subtitle has no duration, and is shown until the next packet.
    let earlier = stream
        .shown_packets()
        .take_while(|packet| packet.time < passage.start);
    let showing = earlier
        .last()
        .filter(|packet| !is_data && packet.duration == 0);
    // A packet of data covers all of its time, and cannot be shortened.
    let is_inside = |packet: &&ffmpeg::Packet| {
        (passage.touches(packet) || showing.is_some_and(|showing| showing.time == packet.time))
            && !(is_data && (packet.time < passage.start || packet.end() > passage.end))
    };
    let kept = Vec::from_iter(stream.shown_packets().filter(is_inside));
    if kept.is_empty() && !(is_copied && muxer.family == Family::Matroska) {
        return Ok(empty(name, file));
    }
    if !is_copied && matches!(&*stream.codec_name, "ass" | "ssa") || stream.is_webvtt_as_subrip {
        file.monitor
            .warn(PackagingLoss::SubtitleStyles { track: name.into() });
    }
    let mut carried = Carried::copied(stream, &kept);
    carried.encoder = encoder.map(String::from);
    let end = passage.seconds(passage.end);
    let shortening =
        format!("setts=ts='max(TS,0)':duration='min(PTS+DURATION,{end}/TB)-max(PTS,0)'");
    carried.bitstream_filters.push(shortening);
    Ok(Some(carried))
}

/// Looks for images and positions in a stream's header and packets, and names the loss if it must go.
fn is_harmless(stream: &Stream, name: &str, file: &MediaFile) -> Result<bool> {
    let header = Ok(stream.extradata.clone().into());
    let mut has_location = false;
    for data in [header]
        .into_iter()
        .chain(ffmpeg::packet_data(file, stream))
    {
        let data = data?;
        if hidden_images::contains_image(&data) {
            hidden_images::report_dropped(
                format!("{name} with an image in its data"),
                &*file.monitor,
            );
            return Ok(false);
        }
        has_location |= location::is_in(&data);
    }
    Ok(location::may_keep(&file.source, || has_location))
}

fn chapters(survey: &Survey, passage: &Passage) -> Vec<Chapter> {
    let in_output = |time: i64| time.clamp(passage.start, passage.end) - passage.start;
    let mut chapters = Vec::new();
    for chapter in &survey.chapters {
        let times = in_output(chapter.start_time)..in_output(chapter.end_time);
        if !times.is_empty() || (passage.start..passage.end).contains(&chapter.start_time) {
            let title = tags::kept(&chapter.tags, true, &passage.file.source).remove("title");
            chapters.push(Chapter {
                times,
                title: title.unwrap_or_default(),
            });
        }
    }
    chapters
}
