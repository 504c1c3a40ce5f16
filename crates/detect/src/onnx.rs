//! Removes the declared shapes from an ONNX file. The models take any size, but declare one, which
//! `rten` would enforce.
//!
//! These are the only fields of `onnx.proto` that survive being decoded and encoded again.

use prost::Message;

#[derive(Message)]
struct ModelProto {
    #[prost(int64, tag = 1)]
    ir_version: i64,
    #[prost(message, required, tag = 7)]
    graph: GraphProto,
    #[prost(bytes = "vec", repeated, tag = 8)]
    opset_import: Vec<Vec<u8>>,
}

#[derive(Message)]
struct GraphProto {
    #[prost(bytes = "vec", repeated, tag = 1)]
    node: Vec<Vec<u8>>,
    #[prost(bytes = "vec", repeated, tag = 5)]
    initializer: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = 11)]
    input: Vec<ValueInfoProto>,
    #[prost(message, repeated, tag = 12)]
    output: Vec<ValueInfoProto>,
}

#[derive(Message)]
struct ValueInfoProto {
    #[prost(string, tag = 1)]
    name: String,
}

/// Returns `None` if `file` is no ONNX model.
pub(crate) fn without_shapes(file: &[u8]) -> Option<Vec<u8>> {
    let model = ModelProto::decode(file).ok()?;
    (!model.graph.node.is_empty()).then(|| model.encode_to_vec())
}
