//! What all work that is shared among threads by rows has in common.

use frame::{Field, Layout, Plane};

/// Fewer pixels are filtered in less time than it takes to wake a thread.
const MIN_PIXELS_PER_THREAD: usize = 1 << 15;

/// Bands are a multiple of this many rows, which holds whole batches of every plane.
pub const BAND_UNIT: usize = 8;

pub fn useful_threads(available: usize, pixels: usize) -> usize {
    (pixels / MIN_PIXELS_PER_THREAD).clamp(1, available)
}

/// For each plane of `frame`, the rows that belong to `field`.
pub fn field_rows<'a>(
    layout: &Layout,
    field: Field,
    mut frame: &'a mut [u8],
) -> Vec<Vec<&'a mut [u8]>> {
    let rows_of = |(index, plane): (usize, &Plane)| {
        let stride = plane.stride.unsigned_abs();
        let length = stride * layout.allocated_rows(index) as usize;
        let bytes = (frame.split_off_mut(..length)).expect("the frame has the default planes");
        let rows = bytes.chunks_mut(stride).skip(field.first_row as usize);
        rows.step_by(field.row_step as usize).collect()
    };
    layout.planes.iter().enumerate().map(rows_of).collect()
}
