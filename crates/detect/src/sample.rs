//! Scales a part of a frame in any native format to the upright RGB image that a network takes.

use std::ops::Range;

use frame::{ALPHA, Component, Layout, Orientation, PerAxis, Plane};

use super::face::Edges;
use super::model::SIDE_MULTIPLE;
use super::tiles::Tile;

pub struct Frame<'a> {
    pub layout: &'a Layout,
    /// They must lie within `bytes`.
    pub planes: &'a [Plane],
    pub bytes: &'a [u8],
    pub orientation: Orientation,
    /// The width of a pixel over its height.
    pub pixel_aspect: f32,
    /// Where to look for small faces, or `None` for everywhere.
    pub windows: Option<Vec<Edges>>,
}

/// Converts a box in the upright image of `tile` to the stored frame.
pub fn to_frame(edges: Edges, tile: &Tile, orientation: Orientation) -> Edges {
    let centre = orientation.transpose(edges.centre());
    let size = orientation.transpose(edges.size());
    let is_mirrored = orientation.transpose(orientation.mirrors);
    let centre = [0, 1].map(|axis| {
        if is_mirrored[axis] {
            tile.spans[axis].end as f32 - centre[axis]
        } else {
            tile.spans[axis].start as f32 + centre[axis]
        }
    });
    let unscaled = |pair: PerAxis<f32>| [0, 1].map(|axis| pair[axis] / tile.scale[axis]);
    Edges::around(unscaled(centre), unscaled(size))
}

/// Three planes with values from 0 to 255. Black fills them up at the right and the bottom.
pub struct Image {
    pub size: PerAxis<usize>,
    pub planes: Vec<f32>,
}

impl Image {
    pub fn of(frame: &Frame, tile: &Tile, is_bgr: bool) -> Self {
        let (format, orientation) = (frame.layout.format, frame.orientation);
        let stored = [0, 1].map(|axis| tile.spans[axis].len());
        let size = (orientation.transpose(stored)).map(|side| side.next_multiple_of(SIDE_MULTIPLE));
        let colors = &format.components[..format.components.len().min(ALPHA)];
        let by_plane = colors.chunk_by(|a, b| a.plane == b.plane);
        let codes = Vec::from_iter(by_plane.flat_map(|shared| resample(frame, shared, tile)));

        // Decoding is affine, so four results give its matrix.
        let decode = |codes: [f64; 3]| frame.layout.colorimetry.decode(format, &codes);
        let zero = decode([0.0; 3]);
        let units = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(decode);

        let steps = orientation.transpose([1, size[0]]);
        let [columns, rows] = [0, 1].map(|axis| {
            let mut offsets = Vec::from_iter((0..stored[axis]).map(|at| at * steps[axis]));
            if orientation.transpose(orientation.mirrors)[axis] {
                offsets.reverse();
            }
            offsets
        });
        let (mut planes, mut line) = (vec![0.0; 3 * size[0] * size[1]], vec![0.0; stored[0]]);
        for (index, plane) in planes.chunks_mut(size[0] * size[1]).enumerate() {
            let color = if is_bgr { 2 - index } else { index };
            for (y, row) in rows.iter().enumerate() {
                line.fill(255.0 * zero[color] as f32);
                for (codes, unit) in codes.iter().zip(units) {
                    let weight = 255.0 * (unit[color] - zero[color]) as f32;
                    add_weighted(&mut line, codes[y * stored[0]..].iter().copied(), weight);
                }
                for (value, column) in line.iter().zip(&columns) {
                    plane[row + column] = value.clamp(0.0, 255.0);
                }
            }
        }
        Self { size, planes }
    }
}

fn add_weighted(sums: &mut [f32], values: impl Iterator<Item = f32>, weight: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += weight * value;
    }
}

/// The samples that make one pixel of a tile, and their weights.
struct Taps {
    samples: Range<usize>,
    weights: Vec<f32>,
}

/// Takes the mean over each pixel's area, or where the frame is enlarged, interpolates linearly.
fn taps(pixels: Range<usize>, samples_per_pixel: f32, count: usize) -> Vec<Taps> {
    let (reach, count) = (samples_per_pixel.max(1.0) / 2.0, count as f32);
    let of_pixel = |pixel: usize| {
        let centre = ((pixel as f32 + 0.5) * samples_per_pixel).min(count);
        let (start, end) = ((centre - reach).max(0.0), (centre + reach).min(count));
        let samples = start as usize..end.ceil() as usize;
        let weight = |at: usize| (end.min(at as f32 + 1.0) - start.max(at as f32)) / (end - start);
        Taps {
            weights: samples.clone().map(weight).collect(),
            samples,
        }
    };
    pixels.map(of_pixel).collect()
}

/// Returns each component's code at each pixel of `tile`. The components must share a plane.
fn resample(frame: &Frame, components: &[Component], tile: &Tile) -> Vec<Vec<f32>> {
    let (sample, plane) = (
        frame.layout.format.sample,
        frame.planes[components[0].plane],
    );
    let taps_of = |component: &Component, axis: usize| {
        let subsampling = component.subsampling[axis];
        let count = frame.layout.size[axis].div_ceil(subsampling) as usize;
        taps(
            tile.spans[axis].clone(),
            1.0 / (tile.scale[axis] * subsampling as f32),
            count,
        )
    };
    // A row's samples are counted through all components, so that one loop adds whole rows.
    let width = sample.bytes() as usize;
    let index = |component: &Component, at: usize| {
        (component.offset as usize + at * component.step as usize) / width
    };
    let columns = Vec::from_iter(
        components
            .iter()
            .map(|component| (component, taps_of(component, 0))),
    );
    let used = columns.iter().flat_map(|(component, taps)| {
        [taps[0].samples.start, taps[taps.len() - 1].samples.end - 1].map(|at| index(component, at))
    });
    let (first, last) = used.fold((usize::MAX, 0), |(first, last), at| {
        (at.min(first), at.max(last))
    });

    let (mut codes, mut line) = (
        vec![Vec::new(); components.len()],
        vec![0.0; last + 1 - first],
    );
    for taps in taps_of(&components[0], 1) {
        line.fill(0.0);
        for (row, weight) in taps.samples.zip(taps.weights) {
            let bytes = &frame.bytes[plane.row_start(row as u32) + first * width..];
            let wide = |&pair: &[u8; 2]| f32::from(u16::from_le_bytes(pair) >> sample.shift);
            match width {
                1 => add_weighted(&mut line, bytes.iter().map(|&code| code.into()), weight),
                _ => add_weighted(&mut line, bytes.as_chunks().0.iter().map(wide), weight),
            }
        }
        for (codes, (component, columns)) in codes.iter_mut().zip(&columns) {
            let (offset, step) = (index(component, 0), component.step as usize / width);
            codes.extend(columns.iter().map(|taps| {
                let weighted =
                    |(at, weight): (usize, &f32)| line[offset + at * step - first] * weight;
                taps.samples
                    .clone()
                    .zip(&taps.weights)
                    .map(weighted)
                    .sum::<f32>()
            }));
        }
    }
    codes
}
