//! The latest rows of one channel.

use std::array;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

/// The floats in a cache line, and in the widest vector.
pub const LANES: usize = 16;

/// Rows are padded to a multiple of this, so that no loop has a remainder. The padding holds
/// rubbish, which never reaches a sample.
pub const BLOCK: usize = 4 * LANES;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line([f32; LANES]);

#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub width: usize,
    /// The samples by which each row is continued, mirrored, on both sides.
    pub margin: usize,
    pub rows: usize,
}

impl Shape {
    pub fn lines(self) -> usize {
        self.rows * self.stride() / LANES
    }

    fn lead(self) -> usize {
        self.margin.next_multiple_of(LANES)
    }

    fn padded_width(self) -> usize {
        self.width.next_multiple_of(BLOCK)
    }

    /// An odd number of lines, or the rows of a column would all compete for one set of the cache.
    fn stride(self) -> usize {
        (self.padded_width() + 2 * self.lead()) | LANES
    }
}

/// What a running sum keeps from one row to the next.
#[derive(Default)]
pub struct Tally {
    pub sums: Vec<f64>,
    /// The row that the sums are ready for.
    pub row: Option<usize>,
}

/// Row y lies in slot y modulo the number of slots, so consecutive rows never evict each other.
pub struct Ring<'a> {
    shape: Shape,
    floats: &'a mut [f32],
    held: Vec<Option<usize>>,
    pub tally: Tally,
}

impl<'a> Ring<'a> {
    /// Takes its room from the front of `arena`.
    pub fn new(shape: Shape, arena: &mut &'a mut [Line]) -> Self {
        let lines = (arena.split_off_mut(..shape.lines())).expect("the arena was sized for it");
        Self {
            shape,
            floats: bytemuck::cast_slice_mut(lines),
            held: vec![None; shape.rows],
            tally: Tally::default(),
        }
    }

    pub fn width(&self) -> usize {
        self.shape.width
    }

    pub fn holds(&self, y: usize) -> bool {
        self.held[y % self.shape.rows] == Some(y)
    }

    /// With its padding.
    pub fn row(&self, y: usize) -> &[f32] {
        self.shifted(y, 0)
    }

    /// A row that starts at sample `first`, which may lie in either margin.
    pub fn shifted(&self, y: usize, first: i32) -> &[f32] {
        self.span(y, first..first + self.shape.padded_width() as i32)
    }

    pub fn span(&self, y: usize, samples: Range<i32>) -> &[f32] {
        debug_assert!(self.holds(y) && samples.start.unsigned_abs() as usize <= self.shape.margin);
        let start = (self.place(y).start).wrapping_add_signed(samples.start as isize);
        &self.floats[start..][..samples.len()]
    }

    pub fn row_mut(&mut self, y: usize) -> &mut [f32] {
        let [row] = self.rows_mut(y);
        row
    }

    /// Room for the rows from `first` on. They are not held until they are [`Self::commit`]ted.
    pub fn rows_mut<const N: usize>(&mut self, first: usize) -> [&mut [f32]; N] {
        for y in first..first + N {
            self.held[y % self.shape.rows] = None;
        }
        let places = array::from_fn(|index| self.place(first + index));
        (self.floats.get_disjoint_mut(places)).expect("a ring has room for a batch")
    }

    pub fn commit(&mut self, y: usize) {
        self.held[y % self.shape.rows] = Some(y);
        let (Shape { width, margin, .. }, start) = (self.shape, self.place(y).start);
        // A margin that is wider than the row takes several reflections.
        for done in (0..margin).step_by(width) {
            let length = width.min(margin - done);
            let (outer, inner) = self.floats.split_at_mut(start - done);
            reflect(&inner[..length], &mut outer[start - done - length..]);
            let (inner, outer) = self.floats.split_at_mut(start + width + done);
            reflect(&inner[inner.len() - length..], &mut outer[..length]);
        }
    }

    fn place(&self, y: usize) -> Range<usize> {
        let start = y % self.shape.rows * self.shape.stride() + self.shape.lead();
        start..start + self.shape.padded_width()
    }
}

fn reflect(source: &[f32], image: &mut [f32]) {
    for (image, source) in image.iter_mut().zip(source.iter().rev()) {
        *image = *source;
    }
}
