//! Convolves the rows of one plane.

use fearless_simd::Simd;
use frame::{Field, Layout, PerAxis, Plane};

use super::convolve::{self, Weights, pair_weights};
use super::rows::{LINE, PlaneRows, lanes_of};
use super::running_sum::RunningSum;
use crate::cpu::ring::CacheLine;
use crate::plan::Window;

pub struct PlaneConvolution {
    plane_rows: PlaneRows,
    /// For each distance in rows.
    down: Vec<Weights>,
    /// A faster way to the same sums, for a mean.
    running_sum: Option<RunningSum>,
    /// Each with its distance in bytes. A component that has no sample there has a weight of zero.
    across: Vec<(usize, Weights)>,
}

impl PlaneConvolution {
    /// `windows` has those of each component of the format.
    pub fn new(
        layout: &Layout,
        field: Field,
        plane: usize,
        windows: &[PerAxis<Window>],
    ) -> Option<Self> {
        let plane_rows = PlaneRows::new(layout, field, plane, |index| -windows[index][0].first)?;
        let mut by_distance = Vec::<Weights>::new();
        for &index in &plane_rows.components {
            let component = layout.format.components[index];
            let (weights, step) = (pair_weights(&windows[index][0])?, component.step as usize);
            by_distance.resize(by_distance.len().max(weights.len() * step), [0; 4]);
            for (distance, &weight) in weights.iter().enumerate() {
                lanes_of(component).for_each(|lane| by_distance[distance * step][lane] = weight);
            }
        }
        let down = &windows[plane_rows.components[0]][1];
        let is_used = |(_, weights): &(usize, Weights)| *weights != [0; 4];
        Some(Self {
            plane_rows,
            down: pair_weights(down)?
                .into_iter()
                .map(|weight| [weight; 4])
                .collect(),
            across: (by_distance.into_iter().enumerate().filter(is_used)).collect(),
            running_sum: RunningSum::new(down),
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
        let PlaneRows {
            height,
            row_bytes,
            margin,
            opaque_bits,
            ..
        } = self.plane_rows;
        let length = row_bytes + 2 * margin;
        let mut lines = bytemuck::zeroed_vec::<CacheLine>(length.div_ceil(LINE));
        let columns = &mut bytemuck::cast_slice_mut::<_, u16>(&mut lines)[..length];
        let source = |y| self.plane_rows.source(input, plane, y);
        let (mut pairs, mut sums, last) = (Vec::new(), Vec::new(), height - 1);
        for (y, row) in (first..).zip(rows) {
            let (centre, inner) = (y.min(last) as i32, &mut columns[margin..][..row_bytes]);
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
            self.plane_rows.fill_margins(columns);
            let (bytes, padding) = row.split_at_mut(row_bytes);
            convolve::across(simd, &self.across, columns, opaque_bits, bytes);
            padding.fill(0);
        }
    }
}
