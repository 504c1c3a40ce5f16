//! The geometry that all frames of a stream share.

use super::{Colorimetry, Format, Size};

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

#[derive(Clone, Debug)]
pub struct Layout {
    pub format: &'static Format,
    pub size: Size,
    pub colorimetry: Colorimetry,
    /// The default planes: one after another, each row a whole number of 32-bit words.
    /// Results are always laid out like this; input may differ from frame to frame.
    pub planes: Vec<Plane>,
    /// The size of a frame with the default planes.
    pub bytes: usize,
}

impl Layout {
    pub fn component_sizes(&self) -> Vec<Size> {
        let components = self.format.components.iter();
        components
            .map(|c| [0, 1].map(|axis| self.size[axis].div_ceil(c.subsampling[axis])))
            .collect()
    }

    /// The bytes of a row that hold samples.
    pub fn row_bytes(&self, plane: usize) -> u32 {
        let components = self.format.components_in(plane);
        let lengths = components.map(|c| self.size[0].div_ceil(c.subsampling[0]) * c.step);
        lengths.max().unwrap_or(0)
    }

    /// The rows that hold samples.
    pub fn rows(&self, plane: usize) -> u32 {
        let components = self.format.components_in(plane);
        let heights = components.map(|c| self.size[1].div_ceil(c.subsampling[1]));
        heights.max().unwrap_or(0)
    }

    /// The rows that a default plane has room for, which can be one more than [`Self::rows`].
    pub fn allocated_rows(&self, plane: usize) -> u32 {
        let Plane { offset, stride } = self.planes[plane];
        let next = self.planes.get(plane + 1);
        let end = next.map_or(self.bytes, |next| next.offset);
        ((end - offset) / stride.unsigned_abs()) as u32
    }
}
