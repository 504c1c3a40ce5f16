//! The networks that are known, and how each one's outputs become faces.

use frame::{Edges, PerAxis};

/// A face, or a candidate for one.
#[derive(Clone, Copy, Debug)]
pub struct Face {
    /// From the forehead to the chin.
    pub edges: Edges,
    /// From 0 to 1.
    pub confidence: f32,
}

pub(crate) struct Architecture {
    pub takes_bgr: bool,
    pub heads: &'static [Head],
    /// Takes the outputs of a head, and the index of one of their cells.
    decode: fn(&[Vec<f32>], usize) -> Cell,
}

/// Outputs that have a cell for every `stride` pixels along each axis.
pub(crate) struct Head {
    stride: usize,
    /// Those for eyes, nose and mouth are left out, so they are not computed.
    pub outputs: [&'static str; OUTPUTS_PER_HEAD],
    values_per_cell: [usize; OUTPUTS_PER_HEAD],
}

const OUTPUTS_PER_HEAD: usize = 3;

/// What a cell sees. Lengths are in cells.
struct Cell {
    confidence: f32,
    /// From the cell's corner to the face's centre.
    offset: PerAxis<f32>,
    log_size: PerAxis<f32>,
}

#[rustfmt::skip]
pub(crate) static ARCHITECTURES: [Architecture; 2] = [
    Architecture { takes_bgr: true, decode: yunet, heads: &[
        Head { stride: 8, outputs: ["cls_8", "obj_8", "bbox_8"], values_per_cell: [1, 1, 4] },
        Head { stride: 16, outputs: ["cls_16", "obj_16", "bbox_16"], values_per_cell: [1, 1, 4] },
        Head { stride: 32, outputs: ["cls_32", "obj_32", "bbox_32"], values_per_cell: [1, 1, 4] },
    ] },
    Architecture { takes_bgr: false, decode: centerface, heads: &[
        Head { stride: 4, outputs: ["537", "538", "539"], values_per_cell: [1, 2, 2] },
    ] },
];

fn yunet(outputs: &[Vec<f32>], index: usize) -> Cell {
    let [x, y, width, height] = outputs[2].as_chunks().0[index];
    Cell {
        confidence: (outputs[0][index] * outputs[1][index]).sqrt(),
        offset: [x, y],
        log_size: [width, height],
    }
}

fn centerface(outputs: &[Vec<f32>], index: usize) -> Cell {
    // The vertical plane comes first.
    let pair = |planes: &[f32]| [planes[planes.len() / 2 + index], planes[index]];
    Cell {
        // Its scores are lower than YuNet's, and their roots are about the same.
        confidence: outputs[0][index].sqrt(),
        offset: pair(&outputs[2]).map(|from_centre| from_centre + 0.5),
        log_size: pair(&outputs[1]),
    }
}

impl Architecture {
    /// Returns the candidates with at least this `confidence`, given the outputs of all heads for an
    /// image of this size. Returns `None` if the outputs have other sizes than they should.
    pub fn candidates(
        &self,
        outputs: &[Vec<f32>],
        [width, height]: PerAxis<usize>,
        confidence: f32,
    ) -> Option<Vec<Face>> {
        let mut faces = Vec::new();
        for (head, outputs) in self.heads.iter().zip(outputs.chunks(OUTPUTS_PER_HEAD)) {
            let columns = width / head.stride;
            let cells = columns * (height / head.stride);
            let lengths = head.values_per_cell.map(|values| values * cells);
            if !outputs.iter().map(Vec::len).eq(lengths) {
                return None;
            }
            let in_pixels = |cells: f32| f64::from(cells * head.stride as f32);
            for index in 0..cells {
                let cell = (self.decode)(outputs, index);
                if cell.confidence >= confidence {
                    let x = (index % columns) as f32 + cell.offset[0];
                    let y = (index / columns) as f32 + cell.offset[1];
                    let size = cell.log_size.map(f32::exp);
                    faces.push(Face {
                        edges: Edges::around([x, y].map(in_pixels), size.map(in_pixels)),
                        confidence: cell.confidence,
                    });
                }
            }
        }
        Some(faces)
    }
}
