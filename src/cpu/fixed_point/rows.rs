//! The rows that one field has in one plane, with their components interleaved as they are.

use frame::{Component, Field, Layout, Plane};

use crate::cpu::ring::CacheLine;
use crate::plan::mirror;

/// The samples whose sums are made together, and so the shortest row that can be filtered.
pub const CHUNK: usize = 128;

/// The 16-bit values in a cache line.
pub const LINE: usize = size_of::<CacheLine>() / size_of::<u16>();

pub struct PlaneRows {
    field: Field,
    /// The indices of the format's components that lie in the plane.
    pub components: Vec<usize>,
    /// The rows of the field.
    pub height: usize,
    /// The plane's last row. A field that has no row in the plane uses the other field's.
    last_row: u32,
    pub row_bytes: usize,
    /// Whole cache lines, so that the row between the margins starts on one.
    pub margin: usize,
    /// Where each sample of the margins lies in a row with margins, and the one that it mirrors.
    mirrored: Vec<[usize; 2]>,
    /// The x of RGBx is written as opaque, for anyone who takes it for alpha.
    pub opaque_bits: u32,
}

impl PlaneRows {
    /// `reach` gives the samples that a component needs on each side. `None` if the rows are too short.
    pub fn new(
        layout: &Layout,
        field: Field,
        plane: usize,
        reach: impl Fn(usize) -> i32,
    ) -> Option<Self> {
        let (format, row_bytes) = (layout.format, layout.row_bytes(plane) as usize);
        let sizes = layout.component_sizes(field);
        let own = (0..sizes.len()).filter(|&index| format.components[index].plane == plane);
        let first = own.clone().next().filter(|_| row_bytes >= CHUNK)?;
        let bytes = |index: usize| (reach(index) + 1) * format.components[index].step as i32;
        let margin = (own.clone().map(bytes).max()? as usize).next_multiple_of(LINE);
        let mirrors = |index: usize| {
            let (component, width) = (format.components[index], sizes[index][0] as i32);
            let place = move |x| {
                (margin as i32 + component.offset as i32 + x * component.step as i32) as usize
            };
            let outside = (-reach(index)..0).chain(width..width + reach(index) + 1);
            outside.map(move |x| [place(x), place(mirror(x, width as usize) as i32)])
        };
        Some(Self {
            field,
            components: own.clone().collect(),
            height: sizes[first][1] as usize,
            last_row: layout.rows(plane) - 1,
            row_bytes,
            margin,
            mirrored: own.flat_map(mirrors).collect(),
            opaque_bits: (format.padding_byte()).map_or(0, |byte| u32::to_le(0xff << (8 * byte))),
        })
    }

    /// Row `y` of the mirrored field.
    pub fn source<'a>(&self, input: &'a [u8], plane: Plane, y: i32) -> &'a [u8] {
        let row = self.field.frame_row(mirror(y, self.height) as u32);
        &input[plane.row_start(row.min(self.last_row))..][..self.row_bytes]
    }

    pub fn fill_margins<T: Copy>(&self, row: &mut [T]) {
        for &[place, image] in &self.mirrored {
            row[place] = row[image];
        }
    }
}

/// Which of every four bytes belong to the component. Cells of three bytes do not divide four, but
/// all their components are filtered alike.
pub fn lanes_of(Component { offset, step, .. }: Component) -> impl Iterator<Item = usize> {
    (0..4).filter(move |&lane| step == 3 || lane as u32 % step == offset)
}

/// Where each part of a row starts. The last overlaps the one before it, so that no loop has a remainder.
#[inline(always)]
pub fn overlapping_starts(length: usize, part: usize) -> impl Iterator<Item = usize> {
    (0..length.div_ceil(part)).map(move |index| (index * part).min(length - part))
}
