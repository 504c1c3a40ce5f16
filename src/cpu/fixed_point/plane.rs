//! Filters the rows of one plane, with its components interleaved as they are.

use std::array;

use fearless_simd::{Level, dispatch};

use super::convolve::{self, CHUNK, LANES, Weights, pair_weights};
use crate::frame::{Field, Layout, PerAxis, Plane};
use crate::plan::{Window, mirror};

pub struct PlaneFilter {
    field: Field,
    /// The rows of the field, and the plane's last row, which a field without any uses.
    height: usize,
    last_row: u32,
    row_bytes: usize,
    /// For each distance in rows.
    down: Vec<Weights>,
    /// Each with its distance in bytes. A component that has no sample there has a weight of zero.
    across: Vec<(usize, Weights)>,
    margin: usize,
    /// Where each sample of the margins lies in a row with margins, and the one that it mirrors.
    mirrored: Vec<[usize; 2]>,
    /// The x of RGBx is written as opaque, for anyone who takes it for alpha.
    ones: [u8; CHUNK],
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
            by_distance.resize(by_distance.len().max(weights.len() * step), [0; LANES]);
            // Cells of three bytes do not divide a vector, but all their components have one window.
            let lanes = (0..LANES).filter(|lane| step == 3 || lane % step == offset);
            for (distance, &weight) in weights.iter().enumerate() {
                (lanes.clone()).for_each(|lane| by_distance[distance * step][lane] = weight);
            }
        }
        let margin = by_distance.len().next_multiple_of(LANES);
        let mirrors = |index: usize| {
            let (component, width) = (format.components[index], sizes[index][0] as i32);
            let place = move |x| {
                (margin as i32 + component.offset as i32 + x * component.step as i32) as usize
            };
            let reach = 1 - windows[index][0].first;
            let outside = (1 - reach..0).chain(width..width + reach);
            outside.map(move |x| [place(x), place(mirror(x, width as usize) as i32)])
        };
        let is_used = |(_, weights): &(usize, Weights)| *weights != [0; LANES];
        let padding = format.padding_byte().map(|byte| byte as usize);
        Some(Self {
            field,
            height: sizes[first][1] as usize,
            last_row: layout.rows(plane) - 1,
            row_bytes,
            down: down.into_iter().map(|weight| [weight; LANES]).collect(),
            across: (by_distance.into_iter().enumerate().filter(is_used)).collect(),
            margin,
            mirrored: own.flat_map(mirrors).collect(),
            ones: array::from_fn(|byte| {
                if Some(byte % 4) == padding {
                    u8::MAX
                } else {
                    0
                }
            }),
        })
    }

    /// Writes `rows`, which are the field's from row `first` on.
    pub fn write(
        &self,
        level: Level,
        input: &[u8],
        plane: Plane,
        first: usize,
        rows: &mut [&mut [u8]],
    ) {
        let (mut columns, mut pairs) = (vec![0; self.row_bytes + 2 * self.margin], Vec::new());
        let source = |y: i32| {
            let row = self.field.frame_row(mirror(y, self.height) as u32);
            &input[plane.row_start(row.min(self.last_row))..][..self.row_bytes]
        };
        for (y, row) in (first..).zip(rows) {
            // A plane may have room for more rows than it holds.
            let y = y.min(self.height - 1) as i32;
            let pair =
                |(distance, weights)| ([source(y - distance), source(y + distance)], weights);
            pairs.clear();
            pairs.extend((0..).zip(&self.down).map(pair));
            let inner = &mut columns[self.margin..][..self.row_bytes];
            dispatch!(level, simd => convolve::down(simd, &pairs, inner));
            for &[place, image] in &self.mirrored {
                columns[place] = columns[image];
            }
            let (bytes, padding) = row.split_at_mut(self.row_bytes);
            dispatch!(level, simd => convolve::across(simd, &self.across, &columns, &self.ones, bytes));
            padding.fill(0);
        }
    }
}
