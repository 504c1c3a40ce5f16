//! The table of models: where each one's file is, what its network takes, and how to read its outputs.

mod decoders;
mod files;
mod thresholds;

pub(crate) use decoders::Face;
pub use files::HubFile;
use frame::PerAxis;
pub(crate) use thresholds::{BySize, Thresholds};

pub struct Model {
    pub name: &'static str,
    /// The names under which it is looked for in the models' folder.
    file_names: &'static [&'static str],
    /// `None` if the user has to save it.
    pub hub: Option<HubFile>,
    /// The picture's plane for each channel of the input.
    pub(crate) planes: [usize; 3],
    /// They identify the network. Those for eyes, nose and mouth are left out, and not computed.
    pub(crate) outputs: &'static [&'static str],
    pub(crate) decode: Decoder,
    pub(crate) thresholds: Thresholds,
}

/// Takes the outputs for a picture of some size, and the lowest confidence of interest. Returns
/// several boxes for each face, or `None` if the outputs have other sizes than they should.
type Decoder = fn(&[Vec<f32>], PerAxis<usize>, f32) -> Option<Vec<Face>>;

const RGB: [usize; 3] = [0, 1, 2];
const BGR: [usize; 3] = [2, 1, 0];

pub(crate) static MODELS: [&Model; 2] = [&YUNET, &CENTERFACE];

pub static YUNET: Model = Model {
    name: "YuNet",
    file_names: &["face_detection_yunet_2023mar.onnx"],
    hub: Some(HubFile {
        repository: "opencv/face_detection_yunet",
        revision: "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
        path: "face_detection_yunet_2023mar.onnx",
        bytes: 232_589,
        sha256: "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    }),
    planes: BGR,
    outputs: &[
        "cls_8", "obj_8", "bbox_8", "cls_16", "obj_16", "bbox_16", "cls_32", "obj_32", "bbox_32",
    ],
    decode: decoders::yunet,
    thresholds: Thresholds {
        doubtful: BySize::new(0.08, 0.5),
        photo: BySize::new(0.25, 0.6),
        video: BySize::new(0.35, 0.7),
        turned: BySize::new(0.65, 0.8),
        in_tile: BySize::new(0.08, 0.7),
        companion: 0.5,
    },
};

pub static CENTERFACE: Model = Model {
    name: "CenterFace",
    file_names: &["centerface_bnmerged.onnx", "centerface.onnx"],
    hub: None,
    planes: RGB,
    outputs: &["537", "538", "539"],
    decode: decoders::centerface,
    thresholds: Thresholds {
        doubtful: BySize::new(0.27, 0.5),
        photo: BySize::new(0.35, 0.6),
        video: BySize::new(0.45, 0.65),
        turned: BySize::new(0.7, 0.8),
        in_tile: BySize::new(0.27, 0.5),
        companion: 0.5,
    },
};
