//! A graph that reads a frame in one format and writes it in another.

use std::collections::HashMap;

use frame::{Conversion, Field, Layout, PerAxis};

use super::{Channel, Lowering, to_usize};
use crate::cpu::program::Program;
use crate::plan::{Filter, Formula, Kernel, Operator, Resampling, ValueRange};

pub fn lower_conversion(source: &Layout, conversion: &Conversion, interlaced: bool) -> Program {
    let (target, range) = (&conversion.target, ValueRange::codes(source.stream_sample));
    let (mut lowering, mut fields) = (Lowering::new(target), Vec::new());
    for field in Field::of_frame(interlaced) {
        let inputs = lowering.read(source, source.stream_sample, field);
        let (mut resampled, mut outputs) = (HashMap::new(), Vec::new());
        for (output, size) in target.component_sizes(field).into_iter().enumerate() {
            let (to, mut sum) = (
                Grid::of(target, output),
                Formula::new(conversion.offsets[output]),
            );
            let terms = inputs.iter().zip(conversion.weights[output]).enumerate();
            for (input, (channel, weight)) in terms.filter(|(_, (_, weight))| *weight != 0.0) {
                let channel = *resampled.entry((input, to.pitch)).or_insert_with(|| {
                    let from = Grid::of(source, input);
                    let filters = [0, 1].map(|axis| from.filter(&to, axis, size[axis]));
                    (channel.channel).map(|node| lowering.separable(node, range, &filters))
                });
                sum = sum.then(
                    Operator::Add,
                    Channel {
                        scale: weight as f32,
                        channel,
                    },
                );
            }
            outputs.push(lowering.evaluate(sum, to_usize(size)));
        }
        fields.push((
            field,
            lowering.write(target.stream_sample, field, &outputs, None),
        ));
    }
    Program::new(lowering.graph, fields)
}

/// Where the samples of a channel lie among the pixels of a field.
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
        // Sites lie on whole or half pixels.
        let [step, origin, denominator] =
            [to.0, to.1 - from.1, from.0].map(|pixels| (2.0 * pixels) as i32);
        let kernel = Kernel::Box {
            width: (to.0 / from.0).max(1.0),
        };
        Filter::Resample(Resampling {
            length,
            step,
            origin,
            denominator,
            kernel,
        })
    }
}
