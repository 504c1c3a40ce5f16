//! Format conversion on the CPU, for what the shaders do not read or write themselves.

use std::num::NonZero;
use std::thread;

use gst_video::{
    VideoChromaMode, VideoChromaSite, VideoConverter, VideoConverterConfig, VideoDitherMethod,
    VideoFrameRef, VideoInfo, VideoInterlaceMode, VideoResamplerMethod,
};

use super::error::Error;

/// Past this, memory is the limit.
const MAX_THREADS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// One way of a round trip, which must give back every sample that was not filtered: chroma
    /// is repeated on the way up and not smoothed on the way down, and nothing is dithered.
    RoundTrip,
    /// For downstream, with GStreamer's defaults.
    Delivery,
}

pub struct Converter {
    converter: VideoConverter,
    from: VideoInfo,
    to: VideoInfo,
}

impl Converter {
    pub fn is_needed(from: &VideoInfo, to: &VideoInfo) -> bool {
        let coding = |info: &VideoInfo| (info.format(), info.colorimetry(), info.chroma_site());
        coding(from) != coding(to)
    }

    pub fn new(from: &VideoInfo, to: &VideoInfo, purpose: Purpose) -> Result<Self, Error> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let mut config = VideoConverterConfig::new();
        config.set_threads(cores.min(MAX_THREADS) as u32);
        if purpose == Purpose::RoundTrip {
            config.set_chroma_mode(VideoChromaMode::DownsampleOnly);
            config.set_chroma_resampler_method(VideoResamplerMethod::Nearest);
            config.set_dither_method(VideoDitherMethod::None);
        }
        // Fields matter only if chroma changes its height. Otherwise the converter is not told
        // of them, because it would shift the bottom one while copying planes.
        let chroma_shift =
            |info: &VideoInfo| info.format_info().h_sub().get(1).copied().unwrap_or(0);
        let interlace_mode = match chroma_shift(from) == chroma_shift(to) {
            true => VideoInterlaceMode::Progressive,
            false => from.interlace_mode(),
        };
        let prepared = |info: &VideoInfo| {
            VideoInfo::builder_from_info(info)
                .interlace_mode(interlace_mode)
                // The converter insists on one frame rate, which the input's caps may not state.
                .fps(from.fps())
                .chroma_site(match purpose {
                    Purpose::RoundTrip => VideoChromaSite::JPEG,
                    Purpose::Delivery => info.chroma_site(),
                })
                .build()
        };
        let build = || {
            let (from, to) = (prepared(from)?, prepared(to)?);
            let converter = VideoConverter::new(&from, &to, Some(config))?;
            Ok(Self {
                converter,
                from,
                to,
            })
        };
        build().map_err(|_: glib::BoolError| Error::Conversion {
            from: from.format(),
            to: to.format(),
        })
    }

    /// The planes of `source` must have been checked.
    pub fn convert(&self, source: &gst::BufferRef, target: &mut gst::Buffer) -> Result<(), Error> {
        let source = VideoFrameRef::from_buffer_ref_readable(source, &self.from);
        let target = VideoFrameRef::from_buffer_ref_writable(target.make_mut(), &self.to);
        let (Ok(source), Ok(mut target)) = (source, target) else {
            return Err(Error::Unmappable);
        };
        self.converter.frame_ref(&source, &mut target);
        Ok(())
    }
}
