//! Turns an ONNX graph into the kernel's layers, if it has only nodes that the kernel knows.

use std::collections::HashMap;

use bytemuck::Zeroable;
use prost::Message;

use super::arithmetic::{Block, Filter, LANES};
use crate::network::onnx::{GraphProto, NodeProto, TensorProto};
use crate::picture::SIDE_MULTIPLE;

/// Rows are computed recursively, so this bounds the stack.
const MAX_NODES: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    /// The picture as floats.
    Input,
    /// A 3×3 convolution of the picture, at every other pixel.
    Stem,
    Pointwise,
    Depthwise,
    MaxPool,
    /// The first input plus the second, which has half the size.
    AddEnlarged,
}

#[derive(Clone)]
pub struct Layer {
    pub operation: Operation,
    /// Earlier layers.
    pub inputs: Vec<usize>,
    pub channels: usize,
    /// The picture's pixels for each of its own, along each axis.
    pub stride: usize,
    pub filters: Vec<Filter>,
    /// Zero for a ReLU.
    pub floor: f32,
}

/// A layer's values, pixel by pixel.
#[derive(Clone, Copy)]
pub struct Output {
    pub layer: usize,
    pub has_sigmoid: bool,
}

/// What a name in the graph stands for.
#[derive(Clone, Copy)]
enum Value {
    Layer(usize),
    /// The layer at twice its size.
    Enlarged(usize),
    Output(Output),
}

#[derive(Default)]
struct Builder {
    tensors: HashMap<String, TensorProto>,
    layers: Vec<Layer>,
}

/// Returns the layers, and the outputs with these `names`.
pub fn build(graph: &GraphProto, names: &[&str]) -> Option<(Vec<Layer>, Vec<Output>)> {
    let mut builder = Builder::default();
    for tensor in &graph.initializer {
        let tensor = TensorProto::decode(&tensor[..]).ok()?;
        builder.tensors.insert(tensor.name.clone(), tensor);
    }
    let input = builder.add(Layer {
        operation: Operation::Input,
        inputs: Vec::new(),
        channels: 3,
        stride: 1,
        filters: Vec::new(),
        floor: f32::MIN,
    });
    let mut values = HashMap::from([(graph.input.first()?.name.clone(), input)]);
    for node in graph.node.iter().take(MAX_NODES) {
        let node = NodeProto::decode(&node[..]).ok()?;
        let inputs = node.input.iter().map_while(|name| values.get(name));
        let value = builder.evaluate(&node, &Vec::from_iter(inputs.copied()))?;
        values.insert(node.output.first()?.clone(), value);
    }
    let output = |name: &&str| match values.get(*name)? {
        Value::Output(output) => Some(*output),
        _ => None,
    };
    let outputs = names.iter().map(output).collect::<Option<_>>()?;
    Some((builder.layers, outputs))
}

impl Builder {
    fn add(&mut self, layer: Layer) -> Value {
        self.layers.push(layer);
        Value::Layer(self.layers.len() - 1)
    }

    /// A layer with no weights, and the shape of its first input.
    fn reading(&self, inputs: &[usize], operation: Operation) -> Layer {
        Layer {
            operation,
            inputs: inputs.into(),
            filters: Vec::new(),
            floor: f32::MIN,
            ..self.layers[inputs[0]]
        }
    }

    fn tensor(&self, node: &NodeProto, input: usize) -> Option<&TensorProto> {
        self.tensors.get(node.input.get(input)?)
    }

    fn evaluate(&mut self, node: &NodeProto, inputs: &[Value]) -> Option<Value> {
        let is_plain = node.has_all("dilations", 1, 1) && node.text("auto_pad").is_empty();
        let layer = match (node.op_type.as_str(), inputs) {
            ("Conv", &[Value::Layer(input)]) if is_plain => self.convolution(node, input)?,
            // The picture's row has another layout, which only the stem reads.
            (_, [Value::Layer(0), ..]) => return None,
            // The layer without the ReLU is computed only if another node reads it too.
            ("Relu", &[Value::Layer(input)]) if !self.layers[input].filters.is_empty() => Layer {
                floor: 0.0,
                ..self.layers[input].clone()
            },
            ("MaxPool", &[Value::Layer(input)])
                if is_plain
                    && node.numbers("kernel_shape") == [2, 2]
                    && node.has_all("strides", 2, 1)
                    && node.has_all("pads", 0, 0) =>
            {
                Layer {
                    stride: 2 * self.layers[input].stride,
                    ..self.reading(&[input], Operation::MaxPool)
                }
            }
            ("Resize", &[Value::Layer(input)])
                if node.text("mode") == b"nearest"
                    && node.text("nearest_mode") == b"floor"
                    && node.text("coordinate_transformation_mode") == b"asymmetric"
                    && self.tensor(node, 2)?.floats(4)? == [1.0, 1.0, 2.0, 2.0] =>
            {
                return Some(Value::Enlarged(input));
            }
            ("Add", &[Value::Layer(fine), Value::Enlarged(coarse)])
                if self.layers[coarse].stride == 2 * self.layers[fine].stride
                    && self.layers[coarse].channels == self.layers[fine].channels =>
            {
                self.reading(&[fine, coarse], Operation::AddEnlarged)
            }
            ("Transpose", &[Value::Layer(layer)])
                if node.numbers("perm") == [0, 2, 3, 1] && self.layers[layer].channels <= LANES =>
            {
                let has_sigmoid = false;
                return Some(Value::Output(Output { layer, has_sigmoid }));
            }
            ("Reshape", &[output @ Value::Output(_)]) => return Some(output),
            ("Sigmoid", &[Value::Output(output)]) if !output.has_sigmoid => {
                return Some(Value::Output(Output {
                    has_sigmoid: true,
                    ..output
                }));
            }
            _ => return None,
        };
        (layer.stride <= SIDE_MULTIPLE).then(|| self.add(layer))
    }

    fn convolution(&self, node: &NodeProto, input: usize) -> Option<Layer> {
        let source = &self.layers[input];
        let tensor = self.tensor(node, 1)?;
        let dims = tensor.dims.iter().map(|&side| u16::try_from(side).ok());
        let [channels, depth, height, width] = dims.collect::<Option<Vec<_>>>()?[..] else {
            return None;
        };
        let is = |side: u16, step: i64, groups: u16| {
            channels > 0
                && [height, width] == [side; 2]
                && usize::from(depth) * usize::from(groups) == source.channels
                && node.has_all("strides", step, 1)
                && node.has_all("pads", (side / 2).into(), 0)
                && node.has_all("group", groups.into(), 1)
        };
        let (operation, step) = match source.operation {
            Operation::Input if is(3, 2, 1) => (Operation::Stem, 2),
            Operation::Input => return None,
            _ if is(1, 1, 1) => (Operation::Pointwise, 1),
            _ if is(3, 1, channels) && depth == 1 => (Operation::Depthwise, 1),
            _ => return None,
        };

        let channels = usize::from(channels);
        let taps = usize::from(depth) * usize::from(height * width);
        let weights = tensor.floats(channels * taps)?;
        let biases = self.tensor(node, 2)?.floats(channels)?;
        let filter = |(weights, biases): (&[f32], &[f32])| {
            let mut filter = Filter {
                bias: Block::zeroed(),
                weights: vec![Block::zeroed(); taps.next_multiple_of(LANES)],
            };
            filter.bias.0[..biases.len()].copy_from_slice(biases);
            for (index, &weight) in weights.iter().enumerate() {
                filter.weights[index % taps].0[index / taps] = weight;
            }
            filter
        };
        let blocks = weights.chunks(LANES * taps).zip(biases.chunks(LANES));
        Some(Layer {
            channels,
            stride: step * source.stride,
            filters: blocks.map(filter).collect(),
            ..self.reading(&[input], operation)
        })
    }
}
