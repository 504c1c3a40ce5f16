//! Copies a mask out of its buffer, so that upstream's pool never waits for a frame to be filtered.

use gst_video::{VideoColorMatrix, VideoColorRange, VideoColorimetry, VideoFormat, VideoInfo};

use crate::elements::buffers::FrameReader;
use crate::elements::buffers::convert::Purpose;
use crate::elements::error::Error;
use crate::elements::formats;
use crate::plan::MaskImage;

/// Reads each pixel's brightness, from black to white in the caps' range, times its opacity.
pub struct MaskReader {
    frames: FrameReader,
    is_full_range_gray: bool,
    has_colorimetry: bool,
}

impl MaskReader {
    pub fn new(caps: &gst::CapsRef) -> Result<Self, Error> {
        let (info, _, layout) = formats::of_input(caps)?;
        let is_full_range_gray =
            info.is_gray() && info.colorimetry().range() != VideoColorRange::Range16_235;
        let target = full_range(&info).map_err(|_| Error::Caps(caps.to_owned()))?;
        Ok(Self {
            frames: FrameReader::new(info, &layout, target, Purpose::Output)?,
            is_full_range_gray,
            has_colorimetry: caps.iter().any(|fields| fields.has_field("colorimetry")),
        })
    }

    pub fn read(&mut self, buffer: &gst::Buffer) -> Result<MaskImage, Error> {
        let frame = self.frames.read(buffer)?;
        let bytes = frame.buffer.map_readable().or(Err(Error::Unmappable))?;
        let info = &self.frames.target;
        let width = info.width() as usize;
        let mut codes = Vec::with_capacity(width * info.height() as usize);
        for y in 0..info.height() {
            let row = &bytes[frame.planes[0].row_start(y)..];
            if info.has_alpha() {
                let pixels = row.as_chunks().0[..width].iter();
                codes.extend(pixels.map(|&[alpha, luma, _, _]| frame::over_black(luma, alpha)));
            } else {
                codes.extend_from_slice(&row[..width]);
            }
        }
        Ok(MaskImage {
            size: [info.width(), info.height()],
            codes,
        })
    }

    /// Whether most of a grey mask is exactly the black or the white of a limited range.
    pub fn may_misread_range(&self, image: &MaskImage) -> bool {
        let count = |limit| image.codes.iter().filter(|&&code| code == limit).count();
        let black = count(16);
        let white = count(235);
        // `videoconvert` labels limited codes as full range, so a mask with both limits is doubtful anyway.
        let is_trusted = self.has_colorimetry && black.min(white) == 0;
        self.is_full_range_gray && black + white > image.codes.len() / 2 && !is_trusted
    }
}

/// The same frame in full range: as AYUV if it has alpha, and otherwise as GRAY8.
fn full_range(info: &VideoInfo) -> Result<VideoInfo, glib::BoolError> {
    let own = info.colorimetry();
    let matrix = if info.is_rgb() {
        VideoColorMatrix::Bt709
    } else {
        own.matrix()
    };
    let range = VideoColorRange::Range0_255;
    let colorimetry = VideoColorimetry::new(range, matrix, own.transfer(), own.primaries());
    let format = if info.has_alpha() {
        VideoFormat::Ayuv
    } else {
        VideoFormat::Gray8
    };
    let reshaped = formats::reshaped(info, format, [info.width(), info.height()])?;
    VideoInfo::builder_from_info(&reshaped)
        .colorimetry(&colorimetry)
        .build()
}
