//! How a player crops, rotates and mirrors a stored frame to display it.

use crate::{Edges, Orientation, PerAxis, Size};

/// A crop of the stored frame, and then a turn of what is left.
#[derive(Clone, Copy, Debug, Default)]
pub struct DisplayTransform {
    /// The stored pixels that are not shown: at the left and top, and at the right and bottom.
    pub crop: [PerAxis<u32>; 2],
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
    pub fn within(mut self, size: Size) -> Self {
        let [before, after] = self.crop;
        if (0..2).any(|axis| before[axis].saturating_add(after[axis]) >= size[axis]) {
            self.crop = Default::default();
        }
        self
    }

    pub fn cropped_size(self, stored: Size) -> Size {
        [0, 1].map(|axis| stored[axis] - self.crop[0][axis] - self.crop[1][axis])
    }

    pub fn displayed_size(self, stored: Size) -> Size {
        self.orientation.transpose(self.cropped_size(stored))
    }

    /// Converts a box in a frame that is displayed at `size`.
    pub fn to_stored(self, edges: Edges, size: Size) -> Edges {
        let mut spans = [[edges.left, edges.right], [edges.top, edges.bottom]];
        for axis in (0..2).filter(|&axis| self.orientation.mirrors[axis]) {
            let [start, end] = spans[axis];
            spans[axis] = [end, start].map(|edge| f64::from(size[axis]) - edge);
        }
        let [[left, right], [top, bottom]] = self.orientation.transpose(spans);
        let turned = Edges {
            left,
            top,
            right,
            bottom,
        };
        turned.moved(self.crop[0].map(f64::from))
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
