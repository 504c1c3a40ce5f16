//! How GStreamer's converter must be set up to get the pixels right.

use gst_video::{
    VideoChromaMode, VideoChromaSite, VideoColorMatrix, VideoColorimetry, VideoConverterConfig,
    VideoDitherMethod, VideoInfo, VideoInterlaceMode, VideoResamplerMethod,
};

use crate::element::formats;
use crate::threads;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// One way of a round trip, which must give back every sample that was not filtered: chroma
    /// is repeated on the way up and not smoothed on the way down, and nothing is dithered.
    RoundTrip,
    /// For downstream, with GStreamer's defaults.
    Delivery,
}

/// `from` is the source [as told](as_told).
pub fn config(from: &VideoInfo, purpose: Purpose) -> VideoConverterConfig {
    let mut config = VideoConverterConfig::new();
    config.set_threads(threads::for_copying() as u32);
    // At the top and the bottom, its smoothing would take chroma from the other field.
    if purpose == Purpose::RoundTrip || from.is_interlaced() {
        config.set_chroma_mode(VideoChromaMode::DownsampleOnly);
    }
    if purpose == Purpose::RoundTrip {
        config.set_chroma_resampler_method(VideoResamplerMethod::Nearest);
        config.set_dither_method(VideoDitherMethod::None);
    }
    config
}

/// What to tell the converter about both sides.
pub fn as_told(
    from: &VideoInfo,
    to: &VideoInfo,
    purpose: Purpose,
) -> Result<[VideoInfo; 2], glib::BoolError> {
    // Fields matter only if chroma changes its height. Otherwise it is not told of them, because
    // it would shift the bottom one while copying planes.
    let chroma_shift = |info: &VideoInfo| formats::chroma_shifts(&info.format_info())[1];
    let interlace_mode = match chroma_shift(from) == chroma_shift(to) {
        true => VideoInterlaceMode::Progressive,
        false => from.interlace_mode(),
    };
    // It changes the range only along with the matrix, so it gets two that both do nothing.
    let (before, after) = (from.colorimetry(), to.colorimetry());
    let matrices = match before.matrix() == after.matrix() && before.range() != after.range() {
        true => [VideoColorMatrix::Rgb, VideoColorMatrix::Unknown],
        false => [before.matrix(), after.matrix()],
    };
    let tell = |info: &VideoInfo, matrix| {
        let own = info.colorimetry();
        VideoInfo::builder_from_info(info)
            .interlace_mode(interlace_mode)
            .colorimetry(&VideoColorimetry::new(
                own.range(),
                matrix,
                own.transfer(),
                own.primaries(),
            ))
            // It insists on one frame rate, which the input's caps may not state.
            .fps(from.fps())
            .chroma_site(match purpose {
                Purpose::RoundTrip => VideoChromaSite::JPEG,
                Purpose::Delivery => info.chroma_site(),
            })
            .build()
    };
    Ok([tell(from, matrices[0])?, tell(to, matrices[1])?])
}
