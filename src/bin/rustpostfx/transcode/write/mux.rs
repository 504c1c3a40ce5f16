//! Writes a file with one of GStreamer's muxers.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use frame::time::{Cut, MILLISECOND, ROUNDING, Time};
use gst::prelude::*;
use remux::location;

use super::muxer_sink::MuxerSink;
use super::muxers::{Muxer, Timestamps};
use super::others::{OtherTrack, Span};
use super::pacing::ConstantRate;
use super::{feed, others, tags};
use crate::pipeline;
use crate::pipeline::{POLL_INTERVAL, Pipeline};
use crate::transcode::MediaFile;
use crate::transcode::format::Format;
use crate::transcode::read::contents;
use crate::transcode::read::contents::Contents;
use crate::transcode::read::demux::Demuxer;
use crate::transcode::video::{Encoded, Rate, Starter, Target, Track, Transcoder};

/// The most audio before the first frame that is kept although the input hides it. Decoders need
/// these packets to start cleanly.
const MAX_PRIMING: Time = 100 * MILLISECOND;

pub struct Job<'a> {
    pub source: &'a MediaFile,
    pub from: &'static Format,
    pub to: &'static Format,
    pub muxer: Muxer,
    pub cut: Cut,
}

impl Job<'_> {
    pub fn run(
        &self,
        videos: Vec<Track>,
        contents: &Contents,
        start: Starter,
        (file, path): (&File, &Path),
    ) -> Result<()> {
        let (source, muxer) = (
            self.source,
            pipeline::make_with_settings(self.muxer.element)?,
        );
        let pipeline = Pipeline::of(std::slice::from_ref(&muxer))?;
        let sink = MuxerSink::new(&muxer, file)?;
        let accepted = accepted_caps(&muxer);
        let target = Target::Muxer {
            name: self.to.name,
            caps: accepted.clone(),
            takes_b_frames: self.muxer.timestamps == Timestamps::Both,
            is_same_kind: self.from == self.to,
        };
        let origin = videos[0].description.clock.origin;
        let videos = (videos.into_iter().map(|track| start(track, target.clone())))
            .collect::<Result<Vec<_>>>()?;
        let mut tracks = Vec::new();
        for (name, stream) in others::named(contents) {
            match stream.kind {
                gst::StreamType::AUDIO | gst::StreamType::TEXT => {
                    let demuxer = Demuxer::open(source, self.from, stream, contents)?;
                    let mut track = OtherTrack::open(name, stream, demuxer);
                    if location::may_keep(source, || track.starts_with_location()) {
                        tracks.push(track);
                    }
                }
                _ => others::report_dropped(&name, self.to, source),
            }
        }

        let span = self.span(&videos, &mut tracks, origin);
        for (number, video) in (1..).zip(videos) {
            let elements = [self.video_source(video, span.start - origin)?];
            if !link(&pipeline, &elements, "video", &muxer)? {
                ensure!(
                    number > 1,
                    "{} does not take the new video. Choose another --encoder.",
                    self.to.name
                );
                others::report_dropped(&format!("video track {number}"), self.to, source);
            }
        }
        let mut carried = Vec::new();
        for track in tracks {
            let (name, stream) = (track.name.clone(), track.stream.clone());
            let kind = if stream.kind == gst::StreamType::AUDIO {
                "audio"
            } else {
                "subtitle"
            };
            match track.into_elements(span, (&self.muxer, &accepted), self.to, source)? {
                Some(elements) if link(&pipeline, &elements, kind, &muxer)? => {
                    elements[0].send_event(gst::event::Tag::new(tags::kept(&stream.tags, source)));
                    carried.push(stream);
                }
                _ => others::report_dropped(&name, self.to, source),
            }
        }
        tags::set(&muxer, &tags::kept(&contents.tags, source));
        // The chapters' times would be wrong after a cut.
        if let Some(setter) = muxer.dynamic_cast_ref::<gst::TocSetter>() {
            setter.set_toc(contents.toc.as_ref().filter(|_| self.cut == Cut::default()));
        }

        pipeline.start(gst::State::Playing)?;
        loop {
            // A source that fails posts its error before the stream ends.
            let outcome = sink
                .outcome
                .recv_timeout(POLL_INTERVAL.into())
                .ok()
                .transpose()?;
            let messages = pipeline.read_messages(&source.monitor);
            messages.map_err(|error| {
                sink.outcome
                    .try_recv()
                    .ok()
                    .and_then(Result::err)
                    .unwrap_or(error)
            })?;
            if outcome.is_some() {
                break;
            }
        }
        drop(pipeline);
        let written = MediaFile::open(path)?;
        let written =
            contents::probe(&written, self.to).context("The muxer's output is not valid")?;
        tags::report_losses(contents, &carried, &written, self.to, source);
        Ok(())
    }

    /// Returns the part of the input that the output has, on the clock of the input's container.
    fn span(&self, videos: &[Transcoder], others: &mut [OtherTrack], origin: Time) -> Span {
        let first_frame = videos.iter().map(Transcoder::first_time).min().unwrap_or(0);
        let keeps_early_audio = self.cut.start.is_none() && self.muxer.has_timestamps();
        let audio = (others.iter_mut())
            .filter(|track| keeps_early_audio && track.stream.kind == gst::StreamType::AUDIO);
        let starts = audio.filter_map(|track| Some(track.first_time()? - origin));
        let start = starts
            .map(|time| if time < -MAX_PRIMING { 0 } else { time })
            .fold(first_frame, Time::min);
        // The audio lasts until the last frame has been shown.
        let duration = videos[0].stated_rate.frame_duration().max(1);
        let end = self.cut.end.map(|end| {
            first_frame + (end - ROUNDING - first_frame + duration - 1) / duration * duration
        });
        Span {
            start: origin + start,
            end: end.map(|end| origin + end),
        }
    }

    /// `start` is the time in the input at which the output starts.
    fn video_source(&self, video: Transcoder, start: Time) -> Result<gst::Element> {
        let (caps, rate, first) = (video.caps()?, video.stated_rate, video.first_time());
        let (muxer, monitor, mut pacing) = (
            self.muxer,
            self.source.monitor.clone(),
            ConstantRate::new(rate),
        );
        let mut to_buffers = move |encoded: Encoded| {
            let (mut gap, mut times) = (
                0,
                [encoded.time, encoded.decoding_time]
                    .map(|time| first - start + snap(time - first, rate)),
            );
            if !muxer.has_timestamps() {
                match muxer.timestamps == Timestamps::Repeats {
                    true => gap = pacing.gap_before(encoded.time, &monitor)?,
                    false => pacing.add(encoded.time, &monitor),
                }
            }
            let mut data = Some(encoded.frame.data);
            let frames = pacing.frames;
            anyhow::Ok((0..=gap).rev().map(move |remaining| {
                let is_real = remaining == 0;
                let mut buffer = data
                    .take_if(|_| is_real)
                    .map_or_else(gst::Buffer::new, gst::Buffer::from_slice);
                let mut duration = encoded.duration;
                if !muxer.has_timestamps() {
                    times = [rate.time_of(frames - 1 - remaining as u64).nseconds() as Time; 2];
                    duration = rate.frame_duration();
                }
                let fields = buffer.make_mut();
                fields.set_pts(feed::timestamp(times[0]));
                fields.set_dts(feed::timestamp(times[1]));
                fields.set_duration(feed::duration(duration));
                if !(is_real && encoded.frame.is_key) {
                    fields.set_flags(gst::BufferFlags::DELTA_UNIT);
                }
                buffer
            }))
        };
        let buffers = video.flat_map(move |encoded| {
            let (buffers, error) = match encoded.and_then(&mut to_buffers) {
                Ok(buffers) => (Some(buffers), None),
                Err(error) => (None, Some(Err(error))),
            };
            buffers.into_iter().flatten().map(Ok).chain(error)
        });
        feed::source(&caps, None, buffers)
    }
}

/// Undoes the rounding of a container that stores milliseconds, which would make the rate variable.
fn snap(time: Time, rate: Rate) -> Time {
    let exact = time.signum()
        * rate
            .time_of(rate.number_at(feed::duration(time.abs())))
            .nseconds() as Time;
    if (exact - time).abs() <= 2 * ROUNDING {
        exact
    } else {
        time
    }
}

fn sink_templates(muxer: &gst::Element) -> impl Iterator<Item = gst::PadTemplate> {
    (muxer.pad_template_list().into_iter())
        .filter(|template| template.direction() == gst::PadDirection::Sink)
}

fn accepted_caps(muxer: &gst::Element) -> gst::Caps {
    // Audio that 1.22's muxers accept and damage. Opus gets a header in the wrong byte order, FLAC
    // loses its last packets, and MXF with compressed audio cannot be read.
    let damaged: &[&str] = match muxer.factory().map(|factory| factory.name()).as_deref() {
        Some("mp4mux" | "qtmux") => &["audio/x-opus"],
        Some("oggmux") => &["audio/x-flac"],
        Some("mxfmux") => &["audio/mpeg", "audio/x-ac3"],
        _ => &[],
    };
    let all = gst::Caps::from_iter(sink_templates(muxer).map(|template| template.caps().clone()));
    (all.iter()
        .filter(|fields| !damaged.contains(&fields.name().as_str())))
    .map(ToOwned::to_owned)
    .collect()
}

/// Adds a track's elements and links them to a new pad. Returns false if the muxer has none left.
fn link(
    pipeline: &Pipeline,
    elements: &[gst::Element],
    kind: &str,
    muxer: &gst::Element,
) -> Result<bool> {
    let last = pipeline::pad(&elements[elements.len() - 1], "src")?;
    // An `appsrc` reports its caps only once it streams.
    let stated = (last.parent().and_downcast::<gst_app::AppSrc>()).and_then(|source| source.caps());
    let caps = stated.unwrap_or_else(|| last.query_caps(None));
    let is_usable = |template: &gst::PadTemplate| {
        let name = template.name_template();
        (name.contains(kind) || name.starts_with("sink"))
            && muxer.static_pad(name).is_none()
            && template.caps().can_intersect(&caps)
    };
    let Some(pad) = sink_templates(muxer)
        .find(is_usable)
        .and_then(|template| muxer.request_pad(&template, None, None))
    else {
        return Ok(false);
    };
    pipeline::chain(&**pipeline, elements)?;
    last.link(&pad)?;
    tags::drop_updates(&last);
    Ok(true)
}
