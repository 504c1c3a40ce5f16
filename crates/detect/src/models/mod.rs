//! The table of models, and where each one's file is.

mod decoders;
mod faces;
mod files;
mod thresholds;

use std::fmt;

pub(crate) use decoders::Face;
pub(crate) use faces::{FACE_MODELS, FaceModel};
pub use files::HubFile;
pub(crate) use thresholds::{BySize, Thresholds};

pub struct Model {
    pub name: &'static str,
    pub purpose: Purpose,
    /// The names under which it is looked for in the models' folder.
    file_names: &'static [&'static str],
    /// `None` if the user has to save it.
    pub hub: Option<HubFile>,
}

/// What a model finds.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    Face,
    Person,
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Face => "face",
            Self::Person => "person",
        })
    }
}

pub static YUNET: Model = Model {
    name: "YuNet",
    purpose: Purpose::Face,
    file_names: &["face_detection_yunet_2023mar.onnx"],
    hub: Some(HubFile {
        repository: "opencv/face_detection_yunet",
        revision: "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
        path: "face_detection_yunet_2023mar.onnx",
        bytes: 232_589,
        sha256: "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    }),
};

pub static CENTERFACE: Model = Model {
    name: "CenterFace",
    purpose: Purpose::Face,
    file_names: &["centerface_bnmerged.onnx", "centerface.onnx"],
    hub: None,
};

pub static SELFIE_SEGMENTER: Model = Model {
    name: "MediaPipe's selfie segmenter",
    purpose: Purpose::Person,
    file_names: &["selfie_segmentation_landscape.onnx"],
    hub: Some(HubFile {
        repository: "onnx-community/mediapipe_selfie_segmentation_landscape",
        revision: "2497d5bec26c626c7b3c4edc6e1fefc21b64f6c3",
        path: "onnx/model.onnx",
        bytes: 462_338,
        sha256: "7a0adcfdb1715d3b0ff0f61486d8a181c33f4a208343a5abfccbc6540e872d24",
    }),
};
