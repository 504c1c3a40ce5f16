//! Makes the command line with which FFmpeg writes a [`Mapping`].
//!
//! Input 0 is the pipe with the filtered video. The input file follows once for each carried stream,
//! so that a pause in one does not make FFmpeg read the others ahead.

use std::path::Path;

use anyhow::Result;
use frame::time::SECOND;
use remux::Container;
use remux::codec::{H264, H265};

use super::carried::{Carried, OPEN_END, Passage};
use super::mapping::{Content, MappedTrack, Mapping};
use super::tags;
use crate::transcode::ffmpeg::{Arguments, Kind, Stream, Survey};
use crate::transcode::format::Reader;
use crate::transcode::muxers::{Family, Muxer};
use crate::transcode::video::Transcoder;

pub fn of(
    mapping: &Mapping,
    videos: &[Transcoder],
    survey: &Survey,
    passage: &Passage,
    output: &Path,
) -> Result<Arguments> {
    let muxer = passage.muxer;
    let mut arguments = Arguments::ffmpeg();
    arguments.add("-y -copyts -progress pipe:1 -max_error_rate 0");
    arguments.add("-protocol_whitelist pipe -f matroska -i pipe:0");
    for track in &mapping.tracks {
        if let Content::Carried(carried) = &track.content {
            add_input(&mut arguments, carried, passage)?;
        }
    }
    arguments.add("-map_metadata:g -1 -map_metadata:s -1 -map_chapters 0");
    arguments.add(muxer.options);
    let mut input = 0;
    for (index, track) in mapping.tracks.iter().enumerate() {
        match &track.content {
            Content::Video(number) => {
                add_video(&mut arguments, index, *number, &videos[*number], muxer)
            }
            Content::Carried(carried) => {
                input += 1;
                let stream = if carried.precut.is_some() {
                    0
                } else {
                    carried.stream.index
                };
                arguments.add(&format!("-map {input}:{stream}"));
                add_carried(&mut arguments, index, carried, muxer);
            }
        }
        add_flags_and_tags(&mut arguments, index, track, muxer);
    }

    for setting in tags::settings(&mapping.tags) {
        arguments.add("-metadata").value(setting);
    }
    if muxer.family == Family::QuickTime && tags::need_keys(&mapping.tags) {
        arguments.add("-movflags +faststart+use_metadata_tags");
    }
    if !passage.file.source.strip_metadata
        && let Some(code) = tags::time_code(survey, videos[0].first_time(), videos[0].stated_rate)
    {
        arguments.add("-timecode").value(code);
    }
    let is_joined = survey.streams.iter().any(|stream| !stream.joins.is_empty());
    if passage.end < OPEN_END && !is_joined {
        // The streams are cut exactly by their filters. This only spares FFmpeg the rest of the file.
        arguments.add(&format!("-t {:.6}", passage.seconds(passage.end + SECOND)));
    }
    arguments.file(output)?;
    Ok(arguments)
}

/// Writes one carried stream to a file of its own.
pub fn of_one(
    carried: &Carried,
    passage: &Passage,
    muxer: &Muxer,
    output: &Path,
) -> Result<Arguments> {
    let mut arguments = Arguments::ffmpeg();
    arguments.add("-y -copyts -progress pipe:1");
    add_input(&mut arguments, carried, passage)?;
    let stream = carried.stream.index;
    arguments.add(&format!(
        "-map 0:{stream} -map_metadata -1 -map_chapters -1 {}",
        muxer.options
    ));
    add_carried(&mut arguments, 0, carried, muxer);
    arguments.file(output)?;
    Ok(arguments)
}

fn add_input(arguments: &mut Arguments, carried: &Carried, passage: &Passage) -> Result<()> {
    if let Some(path) = &carried.precut {
        return arguments.input_at(path).map(drop);
    }
    let stream = carried.stream;
    let has_index = matches!(passage.file.format.reader, Reader::Container(container) if container != Container::Avi);
    // A seek spares the decoding of earlier sound. Copied packets are counted from the file's start.
    let is_decoded = stream.codec_type == Kind::Audio && carried.encoder.is_some();
    if has_index && is_decoded && passage.start > 2 * SECOND && stream.joins.is_empty() {
        let early = passage.start / SECOND - 1;
        arguments.add(&format!("-seek_timestamp 1 -noaccurate_seek -ss {early}"));
    }
    arguments.add(&format!("-itsoffset {:.6}", passage.seconds(0)));
    if stream.is_webvtt_as_subrip {
        arguments.add(&format!("-c:{} subrip", stream.index));
    }
    arguments.input(passage.file).map(drop)
}

/// `index` counts the output's tracks, and `number` the videos in the pipe.
fn add_video(
    arguments: &mut Arguments,
    index: usize,
    number: usize,
    video: &Transcoder,
    muxer: &Muxer,
) {
    let rate = video.stated_rate.0;
    arguments.add(&format!(
        "-map 0:{number} -c:{index} copy -r:{index} {rate}"
    ));
    let codec = video.codec();
    if muxer.has_start_codes && [&H264, &H265].contains(&codec) {
        let name = if *codec == H264 { "h264" } else { "hevc" };
        arguments.add(&format!("-bsf:{index} {name}_mp4toannexb"));
    }
    if muxer.family == Family::QuickTime && *codec == H265 {
        // Apple's players take no other tag.
        arguments.add(&format!("-tag:{index} hvc1"));
    }
    if muxer.family == Family::QuickTime && number == 0 {
        // Every frame of a constant rate gets an exact time, and any other one within 0.1 ms.
        let numerator = rate.numer().unsigned_abs();
        let scale = numerator * 10_000u32.div_ceil(numerator);
        arguments.add(&format!("-video_track_timescale {scale}"));
    }
}

fn add_carried(arguments: &mut Arguments, index: usize, carried: &Carried, muxer: &Muxer) {
    let stream = carried.stream;
    let codec = carried.encoder.as_deref().unwrap_or("copy");
    arguments.add(&format!("-copyinkf:{index} -c:{index} {codec}"));
    if !carried.filters.is_empty() {
        arguments
            .add(&format!("-filter:{index}"))
            .value(carried.filters.join(","));
    }
    if carried.bitstream_filters.is_empty() {
        return;
    }
    arguments
        .add(&format!("-bsf:{index}"))
        .value(carried.bitstream_filters.join(","));
    // Before version 6.1, these filters get packets in the muxer's time base, but are told another.
    let clock_rate = muxer.clock_rate.or(stream.sample_rate()).unwrap_or(1000);
    arguments.add(&format!("-time_base:{index} 1/{clock_rate}"));
    if stream.codec_type == Kind::Audio && carried.encoder.is_some() {
        arguments.add(&format!("-enc_time_base:{index} 1/{clock_rate}"));
    }
}

fn add_flags_and_tags(arguments: &mut Arguments, index: usize, track: &MappedTrack, muxer: &Muxer) {
    // Without a disposition, FFmpeg makes the first track of each kind the default.
    let flags = track.stream.map_or(vec!["default"], Stream::flags);
    let disposition = [&["0"], &flags[..]].concat().join("+");
    arguments.add(&format!("-disposition:{index} {disposition}"));
    let mut tags = track.tags.clone();
    if muxer.family != Family::QuickTime {
        tags.remove("handler_name");
    } else if let Some(title) = track.tags.get("title") {
        // Players of MP4 show this as the track's name.
        tags.insert("handler_name".into(), title.clone());
    }
    for setting in tags::settings(&tags) {
        arguments
            .add(&format!("-metadata:s:{index}"))
            .value(setting);
    }
}
