//! Has FFmpeg join the filtered video, which it gets through a pipe, with the input's other streams.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use frame::time::{Cut, MILLISECOND, ROUNDING, SECOND, Time};
use remux::codec::{H264, H265};
use remux::{Timing, live};

use super::carried::{OPEN_END, Passage};
use super::mapping::{Content, MappedTrack, Mapping};
use super::{tags, viewing};
use crate::monitor::{Monitor, PackagingLoss};
use crate::transcode::MediaFile;
use crate::transcode::ffmpeg::{Arguments, Kind, Survey};
use crate::transcode::format::{Format, Reader};
use crate::transcode::muxers::{Family, Muxer};
use crate::transcode::outline::{Outline, TrackOutline};
use crate::transcode::read::Videos;
use crate::transcode::video::{self, Rate, Target, Task, Transcoder};

/// Writes a cut or a conversion of `file` to the file at `output`.
pub fn package(
    file: &MediaFile,
    to: &'static Format,
    muxer: &'static Muxer,
    task: &Task,
    output: &Path,
) -> Result<Outline> {
    video::transcode(file, task, |start| {
        let mut input = Videos::open(file, task.cut.end)?;
        if muxer.has_single_video {
            input.tracks.truncate(1);
        }
        file.monitor.expect_frames(input.frames_in(task.cut));
        let origin = input.tracks[0].description.clock.origin;
        let target = Target::Packaged {
            name: to.name,
            muxer,
            is_same_format: file.format == to,
        };
        let (survey, videos) = thread::scope(|scope| {
            // FFmpeg surveys the file while the encoders fill.
            let survey = thread::Builder::new().spawn_scoped(scope, || match input.survey {
                Some(survey) => Ok(survey),
                None if matches!(file.format.reader, Reader::Container(_)) => {
                    Survey::of(file, task.cut.end)
                }
                None => Ok(Survey::default()),
            })?;
            let videos = input
                .tracks
                .into_iter()
                .map(|track| start(track, target.clone()));
            let videos = videos.collect::<Result<Vec<_>>>()?;
            anyhow::Ok((
                survey.join().ok().context("The survey has failed.")??,
                videos,
            ))
        })?;

        let passage = Passage {
            file,
            to,
            muxer,
            start: origin + start_of_output(&videos, &survey, task.cut, origin, muxer),
            is_start_cut: task.cut.start.is_some(),
            end: task
                .cut
                .end
                .map_or(OPEN_END, |end| origin + end)
                .min(end_of_recording(&survey, file)),
        };
        let mapping = Mapping::new(&survey, videos.len(), &passage)?;
        let arguments = arguments(&mapping, &videos, &survey, &passage, output)?;
        let tallies = Vec::from_iter(videos.iter().map(|video| video.tally.clone()));
        let first_frame = origin + videos[0].first_time();
        let size = [
            videos[0].video_info().width(),
            videos[0].video_info().height(),
        ];
        let rate = videos[0].stated_rate.0;
        let complaint = run(
            arguments,
            &mapping,
            videos,
            passage.start - origin,
            output,
            &file.monitor,
            || {
                format!(
                    "FFmpeg cannot write this video of {}x{} at {rate} frames a second as {}",
                    size[0], size[1], to.name
                )
            },
        )?;

        let videos = Vec::from_iter(
            tallies
                .iter()
                .map(|tally| TrackOutline::video(&tally.lock())),
        );
        report_unread_sound(&survey, first_frame + videos[0].end.unwrap_or(0), file);
        let tracks = mapping
            .tracks
            .into_iter()
            .map(|track| outline_of(track, &videos, first_frame, &passage));
        Ok(Outline {
            tracks: tracks.collect(),
            tags: mapping.tags,
            chapters: mapping.chapters.len(),
            complaint,
        })
    })
}

/// The output starts with its first frame, or with sound that is well before that.
fn start_of_output(
    videos: &[Transcoder],
    survey: &Survey,
    cut: Cut,
    origin: Time,
    muxer: &Muxer,
) -> Time {
    let first_frame = videos.iter().map(Transcoder::first_time).min().unwrap_or(0);
    let sound = survey
        .start_of_sound()
        .map(|time| (time - origin).max(cut.start.unwrap_or(0)));
    let lead = videos[0]
        .stated_rate
        .frame_duration()
        .max(100 * MILLISECOND);
    sound
        .filter(|&sound| muxer.has_timestamps && sound < first_frame - lead)
        .unwrap_or(first_frame)
}

/// Without `--salvage` the remuxer reads only the first of joined recordings, while FFmpeg reads on.
fn end_of_recording(survey: &Survey, file: &MediaFile) -> Time {
    let stops = matches!(file.format.reader, Reader::Container(_)) && !file.source.salvage;
    let video = survey.videos().next().filter(|_| stops);
    let join = video.and_then(|video| Some(video.packets[video.joins.first()?.packet].time));
    join.unwrap_or(OPEN_END)
}

/// The remuxer may find frames past the place where FFmpeg stops, as in joined AVI files.
fn report_unread_sound(survey: &Survey, last_frame: Time, file: &MediaFile) {
    let end = survey
        .streams
        .iter()
        .filter_map(|stream| Some(stream.extent()?.end))
        .max();
    if survey.start_of_sound().is_some() && end.is_some_and(|end| end + SECOND / 2 < last_frame) {
        file.monitor.warn(PackagingLoss::UnreadSound);
    }
}

fn outline_of(
    track: MappedTrack,
    videos: &[TrackOutline],
    first_frame: Time,
    passage: &Passage,
) -> TrackOutline {
    let mut outline = track
        .stream
        .map(TrackOutline::of_stream)
        .unwrap_or_default();
    match track.content {
        Content::Video(index) => {
            outline.packets = videos[index].packets;
            outline.end = videos[index].end;
        }
        Content::Carried(carried) => {
            outline.packets = None;
            outline.end = carried.end.map(|end| end - first_frame);
        }
    }
    if !passage.is_same_format() {
        outline.flags.retain(|flag| flag != "default");
    }
    outline.name = track.name;
    outline.tags = track.tags;
    outline
}

fn arguments(
    mapping: &Mapping,
    videos: &[Transcoder],
    survey: &Survey,
    passage: &Passage,
    output: &Path,
) -> Result<Arguments> {
    let Passage { file, muxer, .. } = passage;
    let is_joined = survey.streams.iter().any(|stream| !stream.joins.is_empty());
    let mut arguments = Arguments::ffmpeg();
    arguments.add("-y -copyts -progress pipe:1 -protocol_whitelist pipe -f matroska -i pipe:0");
    // Each stream has an input of its own, so that a pause in one does not make FFmpeg read the others ahead.
    for track in &mapping.tracks {
        if let (Content::Carried(_), Some(stream)) = (&track.content, track.stream) {
            let has_index = matches!(file.format.reader, Reader::Container(container) if container != remux::Container::Avi);
            if has_index && passage.is_start_cut && !is_joined && stream.codec_type == Kind::Audio {
                let early = (passage.start - SECOND).max(0) as f64 / SECOND as f64;
                arguments.add(&format!(
                    "-seek_timestamp 1 -noaccurate_seek -ss {early:.6}"
                ));
            }
            arguments
                .add(&format!("-itsoffset {:.6}", passage.seconds(0)))
                .input(&file.source.path)?;
        }
    }
    arguments
        .add("-map_metadata:g -1 -map_metadata:s -1 -map_chapters 0")
        .add(muxer.options);
    let mut input = 0;
    for (index, track) in mapping.tracks.iter().enumerate() {
        match &track.content {
            Content::Video(video) => {
                add_video(&mut arguments, index, *video, &videos[*video], muxer)
            }
            Content::Carried(carried) => {
                input += 1;
                let stream = track.stream.map_or(0, |stream| stream.index);
                arguments.add(&format!(
                    "-map {input}:{stream} -copyinkf:{index} -c:{index} {}",
                    carried.codec
                ));
                for (option, chain) in [
                    ("filter", &carried.filters),
                    ("bsf", &carried.bitstream_filters),
                ] {
                    if !chain.is_empty() {
                        arguments
                            .add(&format!("-{option}:{index}"))
                            .value(chain.join(","));
                    }
                }
            }
        }
        let flags = track
            .stream
            .map_or(vec!["default"], |stream| stream.flags());
        arguments.add(&format!(
            "-disposition:{index} {}",
            [&["0"], &flags[..]].concat().join("+")
        ));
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
    for setting in tags::settings(&mapping.tags) {
        arguments.add("-metadata").value(setting);
    }
    let mut all_tags = survey
        .streams
        .iter()
        .map(|stream| &stream.tags)
        .chain([&survey.format.tags]);
    let time_code = all_tags
        .find_map(|tags| tags.get("timecode"))
        .filter(|_| !file.source.strip_metadata);
    if let Some(code) = time_code
        .and_then(|code| tags::later_time_code(code, videos[0].first_time(), videos[0].stated_rate))
    {
        arguments.add("-timecode").value(code);
    }
    if muxer.family == Family::QuickTime && tags::need_keys(&mapping.tags) {
        arguments.add("-movflags +faststart+use_metadata_tags");
    }
    if passage.end < OPEN_END && !is_joined {
        // The streams are cut exactly by their filters. This only spares FFmpeg the rest of the file.
        arguments.add(&format!("-t {:.6}", passage.seconds(passage.end + SECOND)));
    }
    arguments.file(output)?;
    Ok(arguments)
}

fn add_video(
    arguments: &mut Arguments,
    index: usize,
    in_pipe: usize,
    video: &Transcoder,
    muxer: &Muxer,
) {
    let rate = video.stated_rate.0;
    arguments.add(&format!(
        "-map 0:{in_pipe} -c:{index} copy -r:{index} {rate}"
    ));
    let codec = video.codec();
    if muxer.has_start_codes && [&H264, &H265].contains(&codec) {
        let name = if *codec == H264 { "h264" } else { "hevc" };
        arguments.add(&format!("-bsf:{index} {name}_mp4toannexb"));
    }
    if muxer.family == Family::QuickTime {
        if *codec == H265 {
            // Apple's players take no other tag.
            arguments.add(&format!("-tag:{index} hvc1"));
        }
        if in_pipe == 0 {
            // Every frame of a constant rate gets an exact time, and any other one within 0.1 ms.
            let numerator = rate.numer().unsigned_abs();
            arguments.add(&format!(
                "-video_track_timescale {}",
                numerator * 10_000u32.div_ceil(numerator)
            ));
        }
    }
}

/// Sends the frames, with `start` as their time 0, and returns the errors that FFmpeg has survived.
fn run(
    arguments: Arguments,
    mapping: &Mapping,
    videos: Vec<Transcoder>,
    start: Time,
    output: &Path,
    monitor: &Monitor,
    failure: impl Fn() -> String,
) -> Result<String> {
    let mut tracks = Vec::new();
    for (index, video) in videos.iter().enumerate() {
        let mapped = mapping
            .tracks
            .iter()
            .find(|track| matches!(track.content, Content::Video(own) if own == index));
        let stream = mapped.and_then(|track| track.stream);
        tracks.push(video.live_track(stream.map(viewing::of).unwrap_or_default())?);
    }
    let header = live::start(tracks, &mapping.chapters)?;
    let (mut process, progress) = arguments.start()?;
    let mut pipe = process.take_input()?;
    thread::scope(|scope| {
        let (is_running, ended) = mpsc::channel::<()>();
        // FFmpeg reports its progress while it skips sound, but not while it moves an MP4's index to the front.
        thread::Builder::new().spawn_scoped(scope, move || {
            BufReader::new(progress)
                .split(b'\n')
                .for_each(|_| monitor.heartbeat());
            drop(is_running);
        })?;
        let is_sent = pipe.write_all(&header).is_ok() && {
            let sent = send_frames(videos, start, &mut pipe);
            if sent.is_err() {
                drop(process);
                return sent.map(|_| String::new());
            }
            sent?
        };
        drop(pipe);
        let mut modified = None;
        while ended.recv_timeout(Duration::from_secs(1) / 2) == Err(RecvTimeoutError::Timeout) {
            let now = output.metadata().and_then(|file| file.modified()).ok();
            if std::mem::replace(&mut modified, now) != now {
                monitor.heartbeat();
            }
        }
        let complaint = process.finish().with_context(&failure)?;
        anyhow::ensure!(is_sent, "{}: {complaint}.", failure());
        Ok(complaint)
    })
}

/// Interleaves the tracks. Returns `false` if FFmpeg has stopped reading.
fn send_frames(videos: Vec<Transcoder>, start: Time, pipe: &mut impl Write) -> Result<bool> {
    let mut tracks = Vec::new();
    for video in videos {
        tracks.push((video.first_time(), video.stated_rate, video.peekable()));
    }
    loop {
        let next_times = tracks
            .iter_mut()
            .enumerate()
            .filter_map(|(index, (.., frames))| {
                Some((
                    frames
                        .peek()?
                        .as_ref()
                        .map_or(Time::MIN, |frame| frame.time),
                    index,
                ))
            });
        let Some((_, index)) = next_times.min() else {
            return Ok(true);
        };
        let (first_time, rate, frames) = &mut tracks[index];
        let mut encoded = frames.next().context("There is no frame.")??;
        encoded.frame.timing = Timing {
            time: *first_time - start + snapped(encoded.time - *first_time, *rate),
            duration: Some(encoded.duration as u64),
        };
        if pipe
            .write_all(&live::cluster(index, &encoded.frame))
            .is_err()
        {
            return Ok(false);
        }
    }
}

/// Undoes the rounding of a container that stores milliseconds, which would make the rate variable.
fn snapped(time: Time, rate: Rate) -> Time {
    let number = rate.number_at(gst::ClockTime::from_nseconds(time.max(0) as u64));
    let exact = rate.time_of(number).nseconds() as Time;
    if (exact - time).abs() <= 2 * ROUNDING {
        exact
    } else {
        time
    }
}
