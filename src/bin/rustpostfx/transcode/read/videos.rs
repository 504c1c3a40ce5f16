//! Opens the video tracks of a file in any format.

use std::fs::File;
use std::io::{self, BufReader};

use anyhow::{Context, Result, bail, ensure};
use frame::time::{Cut, Time, exact_seconds};
use gst_video::VideoFormat;
use image::codecs::gif::Repeat;
use remux::file::READING;

use super::demuxed;
use crate::transcode::ffmpeg::Survey;
use crate::transcode::format::Reader;
use crate::transcode::video::{self, CodedTrack, NO_VIDEO, Target, Task, Transcoder};
use crate::transcode::{MediaFile, gif, y4m};

/// The video tracks of a file.
pub struct Videos {
    /// There is at least one.
    pub tracks: Vec<CodedTrack>,
    /// What FFmpeg has found in the file, if it reads the video.
    pub survey: Option<Survey>,
    /// How often an animation plays.
    pub repeat: Repeat,
}

impl Videos {
    /// The tracks may end once they are past the time `until`.
    pub fn open(file: &MediaFile, until: Option<Time>) -> Result<Self> {
        let source = &file.source;
        let mut survey = None;
        let mut repeat = Repeat::Infinite;
        let mut tracks = match file.format.reader {
            Reader::Container(container) => {
                let videos = container.videos_unchecked(source)?.into_iter();
                videos
                    .map(|track| CodedTrack::from_container(container, track))
                    .collect::<Result<_>>()?
            }
            Reader::Ffmpeg(_) => demuxed::tracks(file, survey.insert(Survey::of(file, until)?))?,
            Reader::Y4m if file.is_piped => {
                vec![y4m::read(BufReader::new(io::stdin()), 0, file)?]
            }
            Reader::Y4m => {
                let input = File::open(&source.path).context(READING)?;
                let length = input.metadata().context(READING)?.len();
                vec![y4m::read(BufReader::new(input), length, file)?]
            }
            Reader::Gif => {
                let (track, own_repeat) = gif::read(file)?;
                repeat = own_repeat;
                vec![track]
            }
            _ => bail!("An image can only become another image."),
        };
        ensure!(!tracks.is_empty(), NO_VIDEO);
        tracks.iter_mut().for_each(complete_frame_rate);
        video::mark_proxies(&mut tracks);
        Ok(Self {
            tracks,
            survey,
            repeat,
        })
    }

    /// Estimates the number of frames within `cut`, or returns 0.
    pub fn frames_in(&self, cut: Cut) -> u64 {
        let in_track = |track: &CodedTrack| {
            let rate = frame_rate(track).unwrap_or(30.into());
            let per_second = f64::from(rate.numer()) / f64::from(rate.denom());
            let [start, end] = [cut.start, cut.end]
                .map(|time| time.map(|time| (exact_seconds(time) * per_second) as u64));
            let ends = [end, Some(track.frames).filter(|&frames| frames > 0)];
            ends.into_iter()
                .flatten()
                .min()
                .unwrap_or(0)
                .saturating_sub(start.unwrap_or(0))
        };
        self.tracks.iter().map(in_track).sum()
    }
}

fn frame_rate(track: &CodedTrack) -> Option<gst::Fraction> {
    let rate = track
        .caps
        .structure(0)?
        .get::<gst::Fraction>("framerate")
        .ok();
    // FFmpeg's FLV and WebM files may state their time base in its place.
    rate.filter(|rate| rate.numer() > 0 && *rate < 1000.into())
}

/// Measures the frame rate if the container does not state it.
fn complete_frame_rate(track: &mut CodedTrack) {
    const PACKETS_TO_MEASURE: usize = 16;
    if frame_rate(track).is_some() {
        return;
    }
    let mut rest = std::mem::replace(&mut track.packets, Box::new(std::iter::empty()));
    let first = Vec::from_iter(rest.by_ref().take(PACKETS_TO_MEASURE));
    let clock = &track.description.clock;
    let mut times = Vec::from_iter(
        first
            .iter()
            .flatten()
            .map(|packet| clock.to_time(packet.timing.time)),
    );
    times.sort_unstable();
    // The last frames may be missing from the order, and the mean undoes the rounding of the rest.
    times.truncate((times.len() * 3).div_ceil(4));
    if let [start, .., end] = times[..] {
        let duration = (end - start) as u64 / (times.len() as u64 - 1);
        let rate = gst_video::guess_framerate(gst::ClockTime::from_nseconds(duration));
        let measured =
            gst::Fraction::approximate_f64((1e11 / duration.max(1) as f64).round() / 100.0);
        track
            .caps
            .make_mut()
            .set_if_some("framerate", rate.or(measured));
    }
    track.packets = Box::new(first.into_iter().chain(rest));
}

pub fn first_video(file: &MediaFile, until: Option<Time>) -> Result<CodedTrack> {
    Ok(Videos::open(file, until)?.tracks.remove(0))
}

/// Decodes the track that `open` gives from `start` on, with no effect.
pub fn decode_gray(
    file: &MediaFile,
    start: Option<Time>,
    open: impl Fn() -> Result<CodedTrack>,
) -> Result<Transcoder> {
    video::with_transcoders(file, &Task::decoding_from(start), |start_track| {
        start_track(open()?, Target::Images(VideoFormat::Gray8))
    })
}
