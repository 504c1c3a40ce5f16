//! What the network of each face model takes, and how to read its outputs.

use frame::PerAxis;

use super::{BySize, CENTERFACE, Face, Model, Thresholds, YUNET, decoders};

pub struct FaceModel {
    pub model: &'static Model,
    /// The picture's plane for each channel of the input.
    pub planes: [usize; 3],
    /// They identify the network. Those for eyes, nose and mouth are left out, and not computed.
    pub outputs: &'static [&'static str],
    pub decode: Decoder,
    pub thresholds: Thresholds,
}

/// Takes the outputs for a picture of some size, and the lowest confidence of interest. Returns
/// several boxes for each face, or `None` if the outputs have other sizes than they should.
type Decoder = fn(&[Vec<f32>], PerAxis<usize>, f32) -> Option<Vec<Face>>;

const RGB: [usize; 3] = [0, 1, 2];
const BGR: [usize; 3] = [2, 1, 0];

pub static FACE_MODELS: [FaceModel; 2] = [
    FaceModel {
        model: &YUNET,
        planes: BGR,
        outputs: &[
            "cls_8", "obj_8", "bbox_8", "cls_16", "obj_16", "bbox_16", "cls_32", "obj_32",
            "bbox_32",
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
    },
    FaceModel {
        model: &CENTERFACE,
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
    },
];
