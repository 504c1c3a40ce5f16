//! The part of a frame or of a channel that has to be computed.

use std::ops::Range;

use frame::{Field, Layout, PerAxis, Plane};

use super::bands::{BAND_UNIT, RowsMut, useful_threads};
use super::processor::Team;
use super::ring::whole_units;
use super::strip;
use crate::plan::{Mask, grow};

/// Columns and rows. They may reach past the last.
#[derive(Clone, Default)]
pub struct Area(pub PerAxis<Range<usize>>);

impl Area {
    pub const ALL: Self = Self([0..1 << 30, 0..1 << 30]);

    /// The pixels that `mask` can change, unless they are so many that copying the others saves nothing.
    pub fn of_mask(layout: &Layout, mask: &Mask) -> Option<Self> {
        let extent = mask.extent();
        let [columns, rows] = [0, 1].map(|axis| {
            let ends = [extent.start[axis], extent.end[axis]];
            let [start, end] = ends.map(|end| end.clamp(0, layout.size[axis].into()) as usize);
            start..end
        });
        let [width, height] = layout.size.map(|length| length as usize);
        let is_small = 2 * columns.len() * rows.len() <= width * height;
        is_small.then(|| {
            Self([
                whole_units(&columns, strip::UNIT),
                whole_units(&rows, 2 * BAND_UNIT),
            ])
        })
    }

    /// The same pixels, counted in the rows of one field.
    pub fn in_field(&self, field: Field) -> Self {
        let (Self([columns, rows]), step) = (self, field.row_step as usize);
        Self([columns.clone(), rows.start / step..rows.end / step])
    }

    /// Grows to hold `other`, in whole strips.
    pub fn include(&mut self, Self([columns, rows]): Self) {
        for (own, other) in self
            .0
            .iter_mut()
            .zip([whole_units(&columns, strip::UNIT), rows])
        {
            grow(own, other);
        }
    }

    /// Copies these pixels of a field to a frame with the default planes.
    pub fn copy(
        &self,
        team: &Team,
        layout: &Layout,
        field: Field,
        input: &[u8],
        planes: &[Plane],
        output: &mut [u8],
    ) {
        let (Self([columns, rows]), sizes) = (self.in_field(field), layout.component_sizes(field));
        let (mut targets, mut copies) = (RowsMut::of_field(layout, field, output), Vec::new());
        for (plane, targets) in targets.iter_mut().enumerate() {
            let components = layout.format.components.iter().zip(&sizes);
            let (component, size) = (components.into_iter().find(|(c, _)| c.plane == plane))
                .expect("a plane has a component");
            let [across, down] = component.subsampling.map(|pixels| pixels as usize);
            let row_bytes = layout.row_bytes(plane) as usize;
            let [start, end] = [columns.start, columns.end]
                .map(|x| (x / across).saturating_mul(component.step as usize));
            for (y, target) in (0..)
                .zip(targets.iter())
                .take(rows.end / down)
                .skip(rows.start / down)
            {
                // A plane may have room for more rows than it holds.
                let row = field
                    .frame_row((size[1] - 1).min(y))
                    .min(layout.rows(plane) - 1);
                let source = &input[planes[plane].row_start(row)..]
                    [start.min(row_bytes)..end.min(row_bytes)];
                let (target, padding) = target.split_at_mut(row_bytes);
                padding.fill(0);
                copies.push((source, &mut target[start.min(row_bytes)..][..source.len()]));
            }
        }
        // Copying eight bytes takes about as long as filtering a pixel.
        let threads = useful_threads(
            team.threads,
            copies.iter().map(|(source, _)| source.len() / 8).sum(),
        );
        let length = copies.len().div_ceil(threads).max(1);
        team.cpu
            .workers
            .for_each(&mut Vec::from_iter(copies.chunks_mut(length)), |copies| {
                (copies.iter_mut()).for_each(|(source, target)| target.copy_from_slice(source));
            });
    }
}
