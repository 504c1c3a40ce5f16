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
    /// The picture as it is shown with this `orientation`.
    pub fn oriented(&self, orientation: Orientation) -> Self {
        let size = orientation.transpose(self.size);
        let steps = orientation.transpose([1, self.size[0]]);
        let [columns, rows] = [0, 1].map(|axis| {
            let mut offsets = Vec::from_iter((0..size[axis]).map(|at| at * steps[axis]));
            if orientation.mirrors[axis] {
                offsets.reverse();
            }
            offsets
        });
        let turn = |plane: &Vec<u8>| {
            let mut turned = Vec::with_capacity(plane.len());
            for row in &rows {
                turned.extend(columns.iter().map(|column| plane[row + column]));
            }
            turned
        };
        Self {
            size,
            planes: self.planes.each_ref().map(turn),
        }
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
