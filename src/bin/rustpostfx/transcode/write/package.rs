//! Has FFmpeg join the filtered video, which it gets through a pipe, with the input's other streams.

use std::path::Path;
use std::thread;

use anyhow::{Context, Result};
use frame::time::{Cut, SECOND, Time};
use remux::Container;
use remux::file::WRITING;
use tempfile::NamedTempFile;

use super::carried::{Carried, OPEN_END, Passage};
use super::mapping::{Content, MappedTrack, Mapping};
use super::{arguments, feed, stream_map};
use crate::monitor::PackagingLoss;
use crate::transcode::MediaFile;
use crate::transcode::ffmpeg::{Kind, Survey};
use crate::transcode::format::{FileFormat, Reader};
use crate::transcode::muxers::{Family, MATROSKA, MOV, Muxer};
use crate::transcode::outline::{Outline, TrackOutline};
use crate::transcode::read::Videos;
use crate::transcode::video::{self, CodedTrack, EmptyCut, Target, Task, Transcoder};

/// Writes a cut or a conversion of `file` to the file at `output`.
pub fn package(
    file: &MediaFile,
    to: &'static FileFormat,
    muxer: &'static Muxer,
    task: &Task,
    output: &Path,
) -> Result<Outline> {
    video::with_transcoders(file, task, |start_track| {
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
        let (survey, started) = start_videos(input, file, task.cut, |track| {
            start_track(track, target.clone())
        })?;
        let has_frames = Vec::from_iter(started.iter().map(Option::is_some));
        let videos = Vec::from_iter(started.into_iter().flatten());

        let cut_end = task.cut.end.map_or(OPEN_END, |end| origin + end);
        let mut passage = Passage {
            file,
            to,
            muxer,
            origin,
            start: origin + videos.iter().map(Transcoder::first_time).min().unwrap_or(0),
            is_start_cut: task.cut.start.is_some(),
            end: cut_end.min(end_of_recording(&survey, file)),
        };
        if let Some(sound) = survey.start_of_sound() {
            let sound = sound.max(origin + task.cut.start.unwrap_or(0));
            passage.include_sound(sound, videos[0].stated_rate.frame_duration());
        }
        let mut mapping = Mapping::new(&survey, &has_frames, &passage)?;
        for track in &mut mapping.tracks {
            if let Content::Carried(carried) = &mut track.content {
                precut_text(carried, &passage, output)?;
            }
        }
        let arguments = arguments::of(&mapping, &videos, &survey, &passage, output)?;
        let tallies = Vec::from_iter(videos.iter().map(|video| video.tally.clone()));
        let first_frame = origin + videos[0].first_time();
        let codec = videos[0].codec();
        let log = feed::run(arguments, &mapping, videos, &passage, output)?;
        if muxer.family == Family::QuickTime {
            // For MOV, FFmpeg writes only the languages that it has an old Macintosh code for.
            let languages = mapping
                .tracks
                .iter()
                .map(|track| track.tags.get("language"));
            remux::set_mp4_languages(output, languages)?;
        } else if muxer.family == Family::ProgramStream {
            stream_map::insert(output, codec).context(WRITING)?;
        }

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
            ffmpeg_log: Some(log),
        })
    })
}

/// Starts each track while FFmpeg surveys the file. One that has no frame within the cut gives `None`,
/// unless all do.
fn start_videos(
    input: Videos,
    file: &MediaFile,
    cut: Cut,
    start_track: impl Fn(CodedTrack) -> Result<Transcoder>,
) -> Result<(Survey, Vec<Option<Transcoder>>)> {
    thread::scope(|scope| {
        let survey = thread::Builder::new().spawn_scoped(scope, || match input.survey {
            Some(survey) => Ok(survey),
            None if matches!(file.format.reader, Reader::Container(_)) => {
                survey_container(file, cut)
            }
            None => Ok(Survey::default()),
        })?;
        let mut videos = Vec::new();
        let last = input.tracks.len() - 1;
        for (index, track) in input.tracks.into_iter().enumerate() {
            let may_be_empty = index < last || videos.iter().any(Option::is_some);
            videos.push(match start_track(track) {
                Err(error) if may_be_empty && error.is::<EmptyCut>() => None,
                started => Some(started?),
            });
        }
        let survey = survey.join().ok().context("The survey has failed.")??;
        Ok((survey, videos))
    })
}

/// Surveys a file whose video the remuxer reads, and names what FFmpeg does not see of it.
fn survey_container(file: &MediaFile, cut: Cut) -> Result<Survey> {
    if let Reader::Container(Container::Matroska | Container::WebM) = file.format.reader {
        for detail in remux::matroska_details(&file.source)? {
            file.monitor
                .warn(PackagingLoss::MatroskaDetail(detail.into()));
        }
    }
    let survey = Survey::of(file, cut.end);
    if file.source.salvage {
        return survey.context(
            "Salvage the whole file in its own container first, and then cut or convert that",
        );
    }
    survey
}

/// Subtitles that get a new codec are cut first, into a hidden file beside the output, since FFmpeg 5.1
/// loses the last one when it does both at once.
fn precut_text(carried: &mut Carried, passage: &Passage, output: &Path) -> Result<()> {
    let stream = carried.stream;
    let Some(encoder) = carried
        .encoder
        .take_if(|_| stream.codec_type == Kind::Subtitle)
    else {
        return Ok(());
    };
    let name = output.file_name().unwrap_or_default();
    let file = NamedTempFile::with_prefix_in(name, output.with_file_name("."));
    let path = file.context(WRITING)?.into_temp_path();
    let muxer = if MOV.subtitles.has(&stream.codec_name) {
        &MOV
    } else {
        &MATROSKA
    };
    let (mut process, progress) = arguments::of_one(carried, passage, muxer, &path)?.start()?;
    feed::follow(progress, &passage.file.monitor);
    process
        .finish()
        .context("FFmpeg cannot cut the subtitles")?;
    *carried = Carried {
        encoder: Some(encoder),
        precut: Some(path),
        ..Carried::whole(stream)
    };
    Ok(())
}

/// Returns the end of the first of joined recordings, if FFmpeg must not take packets from the others.
fn end_of_recording(survey: &Survey, file: &MediaFile) -> Time {
    let stops = match file.format.reader {
        // After the join, FFmpeg drops packets or reads them from the wrong place.
        Reader::Container(Container::Mp4 | Container::Mov) => true,
        // Without `--salvage` the remuxer reads only the first recording.
        Reader::Container(_) => !file.source.salvage,
        _ => false,
    };
    let video = survey.videos().next().filter(|_| stops);
    let join = video.and_then(|video| Some(video.packets[video.joins.first()?.packet].time));
    join.unwrap_or(OPEN_END)
}

/// In a damaged or joined file, the remuxer may find frames past the place where FFmpeg stops.
fn report_unread_sound(survey: &Survey, last_frame: Time, file: &MediaFile) {
    let end = survey
        .end()
        .unwrap_or(0)
        .min(end_of_recording(survey, file));
    if survey.start_of_sound().is_some() && end + SECOND / 2 < last_frame {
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
            outline.is_empty = carried.is_empty;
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
