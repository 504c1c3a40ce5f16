//! Carries audio and subtitles to a muxer, on the output's timeline.

use std::iter::Peekable;

use anyhow::Result;
use frame::time::{MILLISECOND, ROUNDING, SECOND, Time};
use remux::{Container, location};

use super::muxers::Muxer;
use super::{audio, feed, tags};
use crate::transcode::format::{Format, Reader};
use crate::transcode::read::contents::{Contents, Stream};
use crate::transcode::read::demux::Demuxer;
use crate::transcode::read::parse::Packet;
use crate::transcode::{MediaFile, video};

/// The part of the container's time that goes into the output.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: Time,
    pub end: Option<Time>,
}

type TimedBuffers = Box<dyn Iterator<Item = Result<(Time, gst::Buffer)>> + Send>;

pub struct OtherTrack {
    /// For messages.
    pub name: String,
    pub stream: Stream,
    caps: gst::Caps,
    packets: Peekable<TimedBuffers>,
}

/// Returns the tracks that are not video, each with a name such as "the audio track 2 (AC-3)".
pub fn named(contents: &Contents) -> impl Iterator<Item = (String, &Stream)> {
    let others = (contents.streams.iter()).filter(|stream| stream.kind != gst::StreamType::VIDEO);
    others.scan([0; 3], |counts, stream| {
        let (kind, count) = match stream.kind {
            gst::StreamType::AUDIO => ("audio", &mut counts[0]),
            gst::StreamType::TEXT => ("subtitle", &mut counts[1]),
            _ => ("data", &mut counts[2]),
        };
        *count += 1;
        let codec = (stream.caps.is_fixed())
            .then(|| gst_pbutils::pb_utils_get_codec_description(&stream.caps));
        Some((
            format!(
                "{kind} track {count} ({})",
                codec.as_deref().unwrap_or("unknown")
            ),
            stream,
        ))
    })
}

/// For a format that has one video track and nothing else.
pub fn report_all_dropped(contents: &Contents, videos: usize, format: &Format, source: &MediaFile) {
    let names = (2..=videos).map(|number| format!("video track {number}"));
    for name in names.chain(named(contents).map(|(name, _)| name)) {
        report_dropped(&name, format, source);
    }
    tags::report_losses(contents, &[], &Contents::default(), format, source);
}

pub fn report_dropped(name: &str, format: &Format, source: &MediaFile) {
    (source.monitor).warn_dropped(format!(
        "{name}, which cannot be written to {}",
        format.name
    ));
}

impl OtherTrack {
    pub fn open(name: String, stream: &Stream, mut demuxer: Demuxer) -> Self {
        let first = demuxer.next();
        let caps = audio::without_comments(demuxer.caps.clone());
        let is_audio = stream.kind == gst::StreamType::AUDIO;
        let (mut previous, mut next) = (Time::MIN, 0);
        let packets = first.into_iter().chain(demuxer).filter_map(move |packet| {
            let timed = |Packet {
                             mut buffer, time, ..
                         }| {
                let time = time.unwrap_or(next);
                // At the cuts of an edit list, the demuxer repeats packets for the decoder's sake.
                if is_audio && time < previous {
                    return None;
                }
                // Matroska may store no durations, and a muxer would then hide the last packet.
                if is_audio && buffer.duration().is_none() && previous > Time::MIN {
                    let interval = (time - previous).min(SECOND / 10);
                    buffer.make_mut().set_duration(feed::duration(interval));
                }
                (previous, next) = (time, time + duration_of(&buffer));
                Some((time, buffer))
            };
            packet.map(timed).transpose()
        });
        Self {
            name,
            stream: stream.clone(),
            caps,
            packets: (Box::new(packets) as TimedBuffers).peekable(),
        }
    }

    pub fn first_time(&mut self) -> Option<Time> {
        Some(self.packets.peek()?.as_ref().ok()?.0)
    }

    /// Drones and dashcams store their position as subtitles.
    pub fn starts_with_location(&mut self) -> bool {
        let first = self.packets.peek().and_then(|packet| packet.as_ref().ok());
        let data = first.and_then(|(_, buffer)| buffer.map_readable().ok());
        self.stream.kind == gst::StreamType::TEXT && data.is_some_and(|data| location::is_in(&data))
    }

    /// Returns the elements from the track's source to a muxer that takes the caps `accepted`, or
    /// `None` if it cannot be written.
    pub fn into_elements(
        self,
        span: Span,
        (muxer, accepted): (&Muxer, &gst::Caps),
        format: &Format,
        source: &MediaFile,
    ) -> Result<Option<Vec<gst::Element>>> {
        match self.stream.kind {
            gst::StreamType::AUDIO => self.audio_elements(span, (muxer, accepted), format, source),
            // `webmmux` accepts subtitles in formats that WebM does not allow.
            _ if format.reader == Reader::Container(Container::WebM) => Ok(None),
            _ => self.subtitle_elements(span, accepted, source),
        }
    }

    fn audio_elements(
        mut self,
        mut span: Span,
        (muxer, accepted): (&Muxer, &gst::Caps),
        format: &Format,
        source: &MediaFile,
    ) -> Result<Option<Vec<gst::Element>>> {
        // Without timestamps, only silence can delay the start.
        let is_late =
            self.first_time() > Some(span.start + 50 * MILLISECOND) && !muxer.has_timestamps();
        let copiers = audio::copiers(&self.caps, accepted)?.filter(|_| !is_late);
        let (is_copied, raw) = (
            copiers.is_some(),
            gst_audio::AudioInfo::from_caps(&self.caps)
                .ok()
                .filter(|_| audio::is_raw(&self.caps)),
        );
        let mut elements = match copiers {
            Some(copiers) => copiers,
            None if !audio::can_decode(&self.caps) => return Ok(None),
            None => {
                let cause = if is_late {
                    "its late start"
                } else {
                    "it as it is"
                };
                source.monitor.warn(format!(
                    "The {} is encoded again: {} does not take {cause}.",
                    self.name, format.name
                ));
                audio::add_positions(&mut self.caps);
                span.start += audio::encoder_delay(muxer, &self.caps);
                vec![audio::transcoder(muxer, &self.caps, &source.monitor)?]
            }
        };
        // A decoder needs the packets before the start, and cuts to the sample.
        let is_cut_exactly = !is_copied || raw.is_some();
        let has_timestamps = muxer.has_timestamps();
        let earliest = move |duration: Time| match is_cut_exactly {
            true => -SECOND - duration,
            false if has_timestamps => -ROUNDING,
            // The first packet plays at the start, so the nearest one is best.
            false => -duration / 2,
        };
        let end = span.end.map(|end| end - span.start);
        // Decoders read the headers from the stream, as does `oggmux` to learn Vorbis's block sizes.
        let needs_headers = !is_copied
            || self
                .caps
                .iter()
                .any(|fields| fields.has_name("audio/x-vorbis"));
        let headers = video::stream_headers(&self.caps)
            .into_iter()
            .filter(move |_| needs_headers);
        let buffers = within(self.packets, span).filter_map(move |packet| {
            let select = |(time, mut buffer): (Time, gst::Buffer)| {
                set_time(&mut buffer, if is_cut_exactly { time } else { time.max(0) });
                match &raw {
                    _ if time < earliest(duration_of(&buffer)) => None,
                    Some(info) => gst_audio::audio_buffer_clip(
                        buffer,
                        feed::segment(end).upcast_ref(),
                        info.rate(),
                        info.bpf(),
                    ),
                    None => Some(buffer),
                }
            };
            packet.map(select).transpose()
        });
        elements.insert(
            0,
            feed::source(&self.caps, end, headers.map(Ok).chain(buffers))?,
        );
        Ok(Some(elements))
    }

    fn subtitle_elements(
        mut self,
        span: Span,
        accepted: &gst::Caps,
        source: &MediaFile,
    ) -> Result<Option<Vec<gst::Element>>> {
        // Demuxers give text as Pango markup, and muxers take only plain text.
        let is_markup = (self.caps.iter()).any(|fields| fields.get("format") == Ok("pango-markup"));
        self.caps.make_mut().set_if("format", "utf8", is_markup);
        if !self.caps.can_intersect(accepted) {
            return Ok(None);
        }
        let (source, end) = (source.clone(), span.end.map(|end| end - span.start));
        let buffers = within(self.packets, span).filter_map(move |packet| {
            let select = |(time, mut buffer): (Time, gst::Buffer)| {
                let (data, stop) = (
                    buffer.map_readable().ok()?.to_vec(),
                    time + duration_of(&buffer),
                );
                if time < 0 && stop <= 0 || !location::may_keep(&source, || location::is_in(&data))
                {
                    return None;
                }
                let has_duration = buffer.duration().is_some();
                if is_markup {
                    buffer = gst::Buffer::from_slice(plain_text(&String::from_utf8_lossy(&data)));
                }
                set_time(&mut buffer, time.max(0));
                let length = end.map_or(stop, |end| stop.min(end)) - time.max(0);
                buffer
                    .make_mut()
                    .set_duration(has_duration.then(|| feed::duration(length)));
                Some(buffer)
            };
            packet.map(select).transpose()
        });
        Ok(Some(vec![feed::source(&self.caps, end, buffers)?]))
    }
}

fn duration_of(buffer: &gst::Buffer) -> Time {
    (buffer.duration()).map_or(0, |duration| duration.nseconds().min(1 << 59) as Time)
}

fn set_time(buffer: &mut gst::Buffer, time: Time) {
    buffer.make_mut().set_pts(feed::timestamp(time));
    buffer.make_mut().set_dts(None);
}

/// Returns the packets that start before the end of `span`, with times counted from its start.
fn within(
    packets: impl Iterator<Item = Result<(Time, gst::Buffer)>>,
    span: Span,
) -> impl Iterator<Item = Result<(Time, gst::Buffer)>> {
    let is_past = move |&(time, _): &(Time, _)| span.end.is_some_and(|end| time >= end - ROUNDING);
    (packets.take_while(move |packet| !packet.as_ref().is_ok_and(is_past)))
        .map(move |packet| packet.map(|(time, buffer)| (time - span.start, buffer)))
}

/// Undoes Pango's escapes. Tags such as `<i>` stay, as in SubRip.
fn plain_text(markup: &str) -> String {
    let entities = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&apos;", "'"),
        ("&#39;", "'"),
        ("&amp;", "&"),
    ];
    (entities.iter()).fold(markup.into(), |text, (entity, character)| {
        text.replace(entity, character)
    })
}
