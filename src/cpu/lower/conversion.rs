//! The stages that turn the channels of one format into those of another.

use std::array;

use frame::{Conversion, Field, Layout, PerAxis};

use super::{Channel, Lowering, to_usize};
use crate::cpu::encoding::Encoding;
use crate::cpu::node::NodeId;
use crate::cpu::program::Program;
use crate::cpu::stages::ColorMatrix;
use crate::cpu::target::Target;
use crate::plan::{Filter, Formula, Kernel, Operator, Resampling, ValueRange};

/// A graph that only converts.
pub fn lower_conversion(source: &Layout, conversion: &Conversion, interlaced: bool) -> Program {
    let mut lowering = Lowering::new(source);
    let mut fields = Vec::new();
    for field in Field::of_frame(interlaced) {
        let inputs = lowering.read(source.stream_sample, field);
        fields.push((field, lowering.convert(conversion, field, &inputs)));
    }
    Program::new(lowering.graph, fields)
}

impl Lowering<'_> {
    /// `inputs` hold whole codes.
    pub(super) fn convert(
        &mut self,
        conversion: &Conversion,
        field: Field,
        inputs: &[Channel],
    ) -> Vec<Target> {
        let target = &conversion.target;
        let sizes = target.component_sizes(field);
        let components = target.format.components;
        let has_four_bytes =
            |component: &frame::Component| component.step == 4 && component.subsampling == [1, 1];
        if let Some(encoding) = Encoding::fixed_for(self.layout.stream_sample)
            && target.format.sample.bytes() == 1
            && components.iter().all(has_four_bytes)
            && inputs.iter().any(|input| input.channel.is_some())
        {
            let inputs = self.resample(inputs, target, 0, sizes[0], encoding);
            let node = match inputs
                .iter()
                .filter(|input| input.channel.is_some())
                .count()
            {
                1 => self.color_matrix::<1>(conversion, &inputs, encoding),
                2 => self.color_matrix::<2>(conversion, &inputs, encoding),
                3 => self.color_matrix::<3>(conversion, &inputs, encoding),
                _ => self.color_matrix::<4>(conversion, &inputs, encoding),
            };
            return vec![Target {
                node,
                samples_per_pair: 8,
                row_shift: 0,
            }];
        }

        let mut outputs = Vec::new();
        let mut resampled = Vec::new();
        for (output, &size) in sizes.iter().enumerate() {
            if output == 0 || components[output].subsampling != components[output - 1].subsampling {
                resampled = self.resample(inputs, target, output, size, Encoding::Float);
            }
            let mut sum = Formula::new(conversion.offsets[output]);
            for (input, weight) in resampled.iter().zip(conversion.weights[output]) {
                if weight != 0.0 {
                    sum = sum.then(Operator::Add, input.times(weight));
                }
            }
            outputs.push(self.evaluate(sum, to_usize(size), Encoding::Float));
        }
        let outputs = self.round(target, target.stream_sample, field, outputs, None);
        self.pack(target, target.stream_sample, field, &outputs)
    }

    /// Brings all `inputs` to the grid of one of the target's channels.
    fn resample(
        &mut self,
        inputs: &[Channel],
        target: &Layout,
        output: usize,
        size: frame::Size,
        encoding: Encoding,
    ) -> Vec<Channel> {
        let to = Grid::of(target, output);
        let range = ValueRange::codes(self.layout.stream_sample);
        let mut channels = inputs.to_vec();
        for (index, input) in channels.iter_mut().enumerate() {
            let from = Grid::of(self.layout, index);
            let filters = [0, 1].map(|axis| from.filter(&to, axis, size[axis]));
            *input = input.map(|node| {
                let node = self.separable(node, range, &filters, encoding);
                self.graph.recode(node, encoding)
            });
        }
        channels
    }

    /// `N` of the `inputs` are nodes, and the others constants.
    fn color_matrix<const N: usize>(
        &mut self,
        conversion: &Conversion,
        inputs: &[Channel],
        encoding: Encoding,
    ) -> NodeId {
        // A byte that holds no component is written as opaque.
        let mut matrix = ColorMatrix {
            weights: [[0.0; N]; 4],
            offsets: [255.0; 4],
        };
        for (output, component) in conversion.target.format.components.iter().enumerate() {
            let mut offset = conversion.offsets[output];
            let mut weights = Vec::new();
            for (input, weight) in inputs.iter().zip(conversion.weights[output]) {
                match input.as_constant() {
                    Some(code) => offset += weight * f64::from(code),
                    None => weights.push(weight as f32 / encoding.one()),
                }
            }
            matrix.weights[component.offset as usize] = array::from_fn(|index| weights[index]);
            matrix.offsets[component.offset as usize] = offset as f32;
        }
        let sources = Vec::from_iter(inputs.iter().filter_map(|input| input.channel));
        let [width, height] = self.graph.size(sources[0]);
        self.graph
            .add(matrix, &sources, [4 * width, height], Encoding::Byte)
    }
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
