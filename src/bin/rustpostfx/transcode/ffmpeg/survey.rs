//! Has `ffprobe` list a file's headers and packets.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use frame::time::{MILLISECOND, SECOND, Time};
use remux::Container;
use serde::{Deserialize, Deserializer};

use super::joins;
use super::process::{ADVICE, Arguments};
use super::stream::{Kind, Packet, Stream, Tags};
use crate::transcode::MediaFile;
use crate::transcode::format::Reader;

pub const UNREADABLE: &str = "FFmpeg cannot read the file";
/// The version of FFmpeg 5.1's libavformat.
const OLDEST_VERSION: [u32; 2] = [59, 27];
/// A step from one timestamp to the next that is outside these is a jump.
pub const STEPS_OF_ONE_CLOCK: Range<Time> = -100 * MILLISECOND..600 * SECOND;
/// How far the packets of subtitles may trail the video's in a file.
const MAX_INTERLEAVING: Time = 5 * SECOND;
/// FFmpeg can give the last packet of a short Ogg file a negative length, which wraps to hours.
const LONGEST_SOUND_PACKET: Time = 3600 * SECOND;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Survey {
    pub streams: Vec<Stream>,
    pub chapters: Vec<ListedChapter>,
    pub format: Header,
    library_versions: Vec<Library>,
    /// The indexes of the streams that begin too late for FFmpeg to find them at the start.
    #[serde(skip)]
    pub late_streams: BTreeSet<usize>,
    /// Whether the packets are listed up to the end of the file.
    #[serde(skip)]
    pub is_complete: bool,
    /// About where in the file the last packet ends.
    #[serde(skip)]
    pub bytes_read: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Header {
    pub format_name: String,
    #[serde(deserialize_with = "from_seconds")]
    pub duration: Time,
    pub tags: Tags,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ListedChapter {
    #[serde(deserialize_with = "from_seconds")]
    pub start_time: Time,
    #[serde(deserialize_with = "from_seconds")]
    pub end_time: Time,
    pub tags: Tags,
}

#[derive(Deserialize)]
struct Library {
    name: String,
    major: u32,
    minor: u32,
}

impl Survey {
    /// Lists the packets of the whole file, or at least those up to the time `until`.
    pub fn of(file: &MediaFile, until: Option<Time>) -> Result<Self> {
        let mut headers = Arguments::ffprobe();
        headers.add(
            "-of json -show_streams -show_data -show_chapters -show_format -show_library_versions",
        );
        if let Reader::Container(Container::Mp4 | Container::Mov) = file.format.reader {
            // Otherwise the boxes that FFmpeg cannot write would be lost unnoticed.
            headers.add("-export_all 1 -export_xmp 1");
        }
        headers.input(file)?;
        let mut packets = Arguments::ffprobe();
        packets.add("-of compact=p=0 -show_entries");
        packets.add("packet=stream_index,pts_time,dts_time,duration_time,size,pos,flags:packet_side_data=side_data_type");
        packets.input(file)?;
        // Both start at once, since loading takes most of their time.
        let (mut header_process, headers) = headers.start()?;
        let (mut packet_process, packets) = packets.start()?;

        let json = io::read_to_string(headers).context(UNREADABLE)?;
        header_process.finish().context(UNREADABLE)?;
        let mut survey: Self = serde_json::from_str(&json).context(UNREADABLE)?;
        let is_recent = |library: &Library| {
            library.name == "libavformat" && [library.major, library.minor] >= OLDEST_VERSION
        };
        ensure!(
            survey.library_versions.iter().any(is_recent),
            "The installed FFmpeg is too old. {ADVICE}"
        );
        survey.is_complete = survey.read_packets(BufReader::new(packets), until, file)?;
        if survey.is_complete {
            packet_process.finish().context(UNREADABLE)?;
        }
        for stream in &mut survey.streams {
            // FFmpeg 5.1 does not know WebVTT as mkvmerge stores it, but its text is like SubRip's.
            if stream.codec_name.is_empty() && stream.extradata.starts_with(b"WEBVTT") {
                stream.codec_name = "subrip".into();
                stream.is_webvtt_as_subrip = true;
            }
        }
        joins::close(&mut survey.streams)?;
        Ok(survey)
    }

    pub fn videos(&self) -> impl Iterator<Item = &Stream> {
        self.streams.iter().filter(|stream| stream.is_video())
    }

    /// The time of the first sound that is played.
    pub fn start_of_sound(&self) -> Option<Time> {
        let sounds = self
            .streams
            .iter()
            .filter(|stream| stream.codec_type == Kind::Audio);
        sounds
            .filter_map(|stream| Some(stream.extent()?.start))
            .min()
    }

    /// The time at which the last packet ends.
    pub fn end(&self) -> Option<Time> {
        self.streams
            .iter()
            .filter_map(|stream| Some(stream.extent()?.end))
            .max()
    }

    /// Returns whether the list has been read to its end.
    fn read_packets(
        &mut self,
        list: impl BufRead,
        until: Option<Time>,
        file: &MediaFile,
    ) -> Result<bool> {
        // Only these containers may also set their clock forward.
        let steps = if self.format.format_name.starts_with("mpeg") {
            STEPS_OF_ONE_CLOCK
        } else {
            STEPS_OF_ONE_CLOCK.start..Time::MAX
        };
        let is_for_remuxer = matches!(file.format.reader, Reader::Container(_));
        let mut last_stated = vec![None; self.streams.len()];
        let mut played = vec![0; self.streams.len()];
        for (position, line) in (0..).zip(list.lines()) {
            let line = line.context(UNREADABLE)?;
            file.monitor.heartbeat();
            let field = |name: &str| line.split('|').find_map(|field| field.strip_prefix(name));
            let Some(index) = field("stream_index=").and_then(|index| index.parse::<usize>().ok())
            else {
                continue;
            };
            let Some(stream) = self.streams.get_mut(index) else {
                self.late_streams.insert(index);
                continue;
            };
            let presentation_time = field("pts_time=").and_then(parse_seconds);
            let stated = field("dts_time=").and_then(parse_seconds);
            let previous = stream.packets.last().copied();
            let expected = previous.map(|previous| previous.decoding_time + previous.duration);
            let decoding_time = stated.or(presentation_time).or(expected).unwrap_or(0);
            let flags = field("flags=").unwrap_or_default();
            let is_possible = |duration: &Time| {
                stream.codec_type != Kind::Audio || *duration < LONGEST_SOUND_PACKET
            };
            let duration = field("duration_time=").and_then(parse_seconds);
            let mut packet = Packet {
                time: presentation_time.unwrap_or(decoding_time),
                has_presentation_time: presentation_time.is_some(),
                decoding_time,
                duration: duration.filter(is_possible).unwrap_or(0),
                size: field("size=")
                    .unwrap_or_default()
                    .parse()
                    .context(UNREADABLE)?,
                position,
                is_key: flags.contains('K'),
                is_hidden: flags.contains('D'),
                is_jump: false,
            };
            if let Some(now) = stated.filter(|_| !packet.is_hidden) {
                let step = now - last_stated[index].replace(now).unwrap_or(now);
                // The remuxer takes only a new header for a join, after which the times start again.
                let is_at_start = stream
                    .packets
                    .first()
                    .is_none_or(|first| now < first.time + SECOND);
                packet.is_jump = !steps.contains(&step) && (is_at_start || !is_for_remuxer);
                played[index] += if packet.is_jump { 0 } else { step };
            }
            let offset = field("pos=")
                .and_then(|offset| offset.parse().ok())
                .unwrap_or(0);
            self.bytes_read = self.bytes_read.max(offset + u64::from(packet.size));
            if previous.is_some() && line.contains("New Extradata") {
                stream.new_configs.insert(stream.packets.len(), offset);
            }
            stream.packets.push(packet);
            let is_past = |until| {
                let is_behind = |stream: &Stream| {
                    stream.codec_type == Kind::Audio && played[stream.index] < until
                };
                self.streams[index].codec_type == Kind::Video
                    && played[index] > until + MAX_INTERLEAVING
                    && !self.streams.iter().any(is_behind)
            };
            if until.is_some_and(is_past) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// With this bound, sums of a few times cannot overflow.
fn parse_seconds(text: &str) -> Option<Time> {
    let seconds: f64 = text.parse().ok()?;
    Some((seconds.clamp(-2e9, 2e9) * 1e6).round() as Time * 1000)
}

fn from_seconds<'a, D: Deserializer<'a>>(from: D) -> Result<Time, D::Error> {
    Ok(parse_seconds(&String::deserialize(from)?).unwrap_or(0))
}
