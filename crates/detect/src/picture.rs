//! A small RGB image, as a network takes it.

use frame::{Orientation, PerAxis};

/// The networks halve a picture five times, so its sides must be multiples of this.
pub const SIDE_MULTIPLE: usize = 32;

#[derive(Clone)]
pub struct Picture {
    pub size: PerAxis<usize>,
    /// Red, green and blue, each with its rows one after another.
    pub planes: [Vec<u8>; 3],
}

impl Picture {
    pub fn black(size: PerAxis<usize>) -> Self {
        let planes = [(); 3].map(|()| vec![0; size[0] * size[1]]);
        Self { size, planes }
    }

    /// The picture as it is shown with this `orientation`.
    pub fn oriented(&self, orientation: Orientation) -> Self {
        let turn = |plane: &Vec<u8>| oriented(plane, self.size, orientation);
        Self {
            size: orientation.transpose(self.size),
            planes: self.planes.each_ref().map(turn),
        }
    }

    pub fn pixels(&self) -> impl Iterator<Item = [u8; 3]> {
        (0..self.planes[0].len()).map(|at| self.planes.each_ref().map(|plane| plane[at]))
    }

    /// The mean distance of a value from its plane's mean. It counts a little noise too, so that a
    /// difference from a plain picture can be divided by it.
    pub fn contrast(&self) -> f32 {
        const NOISE: f32 = 2.0;
        let of_plane = |plane: &Vec<u8>| {
            let values = plane.iter().map(|&value| f32::from(value));
            let mean = values.clone().sum::<f32>() / plane.len() as f32;
            values.map(|value| (value - mean).abs()).sum::<f32>() / plane.len() as f32
        };
        NOISE + self.planes.iter().map(of_plane).sum::<f32>() / 3.0
    }

    /// The pairs of values in the same place of two pictures of one size.
    pub fn pairs<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (u8, u8)> {
        let values = |picture: &'a Self| picture.planes.iter().flatten().copied();
        values(self).zip(values(other))
    }
}

/// From 0 to 1.
#[inline(always)]
pub fn unit(code: u8) -> f32 {
    f32::from(code) * (1.0 / 255.0)
}

/// The nearest byte.
#[inline(always)]
pub fn rounded(value: f32) -> u8 {
    // Adding it leaves the rounded value in the lowest bits, which unlike a cast is vectorized.
    const ROUNDER: f32 = (1 << 23) as f32;
    (value.clamp(0.0, 255.0) + ROUNDER).to_bits() as u8
}

/// A `plane` of this `size`, as it is shown with an `orientation`.
pub fn oriented<T: Copy>(plane: &[T], size: PerAxis<usize>, orientation: Orientation) -> Vec<T> {
    if orientation == Orientation::default() {
        return plane.into();
    }
    let shown = orientation.transpose(size);
    let steps = orientation.transpose([1, size[0]]);
    let [columns, rows] = [0, 1].map(|axis| {
        let mut offsets = Vec::from_iter((0..shown[axis]).map(|at| at * steps[axis]));
        if orientation.mirrors[axis] {
            offsets.reverse();
        }
        offsets
    });
    let mut turned = Vec::with_capacity(plane.len());
    for row in &rows {
        turned.extend(columns.iter().map(|column| plane[row + column]));
    }
    turned
}

/// Where a pixel lies between two samples of a row or a column that is stretched.
#[derive(Clone, Copy)]
pub struct Between {
    pub first: usize,
    pub second: usize,
    share: f32,
}

impl Between {
    pub fn all(samples: usize, pixels: usize) -> Vec<Self> {
        let of_pixel = |pixel: usize| {
            let at = ((pixel as f32 + 0.5) * samples as f32 / pixels as f32 - 0.5).max(0.0);
            Self {
                first: at as usize,
                second: (at as usize + 1).min(samples - 1),
                share: at.fract(),
            }
        };
        (0..pixels).map(of_pixel).collect()
    }

    #[inline(always)]
    pub fn mix(&self, first: f32, second: f32) -> f32 {
        first + self.share * (second - first)
    }
}
