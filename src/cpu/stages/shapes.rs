//! The mask: how much of the effect each pixel gets.
//!
//! Within a row, a shape is one run of ones. Distances are worked out only for the feather.

use std::ops::Range;

use fearless_simd::dispatch;

use super::{Ring, Sources, Stage};
use crate::cpu::ring::BLOCK;
use crate::frame::{Layout, PerAxis, Picture};
use crate::plan::{Bounds, Mask};

pub struct Shapes {
    picture: Picture,
    last_row: u32,
}

impl Shapes {
    pub fn new(layout: &Layout, picture: Picture) -> Self {
        let last_row = layout.size[1] - 1;
        Self { picture, last_row }
    }
}

impl Stage for Shapes {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (mask, first) = (sources.context.mask, result.columns().start);
        let y = self.picture.frame_row(rows.start as u32).min(self.last_row);
        let shares = result.samples_mut(rows.start);
        dispatch!(sources.level(), _ => draw(mask, [first as i64, y.into()], shares));
    }
}

/// `shares` start at the pixel `origin`.
#[inline(always)]
fn draw(mask: &Mask, origin @ [_, y]: PerAxis<i64>, shares: &mut [f32]) {
    shares.fill(0.0);
    let reach = mask.feather.ceil() as i64;
    let is_near = |bounds: &&Bounds| (bounds.start[1] - reach..bounds.end[1] + reach).contains(&y);
    for bounds in mask.shapes.iter().filter(is_near) {
        let cut = Cut::new(bounds, origin, shares.len());
        let [across, down] = cut.radii;
        let inside = match cut.offset > down {
            true => cut.pixels_within(-1.0),
            false if mask.elliptical => {
                cut.pixels_within(across * (down * down - cut.offset.powi(2)).sqrt() / down)
            }
            false => cut.pixels_within(across),
        };
        shares[inside.clone()].fill(1.0);
        if mask.feather > 0.0 {
            let near = cut.pixels_within(across + mask.feather);
            for fringe in [near.start..inside.start, inside.end..near.end] {
                match mask.elliptical {
                    true => cut.fade(shares, fringe, mask.feather, Cut::distance_to_ellipse),
                    false => cut.fade(shares, fringe, mask.feather, Cut::distance_to_rectangle),
                }
            }
        }
    }
    if mask.inverted {
        shares.iter_mut().for_each(|share| *share = 1.0 - *share);
    }
}

/// A shape, as one row of pixels meets it.
struct Cut {
    /// From the centre of the row's first pixel.
    centre: f64,
    radii: [f64; 2],
    /// The row's distance from the shape's centre.
    offset: f64,
    width: usize,
}

impl Cut {
    fn new(bounds: &Bounds, [x, y]: PerAxis<i64>, width: usize) -> Self {
        let centre = |axis: usize| (bounds.start[axis] + bounds.end[axis] - 1) as f64 / 2.0;
        Self {
            centre: centre(0) - x as f64,
            radii: [0, 1].map(|axis| (bounds.end[axis] - bounds.start[axis]) as f64 / 2.0),
            offset: (y as f64 - centre(1)).abs(),
            width,
        }
    }

    /// Those no further than `distance` from the centre's column; if none, an empty range there.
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
        shares: &mut [f32],
        pixels: Range<usize>,
        feather: f64,
        distance: impl Fn(&Self, f64) -> f64,
    ) {
        let steepness = feather.recip();
        let share_at = |dx: f64| {
            let t = (distance(self, dx) * steepness).clamp(0.0, 1.0);
            (1.0 - t * t * (3.0 - 2.0 * t)) as f32
        };
        let firsts = (pixels.start as i32..).step_by(BLOCK);
        for (first, shares) in firsts.zip(shares[pixels].chunks_mut(BLOCK)) {
            let dx = |index: usize| f64::from(first + index as i32) - self.centre;
            // Where many shapes overlap, most add nothing.
            let most = share_at(0.0_f64.clamp(dx(0), dx(shares.len() - 1)));
            if shares
                .iter()
                .fold(false, |any, &share| any | (share < most))
            {
                for (index, share) in shares.iter_mut().enumerate() {
                    *share = share.max(share_at(dx(index)));
                }
            }
        }
    }
}
