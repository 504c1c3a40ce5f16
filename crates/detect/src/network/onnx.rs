//! The parts of an ONNX file that are read here, with the names and tags of `onnx.proto`.

use std::collections::HashSet;

use prost::Message;

/// Decoding and encoding it keeps all that it takes to run the graph.
#[derive(Message)]
pub struct ModelProto {
    #[prost(int64, tag = 1)]
    pub ir_version: i64,
    #[prost(message, required, tag = 7)]
    pub graph: GraphProto,
    #[prost(bytes = "vec", repeated, tag = 8)]
    pub opset_import: Vec<Vec<u8>>,
}

/// Nodes and weights stay encoded, so that they keep the fields that are not listed here.
#[derive(Message)]
pub struct GraphProto {
    #[prost(bytes = "vec", repeated, tag = 1)]
    pub node: Vec<Vec<u8>>,
    #[prost(bytes = "vec", repeated, tag = 5)]
    pub initializer: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = 11)]
    pub input: Vec<ValueInfoProto>,
    #[prost(message, repeated, tag = 12)]
    pub output: Vec<ValueInfoProto>,
}

#[derive(Message)]
pub struct ValueInfoProto {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(message, optional, tag = 2)]
    r#type: Option<TypeProto>,
}

#[derive(Message)]
struct TypeProto {
    #[prost(message, required, tag = 1)]
    tensor_type: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(message, required, tag = 2)]
    shape: TensorShapeProto,
}

#[derive(Message)]
struct TensorShapeProto {
    #[prost(message, repeated, tag = 1)]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, tag = 1)]
    dim_value: i64,
}

#[derive(Message)]
pub struct NodeProto {
    #[prost(string, repeated, tag = 1)]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub output: Vec<String>,
    #[prost(string, tag = 4)]
    pub op_type: String,
    #[prost(message, repeated, tag = 5)]
    pub attribute: Vec<AttributeProto>,
}

#[derive(Message)]
pub struct AttributeProto {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(int64, optional, tag = 3)]
    pub i: Option<i64>,
    #[prost(bytes = "vec", tag = 4)]
    pub s: Vec<u8>,
    #[prost(int64, repeated, tag = 8)]
    pub ints: Vec<i64>,
}

#[derive(Message)]
pub struct TensorProto {
    #[prost(int64, repeated, tag = 1)]
    pub dims: Vec<i64>,
    #[prost(int32, tag = 2)]
    data_type: i32,
    #[prost(float, repeated, tag = 4)]
    float_data: Vec<f32>,
    #[prost(string, tag = 8)]
    pub name: String,
    #[prost(bytes = "vec", tag = 9)]
    raw_data: Vec<u8>,
}

impl GraphProto {
    /// Old files list their weights among the inputs.
    pub fn image_inputs(&self) -> impl Iterator<Item = &ValueInfoProto> {
        let name = |tensor: &Vec<u8>| Some(TensorProto::decode(&tensor[..]).ok()?.name);
        let weights = HashSet::<String>::from_iter(self.initializer.iter().filter_map(name));
        self.input
            .iter()
            .filter(move |input| !weights.contains(&input.name))
    }
}

impl ValueInfoProto {
    /// It has no shape. The face models take any size, but declare one, which `rten` would enforce.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            r#type: None,
        }
    }

    /// The declared sides, with `None` for one that is left open.
    pub fn shape(&self) -> Vec<Option<usize>> {
        let sides = self.r#type.iter().flat_map(|of| &of.tensor_type.shape.dim);
        let fixed = |side: &Dimension| (side.dim_value > 0).then_some(side.dim_value as usize);
        sides.map(fixed).collect()
    }
}

impl NodeProto {
    /// An optional input that is left out has an empty name.
    pub fn given_inputs(&self) -> impl Iterator<Item = &String> {
        self.input.iter().filter(|name| !name.is_empty())
    }

    fn attribute(&self, name: &str) -> Option<&AttributeProto> {
        self.attribute.iter().find(|each| each.name == name)
    }

    /// Whether every number of the attribute is `expected`. One that is left out has the `default`.
    pub fn has_all(&self, name: &str, expected: i64, default: i64) -> bool {
        let is_expected = |found: &AttributeProto| {
            let mut numbers = found.ints.iter().chain(&found.i);
            numbers.all(|&number| number == expected)
        };
        self.attribute(name)
            .map_or(expected == default, is_expected)
    }

    pub fn numbers(&self, name: &str) -> &[i64] {
        self.attribute(name).map_or(&[], |found| &found.ints)
    }

    pub fn text(&self, name: &str) -> &[u8] {
        self.attribute(name).map_or(&[], |found| &found.s)
    }
}

impl TensorProto {
    /// `None` unless it holds `count` finite floats.
    pub fn floats(&self, count: usize) -> Option<Vec<f32>> {
        const FLOAT: i32 = 1;
        let raw = self.raw_data.as_chunks().0.iter().copied();
        let mut values = self.float_data.clone();
        values.extend(raw.map(f32::from_le_bytes));
        let are_finite = values.iter().all(|value| value.is_finite());
        (self.data_type == FLOAT && values.len() == count && are_finite).then_some(values)
    }
}
