//! How GStreamer's converter must be set up to get the pixels right.

use gst_video::{
    VideoChromaMode, VideoChromaSite, VideoConverterConfig, VideoDitherMethod, VideoInfo,
    VideoInterlaceMode, VideoResamplerMethod,
};

use crate::elements::formats;
use crate::threads;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To or from the working format. Samples that are not filtered must survive, so chroma
    /// is repeated on the way up and not smoothed on the way down.
    RoundTrip,
    /// Like `RoundTrip`, but subsampling takes each block's first chroma sample.
    Crop,
    /// For downstream, with chroma resampled as GStreamer does by default.
    Output,
}

/// `from` is one of the [`adjusted_infos`].
pub fn config(from: &VideoInfo, purpose: Purpose) -> VideoConverterConfig {
    let mut config = VideoConverterConfig::new();
    config.set_threads(threads::for_copying() as u32);
    // No bits are lost, so dither would only add noise.
    config.set_dither_method(VideoDitherMethod::None);
    config.set_chroma_mode(match purpose {
        Purpose::Crop => VideoChromaMode::None,
        Purpose::Output if !from.is_interlaced() => VideoChromaMode::Full,
        // At the top and the bottom, the converter's smoothing would take chroma from the other field.
        Purpose::Output | Purpose::RoundTrip => VideoChromaMode::DownsampleOnly,
    });
    if purpose != Purpose::Output {
        config.set_chroma_resampler_method(VideoResamplerMethod::Nearest);
    }
    config
}

/// The descriptions of both sides that make the converter change only packing and subsampling.
pub fn adjusted_infos(
    from: &VideoInfo,
    to: &VideoInfo,
    purpose: Purpose,
) -> Result<[VideoInfo; 2], glib::BoolError> {
    // Fields matter only if chroma changes its height. Otherwise the converter is not told, because
    // it would shift the bottom one while copying planes.
    let chroma_shift = |info: &VideoInfo| formats::chroma_shifts(&info.format_info())[1];
    let interlace_mode = match chroma_shift(from) == chroma_shift(to) {
        true => VideoInterlaceMode::Progressive,
        false => from.interlace_mode(),
    };
    let adjust = |info: &VideoInfo| {
        VideoInfo::builder_from_info(info)
            .interlace_mode(interlace_mode)
            .colorimetry(&from.colorimetry())
            // The converter insists on one frame rate, which the input's caps may not state.
            .fps(from.fps())
            .chroma_site(match purpose {
                Purpose::RoundTrip | Purpose::Crop => VideoChromaSite::JPEG,
                Purpose::Output => info.chroma_site(),
            })
            .build()
    };
    Ok([adjust(from)?, adjust(to)?])
}
