//! Parameters for `filter.wgsl`: a filter as a banded matrix of 4×4 blocks.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{Dispatch, LANES, Shader, four, workgroups};
use crate::frame::{PerAxis, Size};
use crate::plan::{Filter, hull, mirror, mirrored};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Channel {
    size: Size,
    result_rows: u32,
    bands: u32,
}

type Entry = [u32; 4];

/// For each of four result rows, the weights of four source rows.
type Block = [[f32; 4]; 4];

pub fn both_axes(sizes: &[Size], filters: &[PerAxis<Filter>]) -> [Dispatch; 2] {
    let along = |axis: usize| filters.iter().map(|f| &f[axis]).collect::<Vec<_>>();
    let transposed: Vec<Size> = (sizes.iter().zip(filters))
        .map(|(&[width, height], [_, vertical])| [vertical.result_length(height), width])
        .collect();
    [
        down_columns(sizes, &along(1)),
        down_columns(&transposed, &along(0)),
    ]
}

fn down_columns(sizes: &[Size], filters: &[&Filter]) -> Dispatch {
    let mut table = Vec::new();
    let mut channels: Vec<Channel> = Vec::new();
    for (index, (&size, &filter)) in sizes.iter().zip(filters).enumerate() {
        let same = (0..index).find(|&other| sizes[other] == size && filters[other] == filter);
        channels.push(match same {
            Some(same) => channels[same],
            None => Channel {
                size,
                result_rows: filter.result_length(size[1]),
                bands: append_bands(&mut table, filter, size[1]),
            },
        });
    }
    let results: Vec<Size> = (channels.iter().map(|c| [c.size[0], c.result_rows])).collect();
    let mut dispatch = Dispatch::new(Shader::Filter, &four(channels), workgroups(&results, LANES));
    dispatch.params.extend(bytemuck::cast_slice(&table));
    dispatch
}

/// Returns where the bands start.
fn append_bands(table: &mut Vec<Entry>, filter: &Filter, source_rows: u32) -> u32 {
    let start = table.len();
    let count = filter.result_length(source_rows).div_ceil(LANES);
    table.resize(start + count as usize, Entry::default());

    let (mut previous, mut previous_is_uniform, mut weights_at) = (Vec::new(), false, 0);
    for index in 0..count {
        let band = Band::new(filter, source_rows, index * LANES);
        let rows = band.rows();
        if !(previous_is_uniform && band.is_uniform()) {
            let blocks = band.blocks(&rows);
            // Scaling by a whole factor repeats its weights too.
            if blocks != previous {
                weights_at = table.len() as u32;
                table.extend_from_slice(bytemuck::cast_slice(&blocks));
                previous = blocks;
            }
        }
        previous_is_uniform = band.is_uniform();
        table[start + index as usize] = [rows.start, previous.len() as u32, weights_at, 0];
    }
    start as u32
}

/// The part of a filter that makes up to four result rows.
struct Band<'a> {
    filter: &'a Filter,
    source_rows: u32,
    results: Range<u32>,
    /// The source rows that it reads, before mirroring.
    positions: Range<i32>,
}

impl<'a> Band<'a> {
    fn new(filter: &'a Filter, source_rows: u32, first_result: u32) -> Self {
        let results = first_result..filter.result_length(source_rows).min(first_result + LANES);
        let windows = results.clone().map(|result| filter.window(result));
        let positions = hull(windows.map(|(first, weights)| first..first + weights.len() as i32));
        Self {
            filter,
            source_rows,
            results,
            positions,
        }
    }

    fn is_inside(&self) -> bool {
        self.positions.start >= 0 && self.positions.end <= self.source_rows as i32
    }

    /// Whether it is a convolution's band away from the borders. Those all have the same weights.
    fn is_uniform(&self) -> bool {
        let is_full = self.results.len() == LANES as usize;
        is_full && self.is_inside() && matches!(self.filter, Filter::Convolve(_))
    }

    fn rows(&self) -> Range<u32> {
        let rows = mirrored(self.positions.clone(), self.source_rows as usize);
        rows.start as u32..rows.end as u32
    }

    fn blocks(&self, rows: &Range<u32>) -> Vec<Block> {
        let mut blocks = vec![Block::default(); rows.len().div_ceil(LANES as usize)];
        for (lane, result) in self.results.clone().enumerate() {
            let (first, weights) = self.filter.window(result);
            for (weight, at) in weights.iter().zip(first..) {
                let row = mirror(at, self.source_rows as usize) as u32 - rows.start;
                blocks[(row / LANES) as usize][lane][(row % LANES) as usize] += weight;
            }
        }
        blocks
    }
}
