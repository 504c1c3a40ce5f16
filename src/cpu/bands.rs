//! What all work that is shared among threads by rows has in common.

use frame::{Field, Layout, Plane};

/// Fewer pixels are filtered in less time than it takes to wake a thread.
const MIN_PIXELS_PER_THREAD: usize = 1 << 15;

/// Bands are a multiple of this many rows, which holds whole batches of every plane.
pub const BAND_UNIT: usize = 8;

pub fn useful_threads(available: usize, pixels: usize) -> usize {
    (pixels / MIN_PIXELS_PER_THREAD).clamp(1, available)
}

/// Evenly spaced rows of bytes.
pub struct RowsMut<'a> {
    /// From the start of the first row. It may end with the last.
    pub bytes: &'a mut [u8],
    pub stride: usize,
    /// The bytes of a row.
    pub length: usize,
}

impl<'a> RowsMut<'a> {
    pub fn dense(bytes: &'a mut [u8], length: usize) -> Self {
        Self {
            bytes,
            stride: length,
            length,
        }
    }

    /// For each plane of `frame`, the rows that belong to `field`.
    pub fn of_field(layout: &Layout, field: Field, mut frame: &'a mut [u8]) -> Vec<Self> {
        let rows_of = |(index, plane): (usize, &Plane)| {
            let stride = plane.stride.unsigned_abs();
            let end = layout
                .planes
                .get(index + 1)
                .map_or(layout.bytes, |next| next.offset);
            let bytes = frame.split_off_mut(..end - plane.offset);
            let bytes = bytes.expect("the frame has the default planes");
            Self {
                bytes: &mut bytes[stride * field.first_row as usize..],
                stride: stride * field.row_step as usize,
                length: if layout.keeps_padding {
                    layout.row_bytes(index) as usize
                } else {
                    stride
                },
            }
        };
        layout.planes.iter().enumerate().map(rows_of).collect()
    }

    pub fn count(&self) -> usize {
        self.bytes.len().div_ceil(self.stride)
    }

    #[inline(always)]
    pub fn row(&mut self, index: usize) -> &mut [u8] {
        &mut self.bytes[index * self.stride..][..self.length]
    }

    pub fn iter(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.bytes
            .chunks_mut(self.stride)
            .map(|row| &mut row[..self.length])
    }

    /// The same rows, cut to this `length`.
    pub fn narrowed(&mut self, length: usize) -> RowsMut<'_> {
        RowsMut {
            bytes: self.bytes,
            stride: self.stride,
            length,
        }
    }

    /// Takes up to `count` rows from the top.
    pub fn split_off(&mut self, count: usize) -> Self {
        let end = self.bytes.len().min(count * self.stride);
        let bytes = self.bytes.split_off_mut(..end).unwrap_or_default();
        Self { bytes, ..*self }
    }
}
