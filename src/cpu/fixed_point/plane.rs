//! Filters the rows of one plane, with its components interleaved as they are.

use fearless_simd::Simd;

use super::convolve::{self, CHUNK, Weights, pair_weights};
use super::running_sum::RunningSum;
use crate::cpu::ring::CacheLine;
use crate::frame::{Field, Layout, PerAxis, Plane};
use crate::plan::{Window, mirror};

/// The values in a cache line.
const LINE: usize = size_of::<CacheLine>() / size_of::<u16>();

pub struct PlaneFilter {
    field: Field,
    /// The rows of the field.
    height: usize,
    /// The plane's last row. A field that has no row in the plane uses the other field's.
    last_row: u32,
    row_bytes: usize,
    /// For each distance in rows.
    down: Vec<Weights>,
    /// A faster way to the same sums, for a mean.
    running_sum: Option<RunningSum>,
    /// Each with its distance in bytes. A component that has no sample there has a weight of zero.
    across: Vec<(usize, Weights)>,
    margin: usize,
    /// Where each sample of the margins lies in a row with margins, and the one that it mirrors.
    mirrored: Vec<[usize; 2]>,
    /// The x of RGBx is written as opaque, for anyone who takes it for alpha.
    opaque_bits: u32,
}

impl PlaneFilter {
    /// `windows` has those of each component of the format.
    pub fn new(
        layout: &Layout,
        field: Field,
        plane: usize,
        windows: &[PerAxis<Window>],
    ) -> Option<Self> {
        let (format, row_bytes) = (layout.format, layout.row_bytes(plane) as usize);
        let sizes = layout.component_sizes(field);
        let own = (0..windows.len()).filter(|&index| format.components[index].plane == plane);
        let first = own.clone().next().filter(|_| row_bytes >= CHUNK)?;
        let down = pair_weights(&windows[first][1])?;

        let mut by_distance = Vec::<Weights>::new();
        for index in own.clone() {
            let (component, weights) =
                (format.components[index], pair_weights(&windows[index][0])?);
            let [offset, step] = [component.offset, component.step].map(|bytes| bytes as usize);
            by_distance.resize(by_distance.len().max(weights.len() * step), [0; 4]);
            // Cells of three bytes do not divide four, but all their components have one window.
            let lanes = (0..4).filter(|lane| step == 3 || lane % step == offset);
            for (distance, &weight) in weights.iter().enumerate() {
                (lanes.clone()).for_each(|lane| by_distance[distance * step][lane] = weight);
            }
        }
        // Whole cache lines, so that the row between the margins starts on one.
        let margin = by_distance.len().next_multiple_of(LINE);
        let mirrors = |index: usize| {
            let (component, width) = (format.components[index], sizes[index][0] as i32);
            let place = move |x| {
                (margin as i32 + component.offset as i32 + x * component.step as i32) as usize
            };
            let reach = 1 - windows[index][0].first;
            let outside = (1 - reach..0).chain(width..width + reach);
            outside.map(move |x| [place(x), place(mirror(x, width as usize) as i32)])
        };
        let is_used = |(_, weights): &(usize, Weights)| *weights != [0; 4];
        Some(Self {
            field,
            height: sizes[first][1] as usize,
            last_row: layout.rows(plane) - 1,
            row_bytes,
            down: down.into_iter().map(|weight| [weight; 4]).collect(),
            across: (by_distance.into_iter().enumerate().filter(is_used)).collect(),
            running_sum: RunningSum::new(&windows[first][1]),
            margin,
            mirrored: own.flat_map(mirrors).collect(),
            opaque_bits: (format.padding_byte()).map_or(0, |byte| u32::to_le(0xff << (8 * byte))),
        })
    }

    /// Writes `rows`, which are the field's from row `first` on.
    #[inline(always)]
    pub fn write<S: Simd>(
        &self,
        simd: S,
        input: &[u8],
        plane: Plane,
        first: usize,
        rows: &mut [&mut [u8]],
    ) {
        let length = self.row_bytes + 2 * self.margin;
        let mut lines = bytemuck::zeroed_vec::<CacheLine>(length.div_ceil(LINE));
        let columns = &mut bytemuck::cast_slice_mut::<_, u16>(&mut lines)[..length];
        let source = |y: i32| {
            let row = self.field.frame_row(mirror(y, self.height) as u32);
            &input[plane.row_start(row.min(self.last_row))..][..self.row_bytes]
        };
        let (mut pairs, mut sums, last) = (Vec::new(), Vec::new(), self.height - 1);
        for (y, row) in (first..).zip(rows) {
            let (centre, inner) = (
                y.min(last) as i32,
                &mut columns[self.margin..][..self.row_bytes],
            );
            match &self.running_sum {
                // A plane may have room for more rows than it holds. Those repeat the last.
                _ if y > last && y > first => {}
                Some(window) => {
                    let ends @ [top, bottom] = [centre - window.reach, centre + window.reach];
                    if y == first {
                        sums = RunningSum::start(simd, &Vec::from_iter((top..bottom).map(source)));
                    }
                    window.slide(simd, ends.map(source), &mut sums, inner);
                }
                None => {
                    pairs.clear();
                    for (distance, &weights) in (0..).zip(&self.down) {
                        pairs.push((
                            [source(centre - distance), source(centre + distance)],
                            weights,
                        ));
                    }
                    convolve::down(simd, &pairs, inner);
                }
            }
            for &[place, image] in &self.mirrored {
                columns[place] = columns[image];
            }
            let (bytes, padding) = row.split_at_mut(self.row_bytes);
            convolve::across(simd, &self.across, columns, self.opaque_bits, bytes);
            padding.fill(0);
        }
    }
}
