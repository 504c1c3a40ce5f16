//! A stream as `ffprobe` describes it. The fields have its names.

use std::collections::BTreeMap;
use std::ops::Range;

use frame::time::Time;
use serde::{Deserialize, Deserializer};

pub type Tags = BTreeMap<String, String>;
/// One entry of a stream's side data, such as its spherical mapping.
pub type SideData = serde_json::Value;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Video,
    Audio,
    Subtitle,
    Attachment,
    #[default]
    #[serde(other)]
    Data,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Stream {
    pub index: usize,
    pub codec_type: Kind,
    pub codec_name: String,
    pub codec_tag_string: String,
    /// The codec's configuration, or an attachment's contents.
    #[serde(deserialize_with = "from_hex_dump")]
    pub extradata: Vec<u8>,
    pub width: u32,
    pub height: u32,
    pub pix_fmt: String,
    pub sample_aspect_ratio: String,
    pub avg_frame_rate: String,
    pub r_frame_rate: String,
    pub field_order: String,
    pub color_range: String,
    pub color_primaries: String,
    pub color_transfer: String,
    pub color_space: String,
    sample_rate: String,
    initial_padding: u32,
    pub channels: u32,
    pub channel_layout: Option<String>,
    disposition: BTreeMap<String, u8>,
    pub tags: Tags,
    side_data_list: Vec<SideData>,
    /// In decoding order. Their times run on across `joins`.
    #[serde(skip)]
    pub packets: Vec<Packet>,
    #[serde(skip)]
    pub joins: Vec<Join>,
    #[serde(skip)]
    pub is_webvtt_as_subrip: bool,
    /// The packets that come with a new codec configuration, which is not in their data: the index of
    /// each, and its offset in the file.
    #[serde(skip)]
    pub new_configs: BTreeMap<usize, u64>,
}

#[derive(Clone, Copy, Default)]
pub struct Packet {
    /// When it is presented, or else its decoding time.
    pub time: Time,
    pub has_presentation_time: bool,
    pub decoding_time: Time,
    pub duration: Time,
    pub size: u32,
    /// How many packets of all streams come before it.
    pub position: u32,
    pub is_key: bool,
    /// An edit list leaves it out.
    pub is_hidden: bool,
    /// Its timestamp jumps, as where another recording may begin.
    pub is_jump: bool,
}

/// The place where a recording with a clock of its own is appended.
pub struct Join {
    /// The index of the stream's first packet after it.
    pub packet: usize,
    /// What is added to the timestamps from here on, on top of earlier joins.
    pub shift: Time,
}

impl Packet {
    pub fn end(&self) -> Time {
        self.time + self.duration
    }
}

impl Stream {
    /// The names of the dispositions that are set, such as "default" and "forced".
    pub fn flags(&self) -> Vec<&str> {
        let set = self.disposition.iter().filter(|(_, value)| **value != 0);
        set.map(|(name, _)| name.as_str()).collect()
    }

    /// Whether it is cover art, or the thumbnails of chapters.
    pub fn is_cover_art(&self) -> bool {
        self.flags().contains(&"attached_pic")
    }

    /// Whether it is a video that has frames.
    pub fn is_video(&self) -> bool {
        self.codec_type == Kind::Video && !self.is_cover_art() && !self.packets.is_empty()
    }

    pub fn sample_rate(&self) -> Option<u32> {
        self.sample_rate.parse().ok().filter(|&rate| rate > 0)
    }

    /// The samples that a decoder skips at the start.
    pub fn initial_padding(&self) -> u32 {
        match self.extradata.strip_prefix(b"OpusHead") {
            Some(&[_, _, low, high, ..]) => self
                .initial_padding
                .max(u16::from_le_bytes([low, high]).into()),
            _ => self.initial_padding,
        }
    }

    pub fn side_data(&self, kind: &str) -> Option<&SideData> {
        self.side_data_list
            .iter()
            .find(|data| data["side_data_type"] == kind)
    }

    pub fn shown_packets(&self) -> impl Iterator<Item = &Packet> + Clone {
        self.packets.iter().filter(|packet| !packet.is_hidden)
    }

    /// From the start of the first packet that is shown to the end of the last.
    pub fn extent(&self) -> Option<Range<Time>> {
        let start = self.shown_packets().map(|packet| packet.time).min()?;
        Some(start..self.shown_packets().map(Packet::end).max()?)
    }
}

/// Parses a positive ratio such as "30000/1001" or "16:9".
pub fn ratio(text: &str) -> Option<gst::Fraction> {
    let (numerator, denominator) = text.split_once(['/', ':'])?;
    let positive = |text: &str| text.parse().ok().filter(|&number: &i32| number > 0);
    Some(gst::Fraction::new(
        positive(numerator)?,
        positive(denominator)?,
    ))
}

/// Each line has an offset, up to 16 bytes in groups of two, and the same bytes as text.
fn from_hex_dump<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<u8>, D::Error> {
    const COLUMNS: Range<usize> = 10..50;
    let dump = String::deserialize(from)?;
    let rows = dump.lines().filter_map(|line| line.get(COLUMNS));
    let digits = Vec::from_iter(
        rows.flat_map(str::chars)
            .filter_map(|digit| digit.to_digit(16)),
    );
    Ok(digits
        .chunks_exact(2)
        .map(|pair| (pair[0] << 4 | pair[1]) as u8)
        .collect())
}
