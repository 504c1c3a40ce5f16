//! How a player crops, rotates and mirrors a stored frame to display it.

use crate::Orientation;

#[derive(Clone, Copy, Debug, Default)]
pub struct DisplayTransform {
    /// The stored pixels that are not shown: at the left and top, and at the right and bottom.
    pub crop: [[u32; 2]; 2],
    pub orientation: Orientation,
}

impl DisplayTransform {
    pub fn is_cropped(self) -> bool {
        self.crop != [[0; 2]; 2]
    }

    /// As in FFmpeg, an orientation in the stream takes the place of the container's.
    pub fn with_stream_orientation(mut self, in_stream: Orientation) -> Self {
        if in_stream != Orientation::default() {
            self.orientation = in_stream;
        }
        self
    }

    /// Removes a crop that leaves nothing of a frame of this `size`, as players ignore it.
    pub fn within(mut self, size: [u32; 2]) -> Self {
        let [before, after] = self.crop;
        if (0..2).any(|axis| before[axis].saturating_add(after[axis]) >= size[axis]) {
            self.crop = Default::default();
        }
        self
    }

    pub fn cropped_size(self, stored: [u32; 2]) -> [u32; 2] {
        [0, 1].map(|axis| stored[axis] - self.crop[0][axis] - self.crop[1][axis])
    }

    pub fn displayed_size(self, stored: [u32; 2]) -> [u32; 2] {
        self.orientation.transpose(self.cropped_size(stored))
    }

    /// Converts the left, top, right and bottom of a box in a frame that is displayed at `size`.
    pub fn to_stored(self, edges: [f64; 4], size: [u32; 2]) -> [f64; 4] {
        let spans = [0, 1].map(|axis| {
            let (start, end, side) = (edges[axis], edges[axis + 2], f64::from(size[axis]));
            match self.orientation.mirrors[axis] {
                true => [side - end, side - start],
                false => [start, end],
            }
        });
        let spans = self.orientation.transpose(spans);
        std::array::from_fn(|edge| spans[edge % 2][edge / 2] + f64::from(self.crop[0][edge % 2]))
    }
}

impl From<Orientation> for DisplayTransform {
    fn from(orientation: Orientation) -> Self {
        Self {
            orientation,
            ..Self::default()
        }
    }
}
