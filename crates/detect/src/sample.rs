//! Scales a part of a frame in any native format to the upright RGB image that a network takes.

use std::ops::Range;

use frame::{ALPHA, Component, Edges, Layout, Orientation, PerAxis, Plane};

use crate::tiles::Tile;

/// Both networks halve the image five times.
const SIDE_MULTIPLE: usize = 32;

/// A stored frame, with what it takes to see it as it is displayed.
pub struct SearchedFrame<'a> {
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

/// Three planes with values from 0 to 255. Black fills them up at the right and the bottom.
pub(crate) struct NetworkInput {
    pub size: PerAxis<usize>,
    pub planes: Vec<f32>,
}

impl NetworkInput {
    pub fn of(frame: &SearchedFrame, tile: &Tile, is_bgr: bool) -> Self {
        let format = frame.layout.format;
        let orientation = frame.orientation;
        let stored = [0, 1].map(|axis| tile.spans[axis].len());
        let upright = orientation.transpose(stored);
        let size = upright.map(|side| side.next_multiple_of(SIDE_MULTIPLE));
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
            if orientation.inverse().mirrors[axis] {
                offsets.reverse();
            }
            offsets
        });
        let mut planes = vec![0.0; 3 * size[0] * size[1]];
        let mut line = vec![0.0; stored[0]];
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
    let reach = samples_per_pixel.max(1.0) / 2.0;
    let count = count as f32;
    let of_pixel = |pixel: usize| {
        let centre = ((pixel as f32 + 0.5) * samples_per_pixel).min(count);
        let start = (centre - reach).max(0.0);
        let end = (centre + reach).min(count);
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
fn resample(frame: &SearchedFrame, components: &[Component], tile: &Tile) -> Vec<Vec<f32>> {
    let sample = frame.layout.format.sample;
    let plane = frame.planes[components[0].plane];
    let taps_of = |component: &Component, axis: usize| {
        let subsampling = component.subsampling[axis];
        let count = frame.layout.size[axis].div_ceil(subsampling) as usize;
        let samples_per_pixel = 1.0 / (tile.scale[axis] * subsampling as f32);
        taps(tile.spans[axis].clone(), samples_per_pixel, count)
    };
    // A row's samples are counted through all components, so that one loop adds whole rows.
    let width = sample.bytes() as usize;
    let index = |component: &Component, at: usize| {
        (component.offset as usize + at * component.step as usize) / width
    };
    let columns = Vec::from_iter(components.iter().map(|component| taps_of(component, 0)));
    let mut first = usize::MAX;
    let mut last = 0;
    for (component, taps) in components.iter().zip(&columns) {
        first = first.min(index(component, taps[0].samples.start));
        last = last.max(index(component, taps[taps.len() - 1].samples.end - 1));
    }

    let mut codes = vec![Vec::new(); components.len()];
    let mut line = vec![0.0; last + 1 - first];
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
        for (number, component) in components.iter().enumerate() {
            let offset = index(component, 0);
            let step = component.step as usize / width;
            let weighted = |(at, weight): (usize, &f32)| line[offset + at * step - first] * weight;
            codes[number].extend(columns[number].iter().map(|taps| {
                let terms = taps.samples.clone().zip(&taps.weights).map(weighted);
                terms.sum::<f32>()
            }));
        }
    }
    codes
}
