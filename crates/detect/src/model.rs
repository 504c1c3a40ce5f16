//! Loads a network, and runs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rten::{ModelOptions, NodeId, RunOptions, ThreadPool, ValueView};

use crate::decode::{ARCHITECTURES, Architecture, Face};
use crate::onnx;
use crate::sample::NetworkInput;

const MAX_FILE_BYTES: u64 = 64 << 20;

/// Why no faces could be looked for.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The face model {0:?} cannot be used: {1}.")]
    Model(PathBuf, String),

    #[error("The face detector failed: {0}.")]
    Inference(String),
}

/// What an [`Error`] says after its colon.
type Cause = Box<dyn std::error::Error>;

pub(crate) struct Model {
    network: rten::Model,
    pub architecture: &'static Architecture,
    outputs: Vec<NodeId>,
}

impl Model {
    pub fn load(path: &Path) -> Result<Self, Cause> {
        const OTHER: &str = "it is neither YuNet of March 2023 nor CenterFace";
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err("it is not a file".into());
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(format!("it is past the limit of {MAX_FILE_BYTES} bytes").into());
        }
        let file = onnx::without_shapes(&fs::read(path)?).ok_or("it is no complete ONNX file")?;
        #[rustfmt::skip]
        let operators = rten::op_registry!(
            Add, BatchNormalization, Conv, ConvTranspose, MaxPool, Relu, Reshape, Resize, Sigmoid, Transpose
        );
        let network = ModelOptions::with_ops(operators).load(file);
        let network = network.map_err(|cause| format!("{OTHER} ({cause})"))?;
        let is_output = |id: &NodeId| network.output_ids().contains(id);
        for architecture in &ARCHITECTURES {
            let names = architecture.heads.iter().flat_map(|head| head.outputs);
            let outputs = names.map(|name| network.find_node(name).filter(is_output));
            if let Some(outputs) = outputs.collect()
                && !network.input_ids().is_empty()
            {
                return Ok(Self {
                    network,
                    architecture,
                    outputs,
                });
            }
        }
        Err(OTHER.into())
    }

    /// Returns the candidates with at least this `confidence`. A face has several.
    pub fn run(
        &self,
        image: &NetworkInput,
        confidence: f32,
        pool: &Arc<ThreadPool>,
    ) -> Result<Vec<Face>, Cause> {
        let [width, height] = image.size;
        let input = ValueView::from_shape([1, 3, height, width], &image.planes)?;
        let inputs = vec![(self.network.input_ids()[0], input.into())];
        let options = RunOptions::default().with_thread_pool(Some(pool.clone()));
        let mut outputs = Vec::new();
        for value in self.network.run(inputs, &self.outputs, Some(options))? {
            let tensor = value.into_tensor::<f32>();
            outputs.push(
                tensor
                    .ok_or("the model's outputs are not floats")?
                    .into_data(),
            );
        }
        // NaN is below every threshold, so damaged weights would seem to find no face.
        if !outputs.iter().flatten().all(|value| value.is_finite()) {
            return Err("the model's outputs are not finite, so its weights are damaged".into());
        }
        let faces = self
            .architecture
            .candidates(&outputs, image.size, confidence);
        Ok(faces.ok_or("the model's outputs have the wrong size")?)
    }
}
