//! Loads a YuNet or CenterFace network, and turns its outputs into faces.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rten::{ModelOptions, NodeId, RunOptions, ThreadPool, ValueView};

use super::face::{Edges, Face};
use super::onnx;
use super::sample::Image;

/// Both networks halve the image five times.
pub const SIDE_MULTIPLE: usize = 32;
const MAX_FILE_BYTES: u64 = 64 << 20;

/// A file on the Hugging Face Hub.
pub struct HubFile {
    repository: &'static str,
    revision: &'static str,
    pub name: &'static str,
    pub sha256: &'static str,
}

pub const YUNET: HubFile = HubFile {
    repository: "opencv/face_detection_yunet",
    revision: "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    name: "face_detection_yunet_2023mar.onnx",
    sha256: "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
};

impl HubFile {
    /// `HF_ENDPOINT` names a mirror, as it does for the hub's own clients.
    pub fn url(&self) -> String {
        let mirror = std::env::var("HF_ENDPOINT")
            .ok()
            .filter(|url| !url.is_empty());
        let hub = mirror.as_deref().unwrap_or("https://huggingface.co");
        let (hub, repository, revision) =
            (hub.trim_end_matches('/'), self.repository, self.revision);
        format!("{hub}/{repository}/resolve/{revision}/{}", self.name)
    }
}

pub fn default_model_path() -> PathBuf {
    glib::user_cache_dir().join("rustpostfx").join(YUNET.name)
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The face model {0:?} cannot be used: {1}.")]
    Model(PathBuf, String),

    #[error("The face detector failed: {0}.")]
    Inference(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    YuNet,
    CenterFace,
}

const YUNET_STRIDES: [usize; 3] = [8, 16, 32];
const CENTERFACE_STRIDE: usize = 4;

impl Kind {
    /// The outputs that are needed. Those for eyes, nose and mouth are not computed.
    fn output_names(self) -> Vec<String> {
        let of_stride = |stride| ["cls", "obj", "bbox"].map(|name| format!("{name}_{stride}"));
        match self {
            Self::YuNet => YUNET_STRIDES.into_iter().flat_map(of_stride).collect(),
            Self::CenterFace => ["537", "538", "539"].map(String::from).into(),
        }
    }
}

pub struct Model {
    network: rten::Model,
    kind: Kind,
    outputs: Vec<NodeId>,
}

impl Model {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::load(path).map_err(|cause| Error::Model(path.into(), cause.to_string()))
    }

    fn load(path: &Path) -> Result<Self, Box<dyn std::error::Error>> {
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
        let network = (ModelOptions::with_ops(operators).load(file))
            .map_err(|cause| format!("{OTHER} ({cause})"))?;
        let outputs_of = |kind: Kind| {
            let find = |name: &String| {
                network
                    .find_node(name)
                    .filter(|id| network.output_ids().contains(id))
            };
            Some((
                kind,
                kind.output_names()
                    .iter()
                    .map(find)
                    .collect::<Option<_>>()?,
            ))
        };
        let known = outputs_of(Kind::YuNet).or_else(|| outputs_of(Kind::CenterFace));
        let (kind, outputs) = known
            .filter(|_| !network.input_ids().is_empty())
            .ok_or(OTHER)?;
        Ok(Self {
            network,
            kind,
            outputs,
        })
    }

    pub fn takes_bgr(&self) -> bool {
        self.kind == Kind::YuNet
    }

    /// Returns the candidates with at least this `confidence`. A face has several.
    pub fn run(
        &self,
        image: &Image,
        confidence: f32,
        pool: &Arc<ThreadPool>,
    ) -> Result<Vec<Face>, Error> {
        let [width, height] = image.size;
        let outputs =
            (self.infer(image, pool)).map_err(|cause| Error::Inference(cause.to_string()))?;
        // Each output has a cell for every `stride` pixels. This checks how many values a cell has.
        let cells = |stride: usize, outputs: &[Vec<f32>], values: [usize; 3]| {
            let (columns, count) = (width / stride, width * height / (stride * stride));
            let cell = move |index| {
                (
                    index,
                    [index % columns, index / columns].map(|at| at as f32),
                )
            };
            match outputs
                .iter()
                .map(Vec::len)
                .eq(values.map(|values| values * count))
            {
                true => Ok((0..count).map(cell)),
                false => Err(Error::Inference(
                    "the model's outputs have the wrong size".into(),
                )),
            }
        };
        let mut faces = Vec::new();
        let mut add = |score: f32, stride: usize, centre: [f32; 2], log_size: [f32; 2]| {
            if score >= confidence {
                let [centre, size] = [centre, log_size.map(f32::exp)]
                    .map(|pair| pair.map(|cells| cells * stride as f32));
                faces.push(Face {
                    edges: Edges::around(centre, size),
                    confidence: score,
                });
            }
        };
        match self.kind {
            Kind::YuNet => {
                for (stride, outputs) in YUNET_STRIDES.into_iter().zip(outputs.chunks(3)) {
                    for (index, [x, y]) in cells(stride, outputs, [1, 1, 4])? {
                        let score = (outputs[0][index] * outputs[1][index]).sqrt();
                        let [dx, dy, width, height] = outputs[2].as_chunks().0[index];
                        add(score, stride, [x + dx, y + dy], [width, height]);
                    }
                }
            }
            Kind::CenterFace => {
                for (index, [x, y]) in cells(CENTERFACE_STRIDE, &outputs, [1, 2, 2])? {
                    // The vertical plane comes first.
                    let pair = |planes: &[f32]| [planes[planes.len() / 2 + index], planes[index]];
                    let [dx, dy] = pair(&outputs[2]);
                    // Its scores are lower than YuNet's, and their roots are about the same.
                    let score = outputs[0][index].sqrt();
                    add(
                        score,
                        CENTERFACE_STRIDE,
                        [x + 0.5 + dx, y + 0.5 + dy],
                        pair(&outputs[1]),
                    );
                }
            }
        }
        Ok(faces)
    }

    fn infer(
        &self,
        image: &Image,
        pool: &Arc<ThreadPool>,
    ) -> Result<Vec<Vec<f32>>, Box<dyn std::error::Error>> {
        let [width, height] = image.size;
        let input = ValueView::from_shape([1, 3, height, width], &image.planes)?;
        let inputs = vec![(self.network.input_ids()[0], input.into())];
        let options = RunOptions::default().with_thread_pool(Some(pool.clone()));
        let mut outputs = Vec::new();
        for value in self.network.run(inputs, &self.outputs, Some(options))? {
            let values = value
                .into_tensor::<f32>()
                .ok_or("the model's outputs are not floats")?
                .into_data();
            // NaN is below every threshold, so damaged weights would seem to find no face.
            if !values.iter().all(|value| value.is_finite()) {
                return Err(
                    "the model's outputs are not finite, so its weights are damaged".into(),
                );
            }
            outputs.push(values);
        }
        Ok(outputs)
    }
}
