//! Runs FFmpeg, and sends it the filtered frames as a Matroska stream.

use std::io::{BufRead, BufReader, Read, Write};
use std::iter::Peekable;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use frame::time::{ROUNDING, Time};
use remux::{Timing, live};

use super::carried::Passage;
use super::mapping::{Content, MappedTrack, Mapping};
use super::viewing;
use crate::monitor::{Monitor, PackagingLoss};
use crate::transcode::ffmpeg::Arguments;
use crate::transcode::video::{Rate, Transcoder};

/// Returns the errors that FFmpeg has logged and survived.
pub fn run(
    arguments: Arguments,
    mapping: &Mapping,
    videos: Vec<Transcoder>,
    passage: &Passage,
    output: &Path,
) -> Result<String> {
    const POLL_INTERVAL: Duration = Duration::from_millis(500);
    let monitor = &passage.file.monitor;
    let failure = format!(
        "FFmpeg cannot write this video of {}x{} at {} frames a second as {}",
        videos[0].video_info().width(),
        videos[0].video_info().height(),
        videos[0].stated_rate.0,
        passage.to.name
    );
    let header = header(mapping, &videos)?;
    thread::scope(|scope| {
        // A failure drops the process, which also ends the thread that reads its progress.
        let (mut process, progress) = arguments.start()?;
        let mut pipe = process.take_input()?;
        let (is_running, ended) = mpsc::channel::<()>();
        thread::Builder::new().spawn_scoped(scope, move || {
            follow(progress, monitor);
            drop(is_running);
        })?;
        let is_sent = pipe.write_all(&header).is_ok()
            && send_frames(videos, passage.start - passage.origin, &mut pipe)?;
        drop(pipe);
        // FFmpeg reports no progress while it moves an MP4's index to the front.
        let mut modified = None;
        while ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            let now = output.metadata().and_then(|file| file.modified()).ok();
            if std::mem::replace(&mut modified, now) != now {
                monitor.heartbeat();
            }
        }
        let log = process.finish().context(failure.clone())?;
        ensure!(is_sent, "{failure}: {}.", log.text);
        if log.has_decoding_errors {
            monitor.warn(PackagingLoss::Damage);
        }
        Ok(log.text)
    })
}

/// Reads FFmpeg's reports of its progress until it ends.
pub fn follow(progress: impl Read, monitor: &Monitor) {
    let lines = BufReader::new(progress).lines().map_while(Result::ok);
    lines.for_each(|_| monitor.heartbeat());
}

fn header(mapping: &Mapping, videos: &[Transcoder]) -> Result<Vec<u8>> {
    let is_video = |track: &&MappedTrack| matches!(track.content, Content::Video(_));
    let mut tracks = Vec::new();
    for (video, track) in videos.iter().zip(mapping.tracks.iter().filter(is_video)) {
        tracks.push(video.live_track(track.stream.map(viewing::of).unwrap_or_default())?);
    }
    live::start(tracks, &mapping.chapters)
}

/// A video whose frames are being sent.
struct Sending {
    first_time: Time,
    rate: Rate,
    frames: Peekable<Transcoder>,
}

/// Interleaves the videos, with `start` as their time 0. Returns `false` if FFmpeg has stopped reading.
fn send_frames(videos: Vec<Transcoder>, start: Time, pipe: &mut impl Write) -> Result<bool> {
    let mut tracks = Vec::from_iter(videos.into_iter().map(|video| Sending {
        first_time: video.first_time(),
        rate: video.stated_rate,
        frames: video.peekable(),
    }));
    let next_time = |(index, track): (usize, &mut Sending)| {
        // An error comes first.
        let time = track
            .frames
            .peek()?
            .as_ref()
            .map_or(Time::MIN, |frame| frame.time);
        Some((time, index))
    };
    while let Some((_, index)) = tracks.iter_mut().enumerate().filter_map(next_time).min() {
        let track = &mut tracks[index];
        let mut encoded = track.frames.next().context("There is no frame.")??;
        encoded.frame.timing = Timing {
            time: track.first_time - start + snapped(encoded.time - track.first_time, track.rate),
            duration: Some(encoded.duration as u64),
        };
        if pipe
            .write_all(&live::cluster(index, &encoded.frame))
            .is_err()
        {
            return Ok(false);
        }
    }
    Ok(true)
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
