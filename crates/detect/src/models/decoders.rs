//! How each network's outputs become faces.

use frame::{Edges, PerAxis};

/// A box in which a network sees a face.
#[derive(Clone, Copy, Debug)]
pub struct Face {
    /// From the forehead to the chin.
    pub edges: Edges,
    /// From 0 to 1.
    pub confidence: f32,
}

/// Outputs that have a cell for every `stride` pixels along each axis.
struct Grid {
    stride: usize,
    columns: usize,
    cells: usize,
}

impl Grid {
    fn new([width, height]: PerAxis<usize>, stride: usize) -> Self {
        Self {
            stride,
            columns: width / stride,
            cells: (width / stride) * (height / stride),
        }
    }

    fn fits(&self, outputs: &[Vec<f32>], values_per_cell: [usize; 3]) -> bool {
        let lengths = values_per_cell.map(|values| values * self.cells);
        outputs.iter().map(Vec::len).eq(lengths)
    }

    /// `offset` leads from the cell's corner to the box's centre. Lengths are in cells.
    fn edges(&self, cell: usize, offset: PerAxis<f32>, log_size: PerAxis<f32>) -> Edges {
        let in_pixels = |cells: f32| f64::from(cells * self.stride as f32);
        let x = (cell % self.columns) as f32 + offset[0];
        let y = (cell / self.columns) as f32 + offset[1];
        Edges::around([x, y].map(in_pixels), log_size.map(f32::exp).map(in_pixels))
    }
}

pub fn yunet(outputs: &[Vec<f32>], size: PerAxis<usize>, lowest: f32) -> Option<Vec<Face>> {
    let mut faces = Vec::new();
    for (head, stride) in outputs.as_chunks().0.iter().zip([8, 16, 32]) {
        let grid = Grid::new(size, stride);
        if !grid.fits(head, [1, 1, 4]) {
            return None;
        }
        let [classes, objects, boxes] = head;
        for (cell, &[x, y, width, height]) in boxes.as_chunks().0.iter().enumerate() {
            let confidence = (classes[cell] * objects[cell]).sqrt();
            if confidence >= lowest {
                let edges = grid.edges(cell, [x, y], [width, height]);
                faces.push(Face { edges, confidence });
            }
        }
    }
    Some(faces)
}

pub fn centerface(outputs: &[Vec<f32>], size: PerAxis<usize>, lowest: f32) -> Option<Vec<Face>> {
    let grid = Grid::new(size, 4);
    if !grid.fits(outputs, [1, 2, 2]) {
        return None;
    }
    let mut faces = Vec::new();
    for (cell, heat) in outputs[0].iter().enumerate() {
        // Its scores are lower than YuNet's, and their roots are about the same.
        let confidence = heat.sqrt();
        if confidence >= lowest {
            // The vertical plane comes first.
            let pair = |planes: &[f32]| [planes[grid.cells + cell], planes[cell]];
            let offset = pair(&outputs[2]).map(|from_centre| from_centre + 0.5);
            let edges = grid.edges(cell, offset, pair(&outputs[1]));
            faces.push(Face { edges, confidence });
        }
    }
    Some(faces)
}
