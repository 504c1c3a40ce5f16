//! Opens the video tracks of a file in any format.

use std::fs::File;
use std::io;
use std::io::BufReader;

use anyhow::{Context, Result, bail, ensure};
use frame::time::{Cut, SECOND, Time};
use gst_video::{VideoFormat, VideoInfo};
use image::codecs::gif::Repeat;
use image::{DynamicImage, GrayImage, RgbImage, RgbaImage};
use remux::file::READING;

use super::{demux, gif, y4m};
use crate::transcode::format::{Format, Reader};
use crate::transcode::video::{Encoded, NO_VIDEO, Target, Task, Track, Transcoder};
use crate::transcode::{MediaFile, video};

/// The name of standard input and output.
pub const STANDARD_STREAM: &str = "-";

pub struct Input {
    /// There is at least one.
    pub videos: Vec<Track>,
    /// What the file has that no demuxer reports, and a conversion therefore loses.
    pub unreported: Vec<String>,
    /// How often an animation plays.
    pub repeat: Repeat,
}

impl Input {
    pub fn open(source: &MediaFile, format: &'static Format) -> Result<Self> {
        let (mut unreported, mut repeat) = (Vec::new(), Repeat::Infinite);
        let mut videos = match format.reader {
            Reader::Container(container) => {
                let overview = container.overview(source)?;
                unreported = overview.unreported;
                (overview.videos.into_iter())
                    .map(|track| Track::from_container(container, track))
                    .collect::<Result<_>>()?
            }
            Reader::Ffmpeg(_) => demux::videos(source, format)?,
            Reader::Y4m if source.path.as_os_str() == STANDARD_STREAM => {
                vec![y4m::read(BufReader::new(io::stdin()), 0, source)?]
            }
            Reader::Y4m => {
                let (file, length) = (
                    File::open(&source.path).context(READING)?,
                    source.open()?.length(),
                );
                vec![y4m::read(BufReader::new(file), length, source)?]
            }
            Reader::Gif => vec![gif::read(source, &mut repeat)?],
            Reader::Image(_) => bail!("An image can only become another image."),
        };
        ensure!(!videos.is_empty(), NO_VIDEO);
        videos.iter_mut().for_each(complete_frame_rate);
        video::mark_proxies(&mut videos);
        Ok(Self {
            videos,
            unreported,
            repeat,
        })
    }

    /// Estimates the number of frames within `cut`, or returns 0.
    pub fn frames_in(&self, cut: Cut) -> u64 {
        let in_track = |track: &Track| {
            let rate = frame_rate(track).unwrap_or(30.into());
            let per_second = f64::from(rate.numer()) / f64::from(rate.denom());
            let [start, end] = [cut.start, cut.end]
                .map(|time| time.map(|time| (time as f64 / SECOND as f64 * per_second) as u64));
            let ends = [end, Some(track.frames).filter(|&frames| frames > 0)];
            (ends.into_iter().flatten().min().unwrap_or(0)).saturating_sub(start.unwrap_or(0))
        };
        self.videos.iter().map(in_track).sum()
    }
}

fn frame_rate(track: &Track) -> Option<gst::Fraction> {
    let rate = track
        .caps
        .structure(0)?
        .get::<gst::Fraction>("framerate")
        .ok();
    // FFmpeg's FLV and WebM files may state their time base in its place.
    rate.filter(|rate| rate.numer() > 0 && *rate < 1000.into())
}

/// Measures the frame rate if the container does not state it.
fn complete_frame_rate(track: &mut Track) {
    const PACKETS_TO_MEASURE: usize = 16;
    if frame_rate(track).is_some() {
        return;
    }
    let mut rest = std::mem::replace(&mut track.packets, Box::new(std::iter::empty()));
    let first = Vec::from_iter(rest.by_ref().take(PACKETS_TO_MEASURE));
    let clock = &track.description.clock;
    let mut times =
        Vec::from_iter((first.iter().flatten()).map(|packet| clock.to_time(packet.timing.time)));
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

pub fn first_video(source: &MediaFile, format: &'static Format) -> Result<Track> {
    Ok(Input::open(source, format)?.videos.remove(0))
}

/// Decodes the track that `open` gives from `start` on, with no effect.
pub fn decode_gray(
    source: &MediaFile,
    start: Option<Time>,
    open: impl Fn() -> Result<Track>,
) -> Result<Transcoder> {
    video::transcode(source, &Task::decoding_from(start), |start| {
        start(open()?, Target::Images(VideoFormat::Gray8))
    })
}

/// Converts a frame for `Target::Images`.
pub fn to_image(info: &VideoInfo, encoded: Encoded) -> Result<DynamicImage> {
    let (width, height, samples) = (info.width(), info.height(), encoded.frame.data.into());
    let image = match info.format() {
        VideoFormat::Gray8 => GrayImage::from_raw(width, height, samples).map(Into::into),
        VideoFormat::Rgb => RgbImage::from_raw(width, height, samples).map(Into::into),
        _ => RgbaImage::from_raw(width, height, samples).map(Into::into),
    };
    image.context("A frame has the wrong size.")
}
