//! How a frame lies in its slice.

use frame::{ColorModel, Colorimetry, Layout, Matrix, Plane, Range, check_size};

use super::Error;

/// The most rows of standard-definition video.
const MAX_SD_HEIGHT: u32 = 576;

/// A pixel format, named as in GStreamer. The letters of a packed one give its order in memory,
/// and alpha is not premultiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One byte of brightness.
    Gray8,
    /// Two bytes of brightness, the low one first.
    Gray16Le,
    /// Red, green and blue.
    Rgb,
    /// Blue, green and red, as in OpenCV.
    Bgr,
    /// Red, green, blue and alpha.
    Rgba,
    /// Blue, green, red and alpha.
    Bgra,
    /// Red, green, blue and an unused byte.
    Rgbx,
    /// Blue, green, red and an unused byte.
    Bgrx,
    /// 4:2:0 in three planes: FFmpeg's `yuv420p`.
    I420,
    /// 4:2:2 in three planes: FFmpeg's `yuv422p`.
    Y42b,
    /// 4:4:4 in three planes: FFmpeg's `yuv444p`.
    Y444,
    /// 4:2:0 in a plane of Y, and one of U and V in turn.
    Nv12,
    /// The same with V before U.
    Nv21,
    /// 4:2:2 packed as Y, U, Y, V.
    Yuy2,
    /// 4:2:2 packed as U, Y, V, Y.
    Uyvy,
    /// `I420` with ten bits at the bottom of each little-endian word: FFmpeg's `yuv420p10le`.
    I42010Le,
    /// `Nv12` with ten bits at the top of each little-endian word: FFmpeg's `p010le`.
    P01010Le,
}

impl Format {
    fn name(self) -> &'static str {
        match self {
            Self::Gray8 => "GRAY8",
            Self::Gray16Le => "GRAY16_LE",
            Self::Rgb => "RGB",
            Self::Bgr => "BGR",
            Self::Rgba => "RGBA",
            Self::Bgra => "BGRA",
            Self::Rgbx => "RGBx",
            Self::Bgrx => "BGRx",
            Self::I420 => "I420",
            Self::Y42b => "Y42B",
            Self::Y444 => "Y444",
            Self::Nv12 => "NV12",
            Self::Nv21 => "NV21",
            Self::Yuy2 => "YUY2",
            Self::Uyvy => "UYVY",
            Self::I42010Le => "I420_10LE",
            Self::P01010Le => "P010_10LE",
        }
    }
}

/// What the values of a YUV format mean, which matters to the modes that draw colours or find edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum YuvColors {
    /// Standard-definition video, in limited range.
    Bt601,
    /// High-definition video, in limited range.
    Bt709,
    /// Ultra-high-definition video, in limited range.
    Bt2020,
    /// The full range of JPEG images and MJPEG cameras.
    Bt601Full,
    /// The full range of some phones and screen recorders.
    Bt709Full,
}

impl YuvColors {
    fn colorimetry(self) -> Colorimetry {
        let matrix = match self {
            Self::Bt601 | Self::Bt601Full => Matrix::BT601,
            Self::Bt709 | Self::Bt709Full => Matrix::BT709,
            Self::Bt2020 => Matrix::BT2020,
        };
        let range = match self {
            Self::Bt601 | Self::Bt709 | Self::Bt2020 => Range::Limited,
            Self::Bt601Full | Self::Bt709Full => Range::Full,
        };
        Colorimetry { range, matrix }
    }
}

/// The format, size and strides of a progressive frame whose planes follow each other in one slice.
///
/// ```
/// use gstrustpostfx::{Format, FrameInfo};
///
/// let tight = FrameInfo::new(Format::Nv12, 1280, 720)?;
/// assert_eq!(tight.bytes(), 1280 * 720 * 3 / 2);
///
/// // The last row needs no padding.
/// let padded = tight.with_strides(&[1536, 1536])?;
/// assert_eq!(padded.bytes(), 1536 * (720 + 359) + 1280);
/// # Ok::<(), gstrustpostfx::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FrameInfo {
    pub(super) layout: Layout,
}

impl FrameInfo {
    /// A frame with no padding after its rows. As in GStreamer, YUV is taken to be
    /// [`Bt601`](YuvColors::Bt601) up to 576 rows, and [`Bt709`](YuvColors::Bt709) above.
    ///
    /// It fails if the frame is empty, or has more than 16,384 pixels a side or 8192×8192 in all.
    pub fn new(format: Format, width: u32, height: u32) -> Result<Self, Error> {
        if width == 0 || height == 0 {
            let cause = format!("A frame of {width}×{height} has no pixels.");
            return Err(Error::Frame(cause));
        }
        check_size([width, height]).map_err(|error| Error::Frame(error.to_string()))?;
        let mut layout = Layout::named(format.name(), [width, height]);
        layout.keeps_padding = true;
        // As in GStreamer, the chroma of high-definition video lies on the left of its pixels.
        let is_hd = height > MAX_SD_HEIGHT;
        layout.is_cosited[0] = is_hd;
        let colors = if is_hd {
            YuvColors::Bt709
        } else {
            YuvColors::Bt601
        };
        let row_bytes = |plane| layout.row_bytes(plane) as usize;
        let strides = Vec::from_iter((0..layout.planes.len()).map(row_bytes));
        Self { layout }.with_colors(colors).with_strides(&strides)
    }

    /// Sets the bytes from one row to the next, for each plane.
    ///
    /// A filter leaves the bytes between the rows as they are, so a frame can be a part of a
    /// larger image.
    pub fn with_strides(mut self, strides: &[usize]) -> Result<Self, Error> {
        let layout = &mut self.layout;
        if strides.len() != layout.planes.len() {
            return Err(Error::Frame(format!(
                "{} takes one stride for each of its planes: {}, not {}.",
                layout.format.name,
                layout.planes.len(),
                strides.len()
            )));
        }
        let mut offset = 0_usize;
        for (index, &stride) in strides.iter().enumerate() {
            let wrong =
                |cause| Error::Frame(format!("Plane {index} has a stride of {stride}, {cause}."));
            let row_bytes = layout.row_bytes(index) as usize;
            if stride < row_bytes {
                return Err(wrong(format!("but its rows take {row_bytes} bytes")));
            }
            let end = offset.saturating_add(stride.saturating_mul(layout.rows(index) as usize));
            if i32::try_from(stride).is_err() || isize::try_from(end).is_err() {
                return Err(wrong("which is too large".into()));
            }
            let stride = stride as isize;
            layout.planes[index] = Plane { offset, stride };
            offset = end;
        }
        layout.bytes = layout.span(&layout.planes).end;
        Ok(self)
    }

    /// Sets the colours of a YUV format. RGB and grey always have the full range.
    pub fn with_colors(mut self, colors: YuvColors) -> Self {
        if self.layout.format.model == ColorModel::Yuv {
            self.layout.colorimetry = colors.colorimetry();
        }
        self
    }

    /// The least length of a slice that holds the frame.
    pub fn bytes(&self) -> usize {
        self.layout.bytes
    }
}
