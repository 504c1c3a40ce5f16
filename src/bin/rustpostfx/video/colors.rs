//! Keeps a stream's colour tags as they are, the missing ones too.

use gst_video::VideoColorMatrix::{Bt601, Bt709, Rgb, Unknown};
use gst_video::VideoColorRange::{Range0_255, Range16_235};
use gst_video::{VideoColorPrimaries, VideoColorimetry, VideoInfo, VideoTransferFunction};

use super::choice::{Choice, Content};
use crate::container::codec;

pub const FIELD: &str = "colorimetry";

pub struct Colors {
    /// What the decoded frames are taken to be.
    pub decoded: VideoColorimetry,
    pub encoded: VideoColorimetry,
    /// Whether the matrix is a guess, which the output should not state.
    is_guessed: bool,
}

impl Colors {
    /// `caps` are the decoder's, which speak for the stream, and then the container's.
    pub fn new(caps: [&gst::Caps; 2], info: &VideoInfo, choice: &Choice) -> Self {
        let stated = |caps: &gst::Caps| caps.structure(0)?.get::<&str>(FIELD).ok()?.parse().ok();
        let [stream, container]: [Option<VideoColorimetry>; 2] = caps.map(stated);
        let has_matrix = |tags: &VideoColorimetry| tags.matrix() != Unknown;
        let tags = stream.filter(has_matrix).or(container.filter(has_matrix));
        let is_full = [stream, container]
            .iter()
            .flatten()
            .any(|tags| tags.range() == Range0_255);

        // GStreamer takes YUV with no matrix for untagged, and forgets even its range.
        let usual_matrix = if info.height() > 576 { Bt709 } else { Bt601 };
        let untagged = |range, matrix| {
            VideoColorimetry::new(
                range,
                matrix,
                VideoTransferFunction::Unknown,
                VideoColorPrimaries::Unknown,
            )
        };
        let decoded = match tags {
            _ if info.is_rgb() => untagged(Range0_255, Rgb),
            _ if info.is_gray() => info.colorimetry(),
            // VP9 states only the matrix, which its encoder finds by the name of all the tags.
            Some(tags) if *choice.encoder.codec == codec::VP9 && !is_full => {
                let names = ["bt601", "bt709", "bt2020", "smpte240m"].map(str::parse);
                let same = |named: &VideoColorimetry| named.matrix() == tags.matrix();
                names.into_iter().flatten().find(same).unwrap_or(tags)
            }
            Some(tags) if tags.matrix() != Rgb => tags,
            _ => untagged(if is_full { Range0_255 } else { Range16_235 }, usual_matrix),
        };
        let encoded = match (
            Content::of(choice.format),
            info.is_yuv(),
            choice.encoder.range,
        ) {
            (Content { is_rgb: true, .. }, ..) => untagged(Range0_255, Rgb),
            (Content { halvings: None, .. }, ..) => decoded,
            (_, true, Some(Range0_255)) if decoded.range() != Range0_255 => {
                untagged(Range0_255, Bt601)
            }
            (_, true, range) => {
                let range = range.unwrap_or(decoded.range());
                VideoColorimetry::new(
                    range,
                    decoded.matrix(),
                    decoded.transfer(),
                    decoded.primaries(),
                )
            }
            (_, false, Some(Range0_255)) => untagged(Range0_255, Bt601),
            (_, false, _) => untagged(Range16_235, usual_matrix),
        };
        Self {
            decoded,
            encoded,
            is_guessed: tags.is_none() && info.is_yuv(),
        }
    }

    /// What the filter gets. It must change the range if nothing else changes: `videoconvert`
    /// would only relabel it.
    pub fn filtered(&self) -> VideoColorimetry {
        match self.decoded.matrix() == self.encoded.matrix() {
            true => self.decoded,
            false => self.encoded,
        }
    }

    pub fn are_kept(&self) -> bool {
        let meaning = |tags: &VideoColorimetry| (tags.range(), tags.matrix());
        meaning(&self.decoded) == meaning(&self.encoded)
    }

    /// What keeps an encoder from writing the guess into its stream.
    pub fn settings_for(&self, encoder: &str) -> &'static str {
        match (encoder, self.encoded.range()) {
            _ if !self.is_guessed => "",
            ("x264enc", Range0_255) => "insert-vui=false option-string=fullrange=on",
            ("x264enc", _) => "insert-vui=false",
            ("x265enc", _) => "option-string=colormatrix=2",
            _ => "",
        }
    }
}
