//! The geometry that all frames of a stream share.

use std::ops::Range;

use super::format::Component;
use super::{Colorimetry, Format, PerAxis, Sample, Size};

/// Where the rows of a plane lie within a frame's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plane {
    /// The start of the top row.
    pub offset: usize,
    /// Negative when the rows are stored bottom up.
    pub stride: isize,
}

impl Plane {
    pub fn row_start(self, row: u32) -> usize {
        self.offset.wrapping_add_signed(self.stride * row as isize)
    }
}

/// The rows that are filtered together: one field of an interlaced frame, or a whole progressive one.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub first_row: u32,
    pub row_step: u32,
}

impl Field {
    pub const PROGRESSIVE: Self = Self {
        first_row: 0,
        row_step: 1,
    };

    pub fn of_frame(interlaced: bool) -> impl Iterator<Item = Self> {
        let row_step = if interlaced { 2 } else { 1 };
        (0..row_step).map(move |first_row| Self {
            first_row,
            row_step,
        })
    }

    pub fn frame_row(self, row: u32) -> u32 {
        self.first_row + row * self.row_step
    }

    /// How many of a plane's `rows` belong to this field.
    pub fn height(self, rows: u32) -> u32 {
        (rows - self.first_row).div_ceil(self.row_step)
    }
}

/// The format, size and colours of a stream, and where its planes lie by default.
#[derive(Clone, Debug)]
pub struct Layout {
    pub format: &'static Format,
    pub size: Size,
    pub colorimetry: Colorimetry,
    /// The chroma subsampling in the caps. It can be coarser than that of `format`, if the stream
    /// is converted to a native format for filtering.
    pub stream_chroma: PerAxis<u32>,
    /// The bits of each sample that the format in the caps has, but at least 8.
    pub stream_sample: Sample,
    /// Whether a chroma sample lies on the first of its pixels, instead of between them.
    pub is_cosited: PerAxis<bool>,
    /// The default planes, one after another. For a GPU, each row is a whole number of 32-bit words.
    /// Results are always laid out like this; input may differ from frame to frame.
    pub planes: Vec<Plane>,
    /// Whether the bytes between a result's rows belong to something else, and must keep their values.
    pub keeps_padding: bool,
    /// The size of a frame with the default planes.
    pub bytes: usize,
}

impl Layout {
    /// A field that has no row in a plane uses the other field's.
    pub fn component_sizes(&self, field: Field) -> Vec<Size> {
        let size = |component: &Component| {
            let [width, rows] = self.size_of(component);
            [width, field.height(rows).max(1)]
        };
        self.format.components.iter().map(size).collect()
    }

    /// The code of each colour component for black.
    pub fn black(&self) -> Vec<f32> {
        let codes = self.colorimetry.encode(self.format, [0.0; 3]);
        codes.into_iter().map(|code| code as f32).collect()
    }

    /// For each axis, how many pixels a sample of `channel` lies from the centre of its first.
    pub fn site(&self, channel: usize) -> PerAxis<f64> {
        let subsampling = self.format.components[channel].subsampling;
        [0, 1].map(|axis| {
            if self.is_cosited[axis] {
                0.0
            } else {
                f64::from(subsampling[axis] - 1) / 2.0
            }
        })
    }

    fn size_of(&self, component: &Component) -> Size {
        [0, 1].map(|axis| self.size[axis].div_ceil(component.subsampling[axis]))
    }

    /// The bytes of a row that hold samples.
    pub fn row_bytes(&self, plane: usize) -> u32 {
        let components = self.format.components_in(plane);
        let lengths = components.map(|c| self.size_of(c)[0] * c.step);
        lengths.max().unwrap_or(0)
    }

    /// The rows that hold samples.
    pub fn rows(&self, plane: usize) -> u32 {
        let components = self.format.components_in(plane);
        let heights = components.map(|c| self.size_of(c)[1]);
        heights.max().unwrap_or(0)
    }

    /// From the first to the last byte that holds a sample, in a frame with these `planes`.
    pub fn span(&self, planes: &[Plane]) -> Range<usize> {
        let mut start = usize::MAX;
        let mut end = 0;
        for (index, plane) in planes.iter().enumerate() {
            for row in [0, self.rows(index) - 1] {
                start = start.min(plane.row_start(row));
                end = end.max(plane.row_start(row) + self.row_bytes(index) as usize);
            }
        }
        start..end
    }

    /// The rows that a default plane has room for, which can be one more than [`Self::rows`].
    pub fn allocated_rows(&self, plane: usize) -> u32 {
        let Plane { offset, stride } = self.planes[plane];
        let next = self.planes.get(plane + 1);
        let end = next.map_or(self.bytes, |next| next.offset);
        ((end - offset) / stride.unsigned_abs()) as u32
    }

    /// A full-range frame in the native format of this name. Panics if there is none.
    pub fn named(format: &str, size: Size) -> Self {
        let format = super::FORMATS.iter().find(|f| f.name == format).unwrap();
        let mut layout = Self {
            format,
            size,
            colorimetry: Colorimetry {
                range: super::Range::Full,
                matrix: super::Matrix::BT709,
            },
            stream_chroma: format.chroma_subsampling(),
            stream_sample: format.sample,
            is_cosited: [false; 2],
            planes: Vec::new(),
            keeps_padding: false,
            bytes: 0,
        };
        for plane in (0..4).filter(|&plane| format.components_in(plane).count() > 0) {
            let offset = layout.bytes;
            let stride = layout.row_bytes(plane).next_multiple_of(4);
            layout.bytes += (stride * layout.rows(plane)) as usize;
            let stride = stride as isize;
            layout.planes.push(Plane { offset, stride });
        }
        layout
    }
}
