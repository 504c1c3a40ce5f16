//! Runs networks like YuNet several times as fast as `rten`.
//!
//! Rows are pulled through the layers one at a time, and each layer keeps only those that are
//! still to be read. No whole tensor exists, so the work stays in the processor's caches.

mod arithmetic;
mod layers;

use std::collections::VecDeque;

use arithmetic::{Block, LANES, RUN};
use bytemuck::Zeroable;
use fearless_simd::{Level, Simd, dispatch};
use layers::{Layer, Operation, Output};

use super::onnx::GraphProto;
use crate::picture::{Picture, SIDE_MULTIPLE};

pub struct Kernel {
    layers: Vec<Layer>,
    outputs: Vec<Output>,
    /// For each layer, those that read it and lead to an output.
    readers: Vec<Vec<usize>>,
}

impl Kernel {
    /// Returns `None` unless the kernel can compute these `outputs`.
    pub fn new(graph: &GraphProto, outputs: &[&str]) -> Option<Self> {
        let (layers, outputs) = layers::build(graph, outputs)?;
        let mut readers = vec![Vec::new(); layers.len()];
        for (index, layer) in layers.iter().enumerate().rev() {
            if !readers[index].is_empty() || outputs.iter().any(|output| output.layer == index) {
                for &input in &layer.inputs {
                    readers[input].push(index);
                }
            }
        }
        Some(Self {
            layers,
            outputs,
            readers,
        })
    }

    /// `order` gives the picture's plane for each of the network's channels.
    pub fn run(&self, level: Level, picture: &Picture, order: [usize; 3]) -> Vec<Vec<f32>> {
        let [width, height] = picture.size;
        let rows_of = |layer: &Layer| Rows::new(layer, width / layer.stride);
        let mut run = Run {
            kernel: self,
            level,
            picture,
            order,
            height,
            rows: self.layers.iter().map(rows_of).collect(),
            zeros: vec![Block::zeroed(); Rows::pitch(width)],
            results: vec![Vec::new(); self.outputs.len()],
        };
        // The outputs advance together, so that few rows wait for a reader.
        for end in (SIDE_MULTIPLE..=height).step_by(SIDE_MULTIPLE) {
            for output in &self.outputs {
                run.pull(output.layer, end / self.layers[output.layer].stride);
            }
        }
        run.results
    }
}

/// The latest rows of a layer.
struct Rows {
    width: usize,
    /// The blocks of a line, with its padding.
    pitch: usize,
    lines: usize,
    kept: VecDeque<Vec<Block>>,
    /// How many have been computed.
    end: usize,
}

impl Rows {
    fn new(layer: &Layer, width: usize) -> Self {
        let (pitch, lines) = match layer.operation {
            // It has a line of floats for each colour, with room for the stem's last run.
            Operation::Input => ((width + 2 * RUN + 1).div_ceil(LANES), layer.channels),
            _ => (Self::pitch(width), layer.channels.div_ceil(LANES)),
        };
        Self {
            width,
            pitch,
            lines,
            kept: VecDeque::new(),
            end: 0,
        }
    }

    fn pitch(width: usize) -> usize {
        width.next_multiple_of(RUN) + 2
    }

    fn start(&self) -> usize {
        self.end - self.kept.len()
    }
}

impl Layer {
    /// The first and the last row of an input that row `y` reads. They may lie outside it.
    fn reach(&self, input: usize, y: usize) -> [isize; 2] {
        let y = y as isize;
        match self.operation {
            Operation::Stem => [2 * y - 1, 2 * y + 1],
            Operation::Depthwise => [y - 1, y + 1],
            Operation::MaxPool => [2 * y, 2 * y + 1],
            Operation::AddEnlarged if input == self.inputs[1] => [y / 2; 2],
            _ => [y; 2],
        }
    }
}

/// The state of one picture's way through the layers.
struct Run<'a> {
    kernel: &'a Kernel,
    level: Level,
    picture: &'a Picture,
    order: [usize; 3],
    height: usize,
    rows: Vec<Rows>,
    /// Stands in for the lines above and below a layer.
    zeros: Vec<Block>,
    results: Vec<Vec<f32>>,
}

impl Run<'_> {
    /// Computes the rows of a layer up to `end`, and all that they need.
    fn pull(&mut self, index: usize, end: usize) {
        let layer = &self.kernel.layers[index];
        for y in self.rows[index].end..end.min(self.height / layer.stride) {
            for &input in &layer.inputs {
                let [_, last] = layer.reach(input, y);
                self.pull(input, last as usize + 1);
            }
            let mut row = self.spare_row(index);
            dispatch!(self.level, simd => match layer.operation {
                Operation::Input => self.read_picture(y, &mut row),
                _ => self.compute(simd, index, y, &mut row),
            });
            self.write_results(index, &row);
            self.rows[index].kept.push_back(row);
            self.rows[index].end += 1;
        }
    }

    /// The layer's oldest row if no reader needs it any more, or else a new one.
    fn spare_row(&mut self, index: usize) -> Vec<Block> {
        let has_passed = |&reader: &usize| {
            let [first, _] = self.kernel.layers[reader].reach(index, self.rows[reader].end);
            first > self.rows[index].start() as isize
        };
        let is_spare = self.kernel.readers[index].iter().all(has_passed);
        let rows = &mut self.rows[index];
        let spare = rows.kept.pop_front_if(|_| is_spare);
        spare.unwrap_or_else(|| vec![Block::zeroed(); rows.lines * rows.pitch])
    }

    #[inline(always)]
    fn read_picture(&self, y: usize, row: &mut [Block]) {
        let Rows { width, pitch, .. } = self.rows[0];
        for (line, plane) in row.chunks_mut(pitch).zip(self.order) {
            let floats = &mut bytemuck::cast_slice_mut::<Block, f32>(line)[1..];
            for (float, &byte) in floats
                .iter_mut()
                .zip(&self.picture.planes[plane][y * width..][..width])
            {
                *float = byte.into();
            }
        }
    }

    #[inline(always)]
    fn compute<S: Simd>(&self, simd: S, index: usize, y: usize, row: &mut [Block]) {
        let layer = &self.kernel.layers[index];
        let Rows { width, pitch, .. } = self.rows[index];
        // A line of an input, with its padding. `down` counts from the first row that is read.
        let source = |input: usize, down: usize, line: usize| {
            let input = layer.inputs[input];
            let rows = &self.rows[input];
            let [first, _] = layer.reach(input, y);
            let kept = (first + down as isize - rows.start() as isize) as usize;
            let row = rows.kept.get(kept);
            row.map_or(&self.zeros[..], |row| {
                &row[line * rows.pitch..][..rows.pitch]
            })
        };
        let floats = bytemuck::cast_slice::<Block, f32>;
        let filters = &layer.filters;
        let floor = layer.floor;
        let lines = row.chunks_mut(pitch);
        let mut lines = Vec::from_iter(lines.map(|line| &mut line[1..pitch - 1]));
        match layer.operation {
            Operation::Input => unreachable!("it has no inputs"),
            Operation::Stem => {
                let sources = Vec::from_iter((0..9).map(|at| floats(source(0, at % 3, at / 3))));
                arithmetic::convolve::<S, 2, 3>(simd, &sources, filters, floor, &mut lines);
            }
            Operation::Pointwise => {
                let count = self.rows[layer.inputs[0]].lines;
                let sources = Vec::from_iter((0..count).map(|at| floats(&source(0, 0, at)[1..])));
                arithmetic::convolve::<S, LANES, LANES>(simd, &sources, filters, floor, &mut lines);
            }
            Operation::Depthwise => {
                for (at, line) in lines.iter_mut().enumerate() {
                    let sources = [0, 1, 2].map(|down| source(0, down, at));
                    arithmetic::depthwise(simd, sources, &filters[at], floor, line);
                }
            }
            Operation::MaxPool => {
                for (at, line) in lines.iter_mut().enumerate() {
                    let sources = [0, 1].map(|down| &source(0, down, at)[1..]);
                    arithmetic::max_pool(simd, sources, line);
                }
            }
            Operation::AddEnlarged => {
                for (at, line) in lines.iter_mut().enumerate() {
                    let [fine, coarse] = [0, 1].map(|input| &source(input, 0, at)[1..]);
                    arithmetic::add_enlarged(simd, fine, coarse, line);
                }
            }
        }
        // The last run may have written over the padding.
        for line in lines {
            line[width..].fill(Block::zeroed());
        }
    }

    fn write_results(&mut self, index: usize, row: &[Block]) {
        let width = self.rows[index].width;
        let channels = self.kernel.layers[index].channels;
        let outputs = self.kernel.outputs.iter().zip(&mut self.results);
        for (output, values) in outputs.filter(|(output, _)| output.layer == index) {
            let start = values.len();
            values.resize(start + width * channels, 0.0);
            let values = &mut values[start..];
            for channel in 0..channels {
                let pixels = values[channel..].iter_mut().step_by(channels);
                for (value, block) in pixels.zip(&row[1..]) {
                    *value = block.0[channel];
                }
            }
            if output.has_sigmoid {
                for value in values {
                    *value = 1.0 / (1.0 + (-*value).exp());
                }
            }
        }
    }
}
