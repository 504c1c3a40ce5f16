//! Preserves a track's colour tags: their values, whether they are in the stream or the container,
//! and which are unspecified.

use frame::{BT470BG_MATRIX, ColorTags, RGB_MATRIX};
use gst_video::VideoColorMatrix::{Bt601, Bt709, Rgb, Unknown};
use gst_video::VideoColorRange::{Range0_255, Range16_235};
use gst_video::{
    VideoChromaSite, VideoColorMatrix, VideoColorPrimaries, VideoColorimetry, VideoInfo,
    VideoTransferFunction,
};
use remux::{Container, codec};

use super::choice::Choice;
use super::encoders;
use super::setup::Setup;
use super::traits::FormatTraits;
use crate::monitor::VideoLoss;
use crate::transcode::ffmpeg::Stream;

pub const COLORIMETRY: &str = "colorimetry";
pub const CHROMA_SITE: &str = "chroma-site";
/// By H.273's chroma location.
const SITES: [VideoChromaSite; 3] = [
    VideoChromaSite::MPEG2,
    VideoChromaSite::JPEG,
    VideoChromaSite::DV,
];

/// x264's options for the primaries, the transfer and the matrix, and its names for their codes,
/// which FFmpeg shares.
const CODE_NAMES: [(&str, &str); 3] = [
    (
        "colorprim",
        "- bt709 undef - bt470m bt470bg smpte170m smpte240m film bt2020 smpte428 smpte431 smpte432",
    ),
    (
        "transfer",
        "- bt709 undef - bt470m bt470bg smpte170m smpte240m linear log100 log316 iec61966-2-4 bt1361e iec61966-2-1 bt2020-10 bt2020-12 smpte2084 smpte428 arib-std-b67",
    ),
    (
        "colormatrix",
        "GBR bt709 undef - fcc bt470bg smpte170m smpte240m YCgCo bt2020nc bt2020c smpte2085 chroma-derived-nc chroma-derived-c ICtCp",
    ),
];

/// Returns the tags that FFmpeg has found for a stream.
pub fn of_stream(stream: &Stream) -> ColorTags {
    let stated = [
        &stream.color_primaries,
        &stream.color_transfer,
        &stream.color_space,
    ];
    let mut codes = ColorTags::default().codes();
    for (index, (_, names)) in CODE_NAMES.iter().enumerate() {
        let code = names
            .split(' ')
            .position(|name| name.eq_ignore_ascii_case(stated[index]));
        codes[index] = code.map_or(codes[index], |code| code as u8);
    }
    let is_full_range =
        matches!(&*stream.color_range, "pc" | "tv").then(|| stream.color_range == "pc");
    ColorTags {
        is_full_range,
        ..ColorTags::from_codes(codes)
    }
}

/// Returns the tags in a decoder's caps, for codecs whose headers `bitstream` does not parse.
/// Except for JPEG they may be guesses, so the container's tags take precedence.
pub fn tags_in(caps: &gst::CapsRef, setup: &Setup) -> ColorTags {
    if encoders::codec_of(&setup.input_caps) == Some(&codec::MJPEG) {
        reported(caps)
    } else {
        setup.description.color.or(reported(caps))
    }
}

fn reported(caps: &gst::CapsRef) -> ColorTags {
    let text = |name| caps.structure(0)?.get::<&str>(name).ok();
    let site = text(CHROMA_SITE).and_then(|text| text.parse().ok());
    let chroma_location = (0..).zip(SITES).find(|(_, known)| Some(*known) == site);
    let stated = text(COLORIMETRY).and_then(|text| text.parse::<VideoColorimetry>().ok());
    let tags = stated.map_or(ColorTags::default(), |tags| ColorTags {
        is_full_range: [Range16_235, Range0_255]
            .contains(&tags.range())
            .then(|| tags.range() == Range0_255),
        ..ColorTags::from_codes([
            tags.primaries().to_iso() as u8,
            tags.transfer().to_iso() as u8,
            code_of(tags.matrix()),
        ])
    });
    ColorTags {
        chroma_location: chroma_location.map(|(location, _)| location),
        ..tags
    }
}

/// GStreamer's `Bt601` stands for two equal H.273 matrices. This picks BT.470 BG, as JPEG does.
fn code_of(matrix: VideoColorMatrix) -> u8 {
    match matrix {
        Bt601 => BT470BG_MATRIX,
        _ => matrix.to_iso() as u8,
    }
}

/// What players assume for YUV without tags.
fn default_matrix(height: u32) -> VideoColorMatrix {
    if height > 576 { Bt709 } else { Bt601 }
}

/// Converts tags to GStreamer's colorimetry, with defaults for an unspecified range and matrix.
pub fn colorimetry(tags: ColorTags, traits: FormatTraits, height: u32) -> VideoColorimetry {
    let [primaries, transfer, matrix] = tags.codes().map(u32::from);
    let matrix = match VideoColorMatrix::from_iso(matrix) {
        _ if traits.is_rgb => Rgb,
        Unknown | Rgb => default_matrix(height),
        matrix => matrix,
    };
    let is_full = traits.is_rgb || tags.is_full_range.unwrap_or(traits.is_gray());
    VideoColorimetry::new(
        if is_full { Range0_255 } else { Range16_235 },
        matrix,
        VideoTransferFunction::from_iso(transfer),
        VideoColorPrimaries::from_iso(primaries),
    )
}

/// The colour tags of the new frames, and where they are stated.
#[derive(Clone, Copy)]
pub struct Colors {
    /// All tags that apply to the new frames.
    pub tags: ColorTags,
    /// The tags that the new stream should signal.
    pub in_stream: ColorTags,
    /// The tags that the new codec implies, and so need not signal.
    implied: ColorTags,
    pub encoded: VideoColorimetry,
    pub is_converted: bool,
}

impl Colors {
    /// `own` are the input stream's tags, which take precedence over the container's.
    pub fn new(own: ColorTags, info: &VideoInfo, choice: &Choice, setup: &Setup) -> Self {
        let from = FormatTraits::of(info.format());
        let to = FormatTraits::of(choice.format);
        let old = own.or(setup.description.color);
        let mut implied = if to.is_gray() && setup.target.takes_images() {
            ColorTags::default().with_range(true)
        } else if to.is_rgb {
            ColorTags::from_matrix(RGB_MATRIX).with_range(true)
        } else if *choice.encoder.codec == codec::MJPEG {
            ColorTags::from_matrix(BT470BG_MATRIX)
        } else {
            ColorTags::default()
        };
        // Some encoders have only one range. With an unchanged codec the old range holds instead,
        // except in JPEG, where only a comment segment can state the limited range.
        if !to.is_gray() && (!choice.keeps_codec || *choice.encoder.codec == codec::MJPEG) {
            let only_range = choice.encoder.range.map(|range| range == Range0_255);
            implied.is_full_range = implied.is_full_range.or(only_range);
        }

        let mut tags = implied.or(old);
        if from.is_rgb && !to.is_rgb || from.is_gray() && !to.is_gray() {
            let usual = code_of(default_matrix(info.height()));
            tags.matrix = implied.matrix.or(Some(usual));
            tags = tags.with_range(implied.is_full());
        }
        if from != to {
            tags.chroma_location = None;
        }
        let decoded = colorimetry(old, from, info.height());
        let encoded = colorimetry(tags, to, info.height());
        let is_converted =
            (decoded.range(), decoded.matrix()) != (encoded.range(), encoded.matrix());
        let is_unchanged =
            choice.keeps_codec && from == to && !is_converted && setup.target.is_original();
        if is_unchanged {
            implied.chroma_location = own.chroma_location;
            implied.is_full_range = implied
                .is_full_range
                .or(own.is_full_range.filter(|_| to.is_gray()));
        }
        Self {
            tags,
            in_stream: if is_unchanged { own } else { tags },
            implied,
            encoded,
            is_converted,
        }
    }

    /// Returns the tags to write to the container, given that the new stream signals `stated`.
    /// `None` keeps the container's old tags.
    pub fn for_container(
        &self,
        container: Container,
        stated: ColorTags,
        choice: &Choice,
        setup: &Setup,
    ) -> Option<ColorTags> {
        let tags = self.tags;
        let found = stated.or(self.implied).or(setup.description.color);
        let lacks_tags = (found.codes(), found.is_full()) != (tags.codes(), tags.is_full());
        // x264 signals limited range only together with other tags.
        let lacks_range = tags.is_full_range.is_some() && found.is_full_range.is_none();
        let is_outdated = self.is_converted || !choice.keeps_codec || lacks_range;
        // In the MPEG codecs, the default chroma location is left.
        let mpeg = [&codec::H264, &codec::H265, &codec::MPEG2, &codec::MPEG4];
        let location = found
            .chroma_location
            .or(mpeg.contains(&choice.encoder.codec).then_some(0));
        let lacks_location = tags.chroma_location.is_some_and(|at| location != Some(at));
        let is_needed = match container {
            Container::Matroska | Container::WebM => lacks_tags || is_outdated || lacks_location,
            container => {
                if lacks_location && FormatTraits::of(choice.format).subsampling == Some([1, 1]) {
                    setup.warn(VideoLoss::ChromaLocation);
                }
                lacks_tags || is_outdated && container != Container::Avi
            }
        };
        (is_needed && tags != ColorTags::default()).then_some(tags)
    }

    /// Returns the options that make x264 or x265 signal these tags. From the caps they would also
    /// take guessed values, and lose the code points that GStreamer has no name for.
    pub fn options_for(&self, encoder: &str) -> Vec<String> {
        let tags = self.in_stream;
        let is_x264 = encoder == "x264enc";
        let mut options = Vec::new();
        for ((option, names), code) in CODE_NAMES.iter().zip(tags.codes()) {
            let name = names
                .split(' ')
                .nth(code.into())
                .filter(|&name| name != "-");
            options.push(if is_x264 {
                format!("{option}={}", name.unwrap_or("undef"))
            } else {
                format!("{option}={}", name.map_or(2, |_| code))
            });
        }
        let ranges = if is_x264 {
            ["fullrange=off", "fullrange=on"]
        } else {
            ["range=limited", "range=full"]
        };
        options.push(ranges[usize::from(tags.is_full())].into());
        options.extend(tags.chroma_location.map(|at| format!("chromaloc={at}")));
        options
    }
}
