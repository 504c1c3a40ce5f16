//! A JPEG's pixels as the file stores them. Compared with RGB, they need no conversion on the way in
//! or out, and at 4:2:0 there are half as many samples to filter.

use frame::Size;
use jpeg_encoder::{ImageBuffer, JpegColorType, SamplingFactor};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// Full-range YCbCr with BT.601's matrix.
pub struct Planes {
    pub size: Size,
    pub subsampling: Subsampling,
    /// All of Y, then Cb, then Cr, with no padding.
    pub samples: Vec<u8>,
}

/// The kinds that both JPEG and video have.
#[derive(Clone, Copy, PartialEq)]
pub enum Subsampling {
    Yuv420,
    Yuv422,
    Yuv444,
}

impl Subsampling {
    pub(super) fn of(factor: SamplingFactor) -> Option<Self> {
        match factor {
            SamplingFactor::F_2_2 => Some(Self::Yuv420),
            SamplingFactor::F_2_1 => Some(Self::Yuv422),
            SamplingFactor::F_1_1 => Some(Self::Yuv444),
            _ => None,
        }
    }

    fn chroma_size(self, [width, height]: [usize; 2]) -> [usize; 2] {
        match self {
            Self::Yuv420 => [width.div_ceil(2), height.div_ceil(2)],
            Self::Yuv422 => [width.div_ceil(2), height],
            Self::Yuv444 => [width, height],
        }
    }
}

impl Planes {
    /// Returns `None` unless the decoder finds just such planes in `file`, and no fault.
    pub(super) fn decode(file: &[u8], size: Size, subsampling: Subsampling) -> Option<Self> {
        let luma = size.map(|side| side as usize);
        let chroma = subsampling.chroma_size(luma);
        let sizes = [luma, chroma, chroma];
        let options = DecoderOptions::default()
            .set_strict_mode(true)
            .set_max_width(luma[0])
            .set_max_height(luma[1]);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options);
        decoder.decode_headers().ok()?;
        let is_ycbcr = decoder.input_colorspace() == Some(ColorSpace::YCbCr);
        let mut session = decoder.raw_output();
        let layout = session.layout()?;
        let found = layout.iter().take(session.num_components()?);
        if !is_ycbcr || !found.map(|plane| [plane.width, plane.height]).eq(sizes) {
            return None;
        }

        let lengths = sizes.map(|[width, height]| width * height);
        let mut samples = vec![0; lengths.iter().sum()];
        let (y, rest) = samples.split_at_mut(lengths[0]);
        let (cb, cr) = rest.split_at_mut(lengths[1]);
        let strides = sizes.map(|[width, _]| width);
        session
            .decode_into_planes_strided(&mut [y, cb, cr], &strides)
            .ok()?;
        Some(Self {
            size,
            subsampling,
            samples,
        })
    }
}

impl ImageBuffer for Planes {
    fn get_jpeg_color_type(&self) -> JpegColorType {
        JpegColorType::Ycbcr
    }

    fn width(&self) -> u16 {
        self.size[0] as u16
    }

    fn height(&self) -> u16 {
        self.size[1] as u16
    }

    /// The encoder wants chroma for every pixel, and then picks the samples that it keeps.
    fn fill_buffers(&self, y: u16, [luma_rows, chroma_rows @ .., _]: &mut [Vec<u8>; 4]) {
        let [width, height] = self.size.map(|side| side as usize);
        let [chroma_width, chroma_height] = self.subsampling.chroma_size([width, height]);
        let (luma, chroma) = self.samples.split_at(width * height);
        let y = usize::from(y);
        luma_rows.extend_from_slice(&luma[y * width..][..width]);

        let chroma_y = if chroma_height < height { y / 2 } else { y };
        for (rows, plane) in chroma_rows
            .iter_mut()
            .zip(chroma.chunks(chroma_width * chroma_height))
        {
            let row = &plane[chroma_y * chroma_width..][..chroma_width];
            let end = rows.len() + width;
            if chroma_width < width {
                rows.extend(row.iter().flat_map(|&sample| [sample; 2]));
                rows.truncate(end);
            } else {
                rows.extend_from_slice(row);
            }
        }
    }
}
