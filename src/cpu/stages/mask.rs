//! The mask: how much of the effect each pixel gets.
//!
//! Within a row, a shape is one run of ones. Distances are worked out only for the feather.

use std::mem;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, i16x16, i32x16};
use frame::{Field, PerAxis, Size};

use super::mask_image::{FULL, sample_row};
use super::{Ring, Sources, Stage};
use crate::cpu::ring::{LANES, whole_units};
use crate::plan::{Bounds, Mask};

pub struct DrawMask {
    pub field: Field,
    pub frame_size: Size,
}

impl Stage for DrawMask {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let mask = sources.context.mask;
        let columns = result.columns();
        let mut cache = mem::take(&mut result.row_cache);
        dispatch!(sources.level(), simd => for row in rows {
            let y = self.field.frame_row(row as u32).min(self.frame_size[1] - 1);
            let opacities = result.row_mut(row);
            match &mask.image {
                Some(image) => {
                    let columns = columns.clone();
                    sample_row(simd, image, self.frame_size, columns, y as usize, &mut cache, opacities);
                }
                None => opacities.fill(0),
            }
            draw(simd, mask, [columns.start as i64, y.into()], opacities);
        });
        result.row_cache = cache;
    }
}

/// Adds the shapes to `opacities`, which start at the pixel `origin`, and inverts them if need be.
#[inline(always)]
fn draw<S: Simd>(simd: S, mask: &Mask, origin @ [_, y]: PerAxis<i64>, opacities: &mut [i16]) {
    let feather = mask.feather.ceil() as i64;
    let is_near =
        |bounds: &&Bounds| (bounds.start[1] - feather..bounds.end[1] + feather).contains(&y);
    for bounds in mask.shapes.iter().filter(is_near) {
        let row = ShapeRow::new(bounds, mask.elliptical, origin, opacities.len());
        let inside = row.pixels_within(row.half_width(1.0));
        opacities[inside.clone()].fill(FULL);
        if mask.feather > 0.0 {
            let [across, down] = row.radii;
            let widest = row.half_width(1.0 + mask.feather / across.min(down));
            let near = row.pixels_within(widest.min(across + mask.feather));
            for fringe in [near.start..inside.start, inside.end..near.end] {
                row.fade(simd, opacities, fringe, mask.feather);
            }
        }
    }
    if mask.inverted {
        for opacity in opacities {
            // The garbage past the row may overflow.
            *opacity = FULL.wrapping_sub(*opacity);
        }
    }
}

/// A shape, relative to one row of pixels.
struct ShapeRow {
    /// The shape's central column, counted from the centre of the row's first pixel.
    centre: f64,
    radii: [f64; 2],
    /// The row's distance from the shape's centre.
    offset: f64,
    is_ellipse: bool,
    width: usize,
}

impl ShapeRow {
    fn new(bounds: &Bounds, is_ellipse: bool, [x, y]: PerAxis<i64>, width: usize) -> Self {
        let centre = |axis: usize| (bounds.start[axis] + bounds.end[axis] - 1) as f64 / 2.0;
        Self {
            centre: centre(0) - x as f64,
            radii: [0, 1].map(|axis| (bounds.end[axis] - bounds.start[axis]) as f64 / 2.0),
            offset: (y as f64 - centre(1)).abs(),
            is_ellipse,
            width,
        }
    }

    /// The pixels no further than `distance` from the centre's column; if none, an empty range there.
    fn pixels_within(&self, distance: f64) -> Range<usize> {
        let clamp = |x: f64| (x as usize).min(self.width);
        let start = clamp((self.centre - distance.max(0.0)).ceil());
        start..clamp((self.centre + distance).floor() + 1.0).max(start)
    }

    /// Of the shape at this `scale`. It is negative if the row misses that.
    fn half_width(&self, scale: f64) -> f64 {
        let [across, down] = self.radii.map(|radius| radius * scale);
        if self.offset > down {
            -1.0
        } else if self.is_ellipse {
            across * (down * down - self.offset.powi(2)).sqrt() / down
        } else {
            across
        }
    }

    /// For the pixels at `steps` from `dx`. To an ellipse, it runs along the line to the centre.
    ///
    /// Terms that nearly cancel are subtracted in `f64`, because a shape can be huge.
    #[inline(always)]
    fn distances<S: Simd>(&self, dx: f64, steps: f32x16<S>) -> f32x16<S> {
        let [across, down] = self.radii;
        if !self.is_ellipse {
            let beside = (steps + (dx - across) as f32)
                .max((-dx - across) as f32 - steps)
                .max(0.0);
            let above = (self.offset - down).max(0.0) as f32;
            return beside.mul_add(beside, above * above).sqrt();
        }
        // The outline lies where u² + v² is 1, so its excess over that gives the distance.
        let per_square = (across * across).recip();
        let first = dx * dx * per_square + (self.offset / down).powi(2) - 1.0;
        let growth = steps * (steps + (2.0 * dx) as f32);
        let excess = growth.mul_add(per_square as f32, first as f32).max(0.0);
        let dx = steps + dx as f32;
        let radius = dx.mul_add(dx, self.offset.powi(2) as f32).sqrt();
        radius * excess / (excess + 1.0 + (excess + 1.0).sqrt())
    }

    #[inline(always)]
    fn fade<S: Simd>(&self, simd: S, opacities: &mut [i16], pixels: Range<usize>, feather: f64) {
        let steps = f32x16::from_fn(simd, |lane| lane as f32);
        let steepness = feather.recip().min(1e9);
        for x in whole_units(&pixels, LANES).step_by(LANES) {
            let opacities = &mut opacities[x..x + LANES];
            let before = i16x16::from_slice(simd, opacities);
            let dx = x as f64 - self.centre;
            // Where many shapes overlap, most add nothing. No pixel is nearer than the bounds.
            let beside = dx.max(-dx - LANES as f64) - self.radii[0];
            let t = (beside.max(self.offset - self.radii[1]) * steepness).clamp(0.0, 1.0);
            let most = (1.0 - t * t * (3.0 - 2.0 * t)) * f64::from(FULL);
            if before.simd_ge(most.ceil() as i16).all_true() {
                continue;
            }
            let t = (self.distances(dx, steps) * steepness as f32).min(1.0);
            let opacity = (t * t).mul_add(t * 2.0 - 3.0, 1.0);
            let (low, high) = opacity
                .mul_add(f32::from(FULL), 0.5)
                .to_int::<i32x16<S>>()
                .split();
            before
                .max(low.saturating_narrow(high))
                .store_slice(opacities);
        }
    }
}
