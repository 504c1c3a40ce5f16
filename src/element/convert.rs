//! Format conversion on the CPU, for what the shaders do not read or write themselves.

use std::num::NonZero;
use std::thread;

use gst_video::{VideoConverter, VideoConverterConfig, VideoFrameRef, VideoInfo};

use super::error::Error;

/// Past this, memory is the limit.
const MAX_THREADS: usize = 4;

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

    pub fn new(from: &VideoInfo, to: &VideoInfo) -> Result<Self, Error> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let mut config = VideoConverterConfig::new();
        config.set_threads(cores.min(MAX_THREADS) as u32);
        let converter =
            VideoConverter::new(from, to, Some(config)).map_err(|_| Error::Conversion {
                from: from.format(),
                to: to.format(),
            })?;
        Ok(Self {
            converter,
            from: from.clone(),
            to: to.clone(),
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
