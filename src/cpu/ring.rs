//! A ring buffer of the latest rows of one channel.

use std::marker::PhantomData;
use std::mem;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use frame::Plane;

use super::bands::RowsMut;
use super::encoding::Encoding;
use super::margins::mirror_outwards;
use super::row_cache::RowCache;
use super::writer::Writer;

/// The floats in a cache line, and in the widest vector.
pub const LANES: usize = 16;

/// Stages work on whole blocks, so that no loop has a remainder. The values beyond the last column
/// are garbage, and never affect a sample.
pub const BLOCK: usize = 4 * LANES;

/// The rows that most stages compute at once. They share the cost of the call.
pub const BATCH: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct CacheLine([f32; LANES]);

pub const LINE_BYTES: usize = size_of::<CacheLine>();

/// After each row, for loops that take two blocks of 16-bit numbers at a time, and look beyond them.
const SPARE_BYTES: usize = 3 * LINE_BYTES;

#[derive(Clone, Copy, Default)]
pub struct RingLayout {
    pub width: usize,
    /// The samples by which each row is continued, mirrored, on both sides.
    pub margin: usize,
    pub rows: usize,
    pub encoding: Encoding,
}

impl RingLayout {
    pub fn lines(self) -> usize {
        self.rows * self.stride() / LINE_BYTES
    }

    /// The bytes before column 0. Even without a margin, a load may begin there.
    fn lead(self) -> usize {
        (self.margin.max(1) * self.encoding.bytes()).next_multiple_of(LINE_BYTES)
    }

    /// An odd number of lines, or the rows of a column would all compete for one set of the cache.
    fn stride(self) -> usize {
        let bytes = self.width.next_multiple_of(BLOCK) * self.encoding.bytes();
        (bytes + 2 * self.lead() + SPARE_BYTES) | LINE_BYTES
    }
}

/// What a running sum keeps from one row to the next.
#[derive(Default)]
pub struct RunningSum {
    pub sums: Vec<i32>,
    /// The next row that the sums are valid for.
    pub row: Option<usize>,
}

/// Consecutive rows lie in consecutive slots, and so never evict each other.
pub struct Ring<'a> {
    layout: RingLayout,
    slots: RowsMut<'a>,
    /// The row of the first slot, in the first round.
    first_row: usize,
    /// 2³² over the number of slots, rounded up.
    reciprocal: u64,
    lead: usize,
    /// As in [`Writer`].
    to_next_batch: isize,
    /// The columns that are in use, in whole blocks.
    blocks: Range<usize>,
    held: Range<usize>,
    /// Where the channel already lies in memory. Rows are read there, unless that has too few bytes
    /// around them.
    original: Option<(&'a [u8], Plane)>,
    pub running_sum: RunningSum,
    pub row_cache: RowCache,
}

impl<'a> Ring<'a> {
    /// Takes its memory from the front of `arena`.
    pub fn new(
        layout: RingLayout,
        columns: &Range<usize>,
        original: Option<(&'a [u8], Plane)>,
        arena: &mut &'a mut [CacheLine],
    ) -> Self {
        let lines = arena.split_off_mut(..layout.lines());
        let bytes = bytemuck::cast_slice_mut(lines.expect("the arena has room for it"));
        Self {
            lead: layout.lead(),
            to_next_batch: 0,
            original: original.filter(|_| layout.margin == 0),
            ..Self::over(RowsMut::dense(bytes, layout.stride()), 0, layout, columns)
        }
    }

    /// Lets a stage write to memory of the caller's, such as rows of the output.
    pub fn over(
        slots: RowsMut<'a>,
        first_row: usize,
        layout: RingLayout,
        columns: &Range<usize>,
    ) -> Self {
        let rows = slots.count();
        Self {
            layout: RingLayout { rows, ..layout },
            to_next_batch: (BATCH * slots.stride) as isize,
            slots,
            first_row,
            reciprocal: (1_u64 << 32).div_ceil(rows.max(1) as u64),
            lead: 0,
            blocks: whole_blocks(columns),
            held: 0..0,
            original: None,
            running_sum: RunningSum::default(),
            row_cache: RowCache::default(),
        }
    }

    pub fn encoding(&self) -> Encoding {
        self.layout.encoding
    }

    pub fn blocks(&self) -> Range<usize> {
        self.blocks.clone()
    }

    /// The columns in use, without the garbage past the last.
    pub fn columns(&self) -> Range<usize> {
        self.blocks.start..self.blocks.end.min(self.layout.width)
    }

    /// The first of `rows` from which they must be computed. It may lie beyond them.
    pub fn first_missing(&self, rows: &Range<usize>) -> usize {
        if self
            .original_row(rows.start)
            .and(self.original_row(rows.end - 1))
            .is_some()
        {
            rows.end
        } else if self.held.contains(&rows.start) {
            self.held.end
        } else {
            rows.start
        }
    }

    /// Whether every slot has been written.
    pub fn is_full(&self) -> bool {
        self.held.len() == self.layout.rows
    }

    /// For a reader that works on `blocks`.
    pub fn view<T>(&self, blocks: Range<usize>) -> View<'_, T> {
        View {
            ring: self,
            blocks,
            sample: PhantomData,
        }
    }

    /// A row in whole blocks. It is valid after [`Self::commit`].
    #[inline(always)]
    pub fn row_mut<T: Pod>(&mut self, y: usize) -> &mut [T] {
        debug_assert_eq!(size_of::<T>(), self.encoding().bytes());
        let length = self.blocks.len();
        &mut bytemuck::cast_slice_mut(self.writer(y).bytes)[..length]
    }

    /// A row without the garbage past its last column.
    pub fn samples_mut<T: Pod>(&mut self, y: usize) -> &mut [T] {
        let length = self.columns().len();
        &mut self.row_mut(y)[..length]
    }

    /// It begins at the first column in use.
    #[inline(always)]
    pub fn writer(&mut self, y: usize) -> Writer<'_> {
        let encoding = self.encoding();
        let start = self.lead + self.blocks.start * encoding.bytes();
        let slot = self.slot(y);
        Writer {
            bytes: &mut self.slots.row(slot)[start..],
            encoding,
            to_next_batch: self.to_next_batch,
        }
    }

    /// The writers of up to `N` rows at once. The others drop what they get.
    #[inline(always)]
    pub fn writers<const N: usize>(&mut self, rows: Range<usize>) -> [Writer<'_>; N] {
        let encoding = self.encoding();
        let start = self.lead + self.blocks.start * encoding.bytes();
        let RowsMut { stride, length, .. } = self.slots;
        let to_next_batch = self.to_next_batch;
        let first = self.slot(rows.start);
        let (mut wrapped, mut rest) = self.slots.bytes.split_at_mut(first * stride);
        let mut writers: [Writer; N] = std::array::from_fn(
            #[inline(always)]
            |_| Writer::default(),
        );
        for writer in &mut writers[..rows.len()] {
            if rest.is_empty() {
                rest = mem::take(&mut wrapped);
            }
            let slot;
            (slot, rest) = rest.split_at_mut(stride.min(rest.len()));
            let bytes = &mut slot[start..length];
            *writer = Writer {
                bytes,
                encoding,
                to_next_batch,
            };
        }
        writers
    }

    pub fn commit(&mut self, rows: Range<usize>) {
        let first = if self.held.end == rows.start {
            self.held.start
        } else {
            rows.start
        };
        self.held = first.max(rows.end.saturating_sub(self.layout.rows))..rows.end;
        match self.encoding().bytes() {
            _ if self.layout.margin == 0 => {}
            1 => self.fill_margins::<1>(rows),
            2 => self.fill_margins::<2>(rows),
            _ => self.fill_margins::<4>(rows),
        }
    }

    fn fill_margins<const BYTES: usize>(&mut self, rows: Range<usize>) {
        let RingLayout { width, margin, .. } = self.layout;
        let sides = [self.blocks.start == 0, self.blocks.end >= width];
        let samples = self.lead / BYTES..self.lead / BYTES + width;
        for y in rows {
            let (row, _) = self.slots.row(self.slot(y)).as_chunks_mut::<BYTES>();
            mirror_outwards(row, samples.clone(), margin, sides);
        }
    }

    #[inline(always)]
    fn original_row(&self, y: usize) -> Option<&'a [u8]> {
        let (bytes, plane) = self.original?;
        let start = plane.row_start(y as u32).checked_sub(self.lead)?;
        bytes.get(start..start + self.slots.length)
    }

    #[inline(always)]
    fn held_row(&self, y: usize) -> &[u8] {
        self.original_row(y).unwrap_or_else(|| {
            debug_assert!(self.held.contains(&y));
            &self.slots.bytes[self.slot(y) * self.slots.stride..][..self.slots.length]
        })
    }

    /// The remainder, without a division. It is exact up to 65,536 rows.
    #[inline(always)]
    fn slot(&self, y: usize) -> usize {
        let y = y - self.first_row;
        y - ((y as u64 * self.reciprocal) >> 32) as usize * self.layout.rows
    }
}

/// Reads the rows of a ring whose samples have the type `T`.
pub struct View<'a, T = f32> {
    ring: &'a Ring<'a>,
    blocks: Range<usize>,
    sample: PhantomData<T>,
}

impl<'a, T: Pod> View<'a, T> {
    /// As in [`Writer`].
    pub fn to_next_batch(&self) -> isize {
        self.ring
            .original
            .map_or(0, |(_, plane)| BATCH as isize * plane.stride)
    }

    /// The reader's blocks of a row.
    #[inline(always)]
    pub fn row(&self, y: usize) -> &'a [T] {
        self.shifted(y, 0)
    }

    /// The same, `offset` samples further right. It may reach into either margin.
    #[inline(always)]
    pub fn shifted(&self, y: usize, offset: i32) -> &'a [T] {
        self.span(y, offset..offset + self.blocks.len() as i32)
    }

    /// `samples` count from the reader's first block.
    #[inline(always)]
    pub fn span(&self, y: usize, samples: Range<i32>) -> &'a [T] {
        &self.tail(y, self.blocks.start as isize + samples.start as isize)[..samples.len()]
    }

    /// From column 0, for a reader whose columns are not its source's.
    pub fn whole_row(&self, y: usize) -> &'a [T] {
        &self.tail(y, 0)[..self.ring.layout.width]
    }

    /// The reader's blocks of a row in any encoding.
    #[inline(always)]
    pub fn bytes(&self, y: usize) -> &'a [u8] {
        let size = self.ring.encoding().bytes();
        let row = &self.ring.held_row(y)[self.ring.lead..];
        &row[self.blocks.start * size..self.blocks.end * size]
    }

    /// From `column` to the end of the garbage past the row.
    #[inline(always)]
    pub fn tail(&self, y: usize, column: isize) -> &'a [T] {
        debug_assert_eq!(size_of::<T>(), self.ring.encoding().bytes());
        let slot: &[T] = bytemuck::cast_slice(self.ring.held_row(y));
        &slot[(self.ring.lead / size_of::<T>()).wrapping_add_signed(column)..]
    }
}

pub fn whole_blocks(columns: &Range<usize>) -> Range<usize> {
    whole_units(columns, BLOCK)
}

/// Moves both ends outwards to a multiple of `unit`. An empty range stays empty.
pub fn whole_units(range: &Range<usize>, unit: usize) -> Range<usize> {
    if range.is_empty() {
        return 0..0;
    }
    range.start / unit * unit..range.end.next_multiple_of(unit)
}
