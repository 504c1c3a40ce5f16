//! Parameters for `filter.wgsl`: a filter as a banded matrix of 4×4 blocks.

use bytemuck::{Pod, Zeroable};

use super::{Dispatch, LANES, Shader, cover, four};
use crate::frame::{PerAxis, Size};
use crate::plan::{Filter, mirror};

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
        let twin = (0..index).find(|&other| sizes[other] == size && filters[other] == filter);
        channels.push(match twin {
            Some(twin) => channels[twin],
            None => Channel {
                size,
                result_rows: filter.result_length(size[1]),
                bands: append_bands(&mut table, filter, size[1]),
            },
        });
    }
    let results: Vec<Size> = (channels.iter().map(|c| [c.size[0], c.result_rows])).collect();
    Dispatch {
        shader: Shader::Filter,
        params: [
            bytemuck::bytes_of(&four(channels)),
            bytemuck::cast_slice(&table),
        ]
        .concat(),
        workgroups: cover(&results, LANES),
    }
}

/// Returns where the bands start.
fn append_bands(table: &mut Vec<Entry>, filter: &Filter, source_rows: u32) -> u32 {
    let start = table.len();
    let count = filter.result_length(source_rows).div_ceil(LANES);
    table.resize(start + count as usize, Entry::default());

    let (mut previous, mut weights_at) = (Vec::new(), 0);
    for index in 0..count {
        let (first_row, blocks) = band(filter, source_rows, index * LANES);
        // Away from the borders, the bands of a convolution all have the same weights.
        if blocks != previous {
            weights_at = table.len() as u32;
            table.extend_from_slice(bytemuck::cast_slice(&blocks));
            previous = blocks;
        }
        table[start + index as usize] = [first_row, previous.len() as u32, weights_at, 0];
    }
    start as u32
}

/// The first source row and the weights that make four rows from `first_result` on.
fn band(filter: &Filter, source_rows: u32, first_result: u32) -> (u32, Vec<Block>) {
    let end = filter.result_length(source_rows).min(first_result + LANES);
    let taps = (first_result..end).flat_map(|result| {
        let lane = (result - first_result) as usize;
        (filter.taps(result)).map(move |(at, weight)| (lane, mirror(at, source_rows), weight))
    });
    let (first, last) = (taps.clone()).fold((u32::MAX, 0), |(first, last), (_, row, _)| {
        (first.min(row), last.max(row))
    });
    let mut blocks = vec![Block::default(); ((last - first) / LANES + 1) as usize];
    taps.for_each(|(lane, row, weight)| {
        let row = row - first;
        blocks[(row / LANES) as usize][lane][(row % LANES) as usize] += weight;
    });
    (first, blocks)
}
