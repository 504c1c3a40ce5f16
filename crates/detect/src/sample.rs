//! Reads a frame in any native format: a part that is scaled to a [`Picture`], or single pixels.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use frame::{ALPHA, Component, Edges, Layout, Orientation, PerAxis, Plane};

use crate::picture::{Picture, rounded};

/// A stored frame, with what it takes to see it as it is displayed.
pub struct SearchedFrame<'a> {
    pub layout: &'a Layout,
    /// They must lie within `bytes`.
    pub planes: &'a [Plane],
    pub bytes: &'a [u8],
    pub orientation: Orientation,
    /// The width of a pixel over its height.
    pub pixel_aspect: f32,
}

impl<'a> SearchedFrame<'a> {
    /// A frame with square pixels and the planes of its `layout`.
    pub fn upright(layout: &'a Layout, bytes: &'a [u8]) -> Self {
        Self {
            layout,
            planes: &layout.planes,
            bytes,
            orientation: Orientation::default(),
            pixel_aspect: 1.0,
        }
    }

    /// Scales a `part` of the stored frame to `size`. Past its edges, the frame is mirrored.
    pub(crate) fn sample(&self, part: Edges, size: PerAxis<usize>) -> Picture {
        let format = self.layout.format;
        let colors = &format.components[..format.components.len().min(ALPHA)];
        let by_plane = colors.chunk_by(|a, b| a.plane == b.plane);
        let mut readers = Vec::from_iter(by_plane.map(|all| Reader::new(self, all, part, size)));

        let decoding = self.decoding().map(|terms| terms.map(|term| 255.0 * term));
        let mut picture = Picture::black(size);
        let mut codes = [(); 3].map(|()| vec![0.0; size[0]]);
        let level = Level::new();
        for y in 0..size[1] {
            let mut rest = &mut codes[..];
            for reader in &mut readers {
                let own;
                (own, rest) = rest.split_at_mut(reader.columns.len());
                dispatch!(level, _ => reader.read_row(y, own));
            }
            for (plane, terms) in picture.planes.iter_mut().zip(decoding) {
                let row = &mut plane[y * size[0]..][..size[0]];
                dispatch!(level, _ => mix(&codes, terms, row));
            }
        }
        picture
    }

    /// For red, green and blue from 0 to 1: the weights of a pixel's three codes, and a constant.
    pub(crate) fn decoding(&self) -> [[f32; 4]; 3] {
        // Decoding is affine, so four results give its matrix.
        let decode = |codes: [f64; 3]| self.layout.colorimetry.decode(self.layout.format, &codes);
        let zero = decode([0.0; 3]);
        let units = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(decode);
        [0, 1, 2].map(|color| {
            let [a, b, c] = units.map(|unit| (unit[color] - zero[color]) as f32);
            [a, b, c, zero[color] as f32]
        })
    }

    /// Reads single pixels, as if the frame had this `size`.
    pub(crate) fn pixel_reader(&self, size: PerAxis<usize>) -> PixelReader<'_> {
        let components = self.layout.format.components;
        // Grey has one code, and its `decoding` ignores the other two.
        let components = [0, 1, 2].map(|index| components.get(index).unwrap_or(&components[0]));
        let samples = |component: &Component, axis: usize| {
            let side = self.layout.size[axis] as usize;
            let subsampling = component.subsampling[axis];
            (0..size[axis])
                .map(move |at| ((2 * at + 1) * side / (2 * size[axis])) as u32 / subsampling)
        };
        PixelReader {
            frame: self,
            columns: components.map(|each| {
                Vec::from_iter(samples(each, 0).map(|x| (each.offset + x * each.step) as usize))
            }),
            rows: components.map(|each| {
                Vec::from_iter(samples(each, 1).map(|y| self.planes[each.plane].row_start(y)))
            }),
        }
    }
}

pub(crate) struct PixelReader<'a> {
    frame: &'a SearchedFrame<'a>,
    /// For each component, the offsets that add up to a pixel's first byte.
    columns: [Vec<usize>; 3],
    rows: [Vec<usize>; 3],
}

impl PixelReader<'_> {
    /// Writes the `codes` of one component, from the pixel `[x, y]` on.
    #[inline(always)]
    pub fn read(&self, component: usize, [x, y]: PerAxis<usize>, codes: &mut [f32]) {
        let sample = self.frame.layout.format.sample;
        let row = &self.frame.bytes[self.rows[component][y]..];
        let pixels = codes.iter_mut().zip(&self.columns[component][x..]);
        if sample.bytes() == 1 {
            for (code, &at) in pixels {
                *code = row[at].into();
            }
        } else {
            for (code, &at) in pixels {
                *code = (u16::from_le_bytes([row[at], row[at + 1]]) >> sample.shift).into();
            }
        }
    }
}

#[inline(always)]
fn mix([a, b, c]: &[Vec<f32>; 3], terms: [f32; 4], row: &mut [u8]) {
    for (byte, ((a, b), c)) in row.iter_mut().zip(a.iter().zip(b).zip(c)) {
        *byte = rounded(terms[3] + terms[0] * a + terms[1] * b + terms[2] * c);
    }
}

/// For each pixel along one axis of a picture, the samples that make it.
struct Taps {
    /// How many each pixel has.
    count: usize,
    starts: Vec<usize>,
    weights: Vec<f32>,
}

impl Taps {
    /// Takes the mean over each pixel's area, or where the frame is enlarged, interpolates linearly.
    /// The `pixels` divide the `span` of a frame's `side`.
    fn new(span: Range<f64>, pixels: usize, side: u32, subsampling: u32) -> Self {
        let samples = side.div_ceil(subsampling) as usize;
        let side = f64::from(side);
        let step = (span.end - span.start) / pixels as f64;
        let reach = step.max(1.0) / 2.0;
        let area = |pixel: usize| {
            let centre = (span.start + (pixel as f64 + 0.5) * step).rem_euclid(2.0 * side);
            let mirrored = centre.min(2.0 * side - centre);
            let edges = [mirrored - reach, mirrored + reach];
            edges.map(|edge| edge.clamp(0.0, side) / f64::from(subsampling))
        };
        let areas = Vec::from_iter((0..pixels).map(area));
        let touched = |&[start, end]: &[f64; 2]| end.ceil() as usize - start as usize;
        let count = areas.iter().map(touched).max().unwrap_or(1);
        let mut taps = Self {
            count,
            starts: Vec::new(),
            weights: Vec::new(),
        };
        for [start, end] in areas {
            let first = (start as usize).min(samples - count);
            let overlap = |at: usize| (end.min(at as f64 + 1.0) - start.max(at as f64)).max(0.0);
            let weight = |at| (overlap(at) / (end - start)) as f32;
            taps.starts.push(first);
            taps.weights.extend((first..first + count).map(weight));
        }
        taps
    }

    fn of(&self, pixel: usize) -> (usize, &[f32]) {
        let weights = &self.weights[pixel * self.count..][..self.count];
        (self.starts[pixel], weights)
    }

    /// The samples are `step` apart in `line`.
    #[inline(always)]
    fn apply(&self, count: usize, line: &[f32], step: usize, row: &mut [f32]) {
        let taps = self.starts.iter().zip(self.weights.chunks_exact(count));
        for (result, (&start, weights)) in row.iter_mut().zip(taps) {
            let mut sum = weights[0] * line[start];
            for (tap, weight) in weights.iter().enumerate().skip(1) {
                sum += weight * line[start + tap * step];
            }
            *result = sum;
        }
    }
}

/// Scales the components that share a plane.
struct Reader<'a> {
    frame: &'a SearchedFrame<'a>,
    components: &'a [Component],
    rows: Taps,
    /// Those of each component. Their starts are indices of `line`.
    columns: Vec<Taps>,
    /// The mean of the rows that make a row of the picture, with all components.
    line: Vec<f32>,
    /// The bytes of a row before `line`.
    skipped: usize,
}

impl<'a> Reader<'a> {
    fn new(
        frame: &'a SearchedFrame,
        components: &'a [Component],
        part: Edges,
        size: PerAxis<usize>,
    ) -> Self {
        let sample_bytes = frame.layout.format.sample.bytes() as usize;
        let taps_of = |component: &Component, axis: usize| {
            let span = [part.left..part.right, part.top..part.bottom][axis].clone();
            let side = frame.layout.size[axis];
            Taps::new(span, size[axis], side, component.subsampling[axis])
        };
        let mut columns = Vec::from_iter(components.iter().map(|each| taps_of(each, 0)));
        let mut first = usize::MAX;
        let mut last = 0;
        for (component, taps) in components.iter().zip(&mut columns) {
            let step = component.step as usize / sample_bytes;
            for start in &mut taps.starts {
                *start = component.offset as usize / sample_bytes + *start * step;
                first = first.min(*start);
                last = last.max(*start + (taps.count - 1) * step);
            }
        }
        for start in columns.iter_mut().flat_map(|taps| &mut taps.starts) {
            *start -= first;
        }
        Self {
            frame,
            components,
            rows: taps_of(&components[0], 1),
            columns,
            line: vec![0.0; last + 1 - first],
            skipped: first * sample_bytes,
        }
    }

    /// Writes the `codes` of each component. They must still hold those of the row before.
    #[inline(always)]
    fn read_row(&mut self, y: usize, codes: &mut [Vec<f32>]) {
        if y > 0 && self.rows.of(y) == self.rows.of(y - 1) {
            return;
        }
        let sample = self.frame.layout.format.sample;
        let plane = self.frame.planes[self.components[0].plane];
        let (start, weights) = self.rows.of(y);
        self.line.fill(0.0);
        for (row, weight) in (start as u32..).zip(weights) {
            let bytes = &self.frame.bytes[plane.row_start(row) + self.skipped..];
            if sample.bytes() == 1 {
                for (sum, &code) in self.line.iter_mut().zip(bytes) {
                    *sum += weight * f32::from(code);
                }
            } else {
                for (sum, &pair) in self.line.iter_mut().zip(bytes.as_chunks().0) {
                    *sum += weight * f32::from(u16::from_le_bytes(pair) >> sample.shift);
                }
            }
        }
        for ((component, taps), row) in self.components.iter().zip(&self.columns).zip(codes) {
            let step = (component.step / sample.bytes()) as usize;
            // The largest pictures have these counts, and a constant unrolls the loop.
            match taps.count {
                1 => taps.apply(1, &self.line, step, row),
                2 => taps.apply(2, &self.line, step, row),
                count => taps.apply(count, &self.line, step, row),
            }
        }
    }
}
