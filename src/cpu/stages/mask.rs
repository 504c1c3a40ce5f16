//! The mask: how much of the effect each pixel gets.
//!
//! Within a row, a shape is one run of ones. Distances are worked out only for the feather.

use std::mem;
use std::ops::Range;

use fearless_simd::dispatch;
use frame::{Field, PerAxis, Size};

use super::mask_image::sample_row;
use super::{Ring, Sources, Stage};
use crate::cpu::ring::BLOCK;
use crate::plan::{Bounds, Mask};

pub struct DrawMask {
    pub field: Field,
    pub frame_size: Size,
}

impl Stage for DrawMask {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (mask, first) = (sources.context.mask, result.columns().start);
        let y = self
            .field
            .frame_row(rows.start as u32)
            .min(self.frame_size[1] - 1);
        let mut cache = mem::take(&mut result.row_cache);
        let opacities = result.samples_mut(rows.start);
        dispatch!(sources.level(), _ => {
            match &mask.image {
                Some(image) => sample_row(image, self.frame_size, [first, y as usize], &mut cache, opacities),
                None => opacities.fill(0.0),
            }
            draw(mask, [first as i64, y.into()], opacities);
        });
        result.row_cache = cache;
    }
}

/// Adds the shapes to `opacities`, which start at the pixel `origin`, and inverts them if need be.
#[inline(always)]
fn draw(mask: &Mask, origin @ [_, y]: PerAxis<i64>, opacities: &mut [f32]) {
    let feather = mask.feather.ceil() as i64;
    let is_near =
        |bounds: &&Bounds| (bounds.start[1] - feather..bounds.end[1] + feather).contains(&y);
    for bounds in mask.shapes.iter().filter(is_near) {
        let row = ShapeRow::new(bounds, origin, opacities.len());
        let [across, down] = row.radii;
        let inside = match row.offset > down {
            true => row.pixels_within(-1.0),
            false if mask.elliptical => {
                row.pixels_within(across * (down * down - row.offset.powi(2)).sqrt() / down)
            }
            false => row.pixels_within(across),
        };
        opacities[inside.clone()].fill(1.0);
        if mask.feather > 0.0 {
            let near = row.pixels_within(across + mask.feather);
            for fringe in [near.start..inside.start, inside.end..near.end] {
                match mask.elliptical {
                    true => row.fade(
                        opacities,
                        fringe,
                        mask.feather,
                        ShapeRow::distance_to_ellipse,
                    ),
                    false => row.fade(
                        opacities,
                        fringe,
                        mask.feather,
                        ShapeRow::distance_to_rectangle,
                    ),
                }
            }
        }
    }
    if mask.inverted {
        opacities
            .iter_mut()
            .for_each(|opacity| *opacity = 1.0 - *opacity);
    }
}

/// A shape, relative to one row of pixels.
struct ShapeRow {
    /// The shape's central column, counted from the centre of the row's first pixel.
    centre: f64,
    radii: [f64; 2],
    /// The row's distance from the shape's centre.
    offset: f64,
    width: usize,
}

impl ShapeRow {
    fn new(bounds: &Bounds, [x, y]: PerAxis<i64>, width: usize) -> Self {
        let centre = |axis: usize| (bounds.start[axis] + bounds.end[axis] - 1) as f64 / 2.0;
        Self {
            centre: centre(0) - x as f64,
            radii: [0, 1].map(|axis| (bounds.end[axis] - bounds.start[axis]) as f64 / 2.0),
            offset: (y as f64 - centre(1)).abs(),
            width,
        }
    }

    /// The pixels no further than `distance` from the centre's column; if none, an empty range there.
    fn pixels_within(&self, distance: f64) -> Range<usize> {
        let clamp = |x: f64| (x as usize).min(self.width);
        let start = clamp((self.centre - distance.max(0.0)).ceil());
        start..clamp((self.centre + distance).floor() + 1.0).max(start)
    }

    #[inline(always)]
    fn distance_to_rectangle(&self, dx: f64) -> f64 {
        let beside = (dx.abs() - self.radii[0]).max(0.0);
        let above = (self.offset - self.radii[1]).max(0.0);
        (beside * beside + above * above).sqrt()
    }

    /// Along the line to the centre.
    #[inline(always)]
    fn distance_to_ellipse(&self, dx: f64) -> f64 {
        let (u, v) = (dx * self.radii[0].recip(), self.offset / self.radii[1]);
        let squared = dx * dx + self.offset * self.offset;
        squared.sqrt() - (squared / (u * u + v * v)).sqrt()
    }

    #[inline(always)]
    fn fade(
        &self,
        opacities: &mut [f32],
        pixels: Range<usize>,
        feather: f64,
        distance: impl Fn(&Self, f64) -> f64,
    ) {
        let steepness = feather.recip();
        let opacity_at = |dx: f64| {
            let t = (distance(self, dx) * steepness).clamp(0.0, 1.0);
            (1.0 - t * t * (3.0 - 2.0 * t)) as f32
        };
        let firsts = (pixels.start as i32..).step_by(BLOCK);
        for (first, opacities) in firsts.zip(opacities[pixels].chunks_mut(BLOCK)) {
            let dx = |index: usize| f64::from(first + index as i32) - self.centre;
            // Where many shapes overlap, most add nothing.
            let most = opacity_at(0.0_f64.clamp(dx(0), dx(opacities.len() - 1)));
            if opacities
                .iter()
                .fold(false, |any, &opacity| any | (opacity < most))
            {
                for (index, opacity) in opacities.iter_mut().enumerate() {
                    *opacity = opacity.max(opacity_at(dx(index)));
                }
            }
        }
    }
}
