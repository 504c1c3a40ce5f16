//! Loads a model's network, and runs it: on the kernel if that knows its graph, or else on `rten`.

mod kernel;
mod onnx;
mod runtime;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::Path;

use fearless_simd::Level;
use kernel::Kernel;
use onnx::ModelProto;
use prost::Message;
use rten::Value;
pub use runtime::Runtime;

use crate::Error;
use crate::models::{FACE_MODELS, Face, FaceModel, Purpose};
use crate::picture::{Picture, SIDE_MULTIPLE};

const MAX_FILE_BYTES: u64 = 256 << 20;
const UNKNOWN: &str = "it is neither YuNet of March 2023 nor CenterFace";

/// What an [`Error`] says after its colon.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

pub struct FaceNetwork {
    pub model: &'static FaceModel,
    engine: Engine,
}

enum Engine {
    Kernel(Kernel),
    Rten(Runtime),
}

impl FaceNetwork {
    /// `rten` gets this many `threads`, while the kernel runs on its caller's.
    pub fn load(path: &Path, threads: usize) -> Result<Self, Error> {
        let network = read(path).and_then(|file| Self::new(&file, threads));
        network.map_err(|cause| Error::Model(Purpose::Face, path.into(), cause))
    }

    fn new(file: &ModelProto, threads: usize) -> Result<Self, Cause> {
        let graph = &file.graph;
        let is_output = |name: &&str| graph.output.iter().any(|output| output.name == *name);
        let mut models = FACE_MODELS.iter();
        let model = models.find(|model| model.outputs.iter().all(is_output));
        let model = model.ok_or(UNKNOWN)?;
        let engine = match Kernel::new(graph, model.outputs) {
            Some(kernel) => Engine::Kernel(kernel),
            None => Engine::Rten(Runtime::new(file, model.outputs, threads)?),
        };
        let network = Self { model, engine };
        // A model that loads may still fail to run.
        network.try_faces(&Picture::black([SIDE_MULTIPLE; 2]), 1.0)?;
        Ok(network)
    }

    /// Returns the boxes with at least the `lowest` confidence. A face has several.
    pub fn faces(&self, picture: &Picture, lowest: f32) -> Result<Vec<Face>, Error> {
        let faces = self.try_faces(picture, lowest);
        faces.map_err(|cause| Error::Inference(Purpose::Face, cause))
    }

    fn try_faces(&self, picture: &Picture, lowest: f32) -> Result<Vec<Face>, Cause> {
        let outputs: Result<Vec<_>, _> = match &self.engine {
            Engine::Kernel(kernel) => {
                let outputs = kernel.run(Level::new(), picture, self.model.planes);
                outputs.into_iter().map(finite).collect()
            }
            Engine::Rten(runtime) => {
                let outputs = runtime.run(face_input(self.model, picture)?)?;
                outputs.into_iter().map(floats).collect()
            }
        };
        let faces = (self.model.decode)(&outputs?, picture.size, lowest);
        Ok(faces.ok_or("its outputs have the wrong size")?)
    }
}

pub fn read(path: &Path) -> Result<ModelProto, Cause> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err("it is not a file".into());
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(format!("it is past the limit of {MAX_FILE_BYTES} bytes").into());
    }
    let file = ModelProto::decode(&fs::read(path)?[..]).ok();
    let file = file.filter(|file| !file.graph.node.is_empty());
    Ok(file.ok_or("it is no complete ONNX file")?)
}

/// The values of an output.
pub fn floats(output: Value) -> Result<Vec<f32>, Cause> {
    let floats = output.into_tensor::<f32>();
    finite(floats.ok_or("its outputs are not floats")?.into_data())
}

/// NaN is below every threshold, so damaged weights would seem to find nothing.
fn finite(values: Vec<f32>) -> Result<Vec<f32>, Cause> {
    if !values
        .iter()
        .fold(true, |all, value| all & value.is_finite())
    {
        return Err("its outputs are not finite, so its weights are damaged".into());
    }
    Ok(values)
}

fn face_input(model: &FaceModel, picture: &Picture) -> Result<Value, Cause> {
    let [width, height] = picture.size;
    let mut floats = Vec::with_capacity(3 * width * height);
    for plane in model.planes {
        floats.extend(picture.planes[plane].iter().map(|&byte| f32::from(byte)));
    }
    Ok(Value::from_shape([1, 3, height, width], floats)?)
}
