//! A graph that reads a frame in one format and writes it in another.

use std::collections::HashMap;

use super::Lowering;
use crate::cpu::program::Program;
use crate::frame::{ALPHA, Conversion, Layout, PerAxis, Picture};
use crate::plan::{Filter, Window};

pub fn lower_conversion(source: &Layout, conversion: &Conversion, interlaced: bool) -> Program {
    let target = &conversion.target;
    let mut lowering = Lowering::new(target, false);
    let mut pictures = Vec::new();
    for picture in Picture::of_frame(interlaced) {
        (lowering.layout, lowering.sample) = (source, source.stream_sample);
        let inputs = lowering.read(picture, false);
        let mut sizes = target.component_sizes(picture);
        if !source.format.has_alpha() {
            sizes.truncate(ALPHA);
        }

        let (mut resampled, mut outputs) = (HashMap::new(), Vec::new());
        for (output, size) in sizes.into_iter().enumerate() {
            let to = Grid::of(target, output);
            let mut terms = Vec::new();
            for (input, (&node, weight)) in
                inputs.iter().zip(conversion.weights[output]).enumerate()
            {
                if weight != 0.0 {
                    let from = Grid::of(source, input);
                    let node = resampled.entry((input, to.pitch)).or_insert_with(|| {
                        let filters = [0, 1].map(|axis| from.filter(&to, axis, size[axis]));
                        lowering.separable(node, &filters)
                    });
                    terms.push((*node, weight));
                }
            }
            let offset = conversion.offsets[output];
            outputs.push(match terms.is_empty() {
                true => lowering.flat(offset as f32, size.map(|length| length as usize)),
                false => lowering.weighted_sum(&terms, offset),
            });
        }
        (lowering.layout, lowering.sample) = (target, target.stream_sample);
        pictures.push((picture, lowering.write(picture, &outputs, false, None)));
    }
    Program::new(lowering.graph, pictures)
}

/// Where the samples of a channel lie among the pixels of a picture.
struct Grid {
    pitch: PerAxis<u32>,
    site: PerAxis<f64>,
}

impl Grid {
    fn of(layout: &Layout, channel: usize) -> Self {
        Self {
            pitch: layout.format.components[channel].subsampling,
            site: layout.site(channel),
        }
    }

    /// Each sample of `to` is the mean over the larger pitch around its site. Towards a finer
    /// grid, that is linear interpolation.
    fn filter(&self, to: &Self, axis: usize, length: u32) -> Filter {
        let [from, to] = [self, to].map(|grid| (f64::from(grid.pitch[axis]), grid.site[axis]));
        if from == to {
            return Filter::identity();
        }
        let width = (to.0 / from.0).max(1.0);
        let window = |index: u32| {
            let centre = (f64::from(index) * to.0 + to.1 - from.1) / from.0;
            // In these units, sample i reaches from i to i + 1.
            let (start, end) = (centre + (1.0 - width) / 2.0, centre + (1.0 + width) / 2.0);
            let samples = start.floor() as i32..end.ceil() as i32;
            let share = |i: i32| end.min(f64::from(i + 1)) - start.max(f64::from(i));
            Window::normalised(samples.start, samples.map(share))
        };
        Filter::Resample((0..length).map(window).collect())
    }
}
