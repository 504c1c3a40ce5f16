//! A ring buffer of the latest rows of one channel.

use std::array;
use std::collections::VecDeque;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

/// The floats in a cache line, and in the widest vector.
pub const LANES: usize = 16;

/// Stages work on whole blocks, so that no loop has a remainder. The values beyond the last column
/// are garbage, and never affect a sample.
pub const BLOCK: usize = 4 * LANES;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct CacheLine([f32; LANES]);

#[derive(Clone, Copy, Default)]
pub struct RingLayout {
    pub width: usize,
    /// The samples by which each row is continued, mirrored, on both sides.
    pub margin: usize,
    pub rows: usize,
}

impl RingLayout {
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
pub struct RunningSum {
    pub sums: Vec<i32>,
    /// The next row that the sums are valid for.
    pub row: Option<usize>,
}

/// Rows that a stage has prepared for its own use, with the most recently used last.
#[derive(Default)]
pub struct RowCache(VecDeque<(usize, Vec<f32>)>);

impl RowCache {
    /// Two rows of the mask image for each of three readers (luma, chroma and the blend), which may
    /// be at different rows.
    const CAPACITY: usize = 6;

    /// `prepare` appends the values of a row that is missing.
    #[inline(always)]
    pub fn get(&mut self, rows: [usize; 2], prepare: impl Fn(usize, &mut Vec<f32>)) -> [&[f32]; 2] {
        for row in rows {
            let found = self.0.iter().position(|&(cached, _)| cached == row);
            let evicted = (self.0.len() == Self::CAPACITY).then_some(0);
            let entry = found.or(evicted).and_then(|index| self.0.remove(index));
            let (_, mut values) = entry.unwrap_or_default();
            if found.is_none() {
                values.clear();
                prepare(row, &mut values);
            }
            self.0.push_back((row, values));
        }
        let last = self.0.len() - 1;
        [last - usize::from(rows[0] != rows[1]), last].map(|index| &self.0[index].1[..])
    }
}

/// Row y lies in slot y modulo the number of slots, so consecutive rows never evict each other.
pub struct Ring<'a> {
    layout: RingLayout,
    stride: usize,
    /// 2³² over the number of slots, rounded up.
    reciprocal: u64,
    /// The columns that are in use, in whole blocks.
    blocks: Range<usize>,
    floats: &'a mut [f32],
    held: Vec<Option<usize>>,
    pub running_sum: RunningSum,
    pub row_cache: RowCache,
}

impl<'a> Ring<'a> {
    /// Takes its memory from the front of `arena`.
    pub fn new(
        layout: RingLayout,
        columns: &Range<usize>,
        arena: &mut &'a mut [CacheLine],
    ) -> Self {
        let lines = (arena.split_off_mut(..layout.lines())).expect("the arena was sized for it");
        Self {
            layout,
            stride: layout.stride(),
            reciprocal: (1_u64 << 32).div_ceil(layout.rows.max(1) as u64),
            blocks: whole_blocks(columns),
            floats: bytemuck::cast_slice_mut(lines),
            held: vec![None; layout.rows],
            running_sum: RunningSum::default(),
            row_cache: RowCache::default(),
        }
    }

    pub fn blocks(&self) -> Range<usize> {
        self.blocks.clone()
    }

    /// The columns in use, without the garbage past the last.
    pub fn columns(&self) -> Range<usize> {
        self.blocks.start..self.blocks.end.min(self.layout.width)
    }

    pub fn holds(&self, y: usize) -> bool {
        self.held[self.slot(y)] == Some(y)
    }

    /// For a reader that works on `blocks`.
    pub fn view(&self, blocks: Range<usize>) -> View<'_> {
        View { ring: self, blocks }
    }

    /// A row in whole blocks.
    pub fn row_mut(&mut self, y: usize) -> &mut [f32] {
        let [row] = self.rows_mut(y);
        row
    }

    /// A row without the garbage past its last column.
    pub fn samples_mut(&mut self, y: usize) -> &mut [f32] {
        let length = self.columns().len();
        &mut self.row_mut(y)[..length]
    }

    /// The memory for N rows from `first` on. They are valid only after [`Self::commit`].
    pub fn rows_mut<const N: usize>(&mut self, first: usize) -> [&mut [f32]; N] {
        for y in first..first + N {
            let slot = self.slot(y);
            self.held[slot] = None;
        }
        let place = |origin| origin + self.blocks.start..origin + self.blocks.end;
        let places = array::from_fn(|index| place(self.origin(first + index)));
        (self.floats.get_disjoint_mut(places)).expect("a ring has room for a batch")
    }

    pub fn commit(&mut self, y: usize) {
        let slot = self.slot(y);
        self.held[slot] = Some(y);
        let (RingLayout { width, margin, .. }, start) = (self.layout, self.origin(y));
        // A margin that is wider than the row takes several reflections, each of all before it.
        let mut done = 0;
        while done < margin {
            let length = (width + done).min(margin - done);
            if self.blocks.start == 0 {
                let (outer, inner) = self.floats.split_at_mut(start - done);
                reflect(&inner[..length], &mut outer[start - done - length..]);
            }
            if self.blocks.end >= width {
                let (inner, outer) = self.floats.split_at_mut(start + width + done);
                reflect(&inner[inner.len() - length..], &mut outer[..length]);
            }
            done += length;
        }
    }

    /// Where column 0 of a row lies.
    fn origin(&self, y: usize) -> usize {
        self.slot(y) * self.stride + self.layout.lead()
    }

    /// y modulo the number of slots, without a division. It is exact up to 65,536 rows.
    fn slot(&self, y: usize) -> usize {
        y - ((y as u64 * self.reciprocal) >> 32) as usize * self.layout.rows
    }
}

pub struct View<'a> {
    ring: &'a Ring<'a>,
    blocks: Range<usize>,
}

impl<'a> View<'a> {
    /// The reader's blocks of a row.
    pub fn row(&self, y: usize) -> &'a [f32] {
        self.shifted(y, 0)
    }

    /// The same, `offset` samples further right. It may reach into either margin.
    pub fn shifted(&self, y: usize, offset: i32) -> &'a [f32] {
        self.span(y, offset..offset + self.blocks.len() as i32)
    }

    /// `samples` count from the reader's first block.
    pub fn span(&self, y: usize, samples: Range<i32>) -> &'a [f32] {
        debug_assert!(self.ring.holds(y));
        let start = self.ring.origin(y) + self.blocks.start;
        &self.ring.floats[start.wrapping_add_signed(samples.start as isize)..][..samples.len()]
    }

    /// From column 0, for a reader whose columns are not its source's.
    pub fn whole_row(&self, y: usize) -> &'a [f32] {
        debug_assert!(self.ring.holds(y));
        &self.ring.floats[self.ring.origin(y)..][..self.ring.layout.width]
    }
}

pub fn whole_blocks(columns: &Range<usize>) -> Range<usize> {
    whole_units(columns, BLOCK)
}

/// Moves both ends outwards to a multiple of `unit`. An empty range stays empty.
pub fn whole_units(range: &Range<usize>, unit: usize) -> Range<usize> {
    match range.is_empty() {
        true => 0..0,
        false => range.start / unit * unit..range.end.next_multiple_of(unit),
    }
}

fn reflect(source: &[f32], image: &mut [f32]) {
    for (image, source) in image.iter_mut().zip(source.iter().rev()) {
        *image = *source;
    }
}
