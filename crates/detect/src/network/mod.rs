//! Loads a model's network, and runs it: on the kernel if that knows its graph, or else on `rten`.

mod kernel;
mod onnx;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;
use std::{fs, panic, thread};

use fearless_simd::Level;
use kernel::Kernel;
use onnx::ModelProto;
use prost::Message;
use rten::{ModelOptions, RunOptions, ThreadPool, ValueView};

use crate::Error;
use crate::models::{Face, MODELS, Model};
use crate::picture::{Picture, SIDE_MULTIPLE};

const MAX_FILE_BYTES: u64 = 64 << 20;
const UNKNOWN: &str = "it is neither YuNet of March 2023 nor CenterFace";

/// What an [`Error`] says after its colon.
type Cause = Box<dyn std::error::Error>;

pub struct Network {
    pub model: &'static Model,
    engine: Engine,
}

enum Engine {
    Kernel(Kernel),
    Rten(Box<rten::Model>, Arc<ThreadPool>),
}

impl Network {
    /// `rten` gets this many `threads`, while the kernel runs on its caller's.
    pub fn load(path: &Path, threads: usize) -> Result<Self, Error> {
        let network = read(path).and_then(|file| Self::new(&file, threads));
        network.map_err(|cause| Error::Model(path.into(), cause.to_string()))
    }

    fn new(file: &ModelProto, threads: usize) -> Result<Self, Cause> {
        let graph = &file.graph;
        let is_output = |name: &&str| graph.output.iter().any(|output| output.name == *name);
        let mut models = MODELS.into_iter();
        let model = models.find(|model| model.outputs.iter().all(is_output));
        let model = model.ok_or(UNKNOWN)?;
        let engine = match Kernel::new(graph, model.outputs) {
            Some(kernel) => Engine::Kernel(kernel),
            None => Engine::Rten(
                load_rten(file)?.into(),
                ThreadPool::with_num_threads(threads).into(),
            ),
        };
        let network = Self { model, engine };
        // A model that loads may still fail to run.
        let black = Picture {
            size: [SIDE_MULTIPLE; 2],
            planes: [(); 3].map(|()| vec![0; SIDE_MULTIPLE * SIDE_MULTIPLE]),
        };
        network.try_faces(&black, 1.0)?;
        Ok(network)
    }

    /// Returns the boxes with at least the `lowest` confidence. A face has several.
    pub fn faces(&self, picture: &Picture, lowest: f32) -> Result<Vec<Face>, Error> {
        let faces = self.try_faces(picture, lowest);
        faces.map_err(|cause| Error::Inference(cause.to_string()))
    }

    fn try_faces(&self, picture: &Picture, lowest: f32) -> Result<Vec<Face>, Cause> {
        let outputs = match &self.engine {
            Engine::Kernel(kernel) => kernel.run(Level::new(), picture, self.model.planes),
            Engine::Rten(network, pool) => run_rten(network, self.model, picture, pool)?,
        };
        // NaN is below every threshold, so damaged weights would seem to find no face.
        if !outputs.iter().flatten().all(|value| value.is_finite()) {
            return Err("its outputs are not finite, so its weights are damaged".into());
        }
        let faces = (self.model.decode)(&outputs, picture.size, lowest);
        Ok(faces.ok_or("its outputs have the wrong size")?)
    }
}

fn read(path: &Path) -> Result<ModelProto, Cause> {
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

fn load_rten(file: &ModelProto) -> Result<rten::Model, Cause> {
    #[rustfmt::skip]
    let operators = rten::op_registry!(
        Add, BatchNormalization, Conv, ConvTranspose, MaxPool, Relu, Reshape, Resize, Sigmoid, Transpose
    );
    let network = ModelOptions::with_ops(operators).load(file.encode_to_vec());
    Ok(network.map_err(|cause| format!("{UNKNOWN} ({cause})"))?)
}

fn run_rten(
    network: &rten::Model,
    model: &Model,
    picture: &Picture,
    pool: &Arc<ThreadPool>,
) -> Result<Vec<Vec<f32>>, Cause> {
    let [width, height] = picture.size;
    let mut floats = Vec::with_capacity(3 * width * height);
    for plane in model.planes {
        floats.extend(picture.planes[plane].iter().map(|&byte| f32::from(byte)));
    }
    let input = ValueView::from_shape([1, 3, height, width], &floats)?;
    let input_id = *network.input_ids().first().ok_or("it takes no image")?;
    let ids = model.outputs.iter().map(|name| network.node_id(name));
    let ids = ids.collect::<Result<Vec<_>, _>>()?;
    let options = RunOptions::default().with_thread_pool(Some(pool.clone()));
    let run = || network.run(vec![(input_id, input.into())], &ids, Some(options));
    // A thread of the detector's pool would start further tiles while it waits, each with its memory.
    let values = thread::scope(|scope| scope.spawn(run).join());
    let values = values.unwrap_or_else(|panic| panic::resume_unwind(panic))?;
    let floats_of = |value: rten::Value| Some(value.into_tensor::<f32>()?.into_data());
    let outputs: Option<_> = values.into_iter().map(floats_of).collect();
    Ok(outputs.ok_or("its outputs are not floats")?)
}
