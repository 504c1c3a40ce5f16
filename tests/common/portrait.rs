//! The models and the photo that `scripts/fetch-test-data` fetches, and scenes made from the photo.

use std::path::PathBuf;
use std::sync::LazyLock;

use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage};

pub const YUNET: &str = "face_detection_yunet_2023mar.onnx";
pub const CENTERFACE: &str = "centerface.onnx";

/// The middle of the face in the photo and its height, then its eyes and the ends of its mouth.
/// They are model-labelled.
const CENTRE: [f64; 2] = [224.0, 120.0];
const HEIGHT: f64 = 112.0;
const FEATURES: [[f64; 2]; 4] = [
    [203.0, 101.0],
    [247.0, 103.0],
    [204.0, 140.0],
    [244.0, 142.0],
];
/// The side of the square around the face that scenes show.
const HEAD: u32 = 232;

pub fn test_data(name: &str) -> PathBuf {
    let path = PathBuf::from(concat!(env!("CARGO_TARGET_TMPDIR"), "/../test-data")).join(name);
    assert!(path.exists(), "run scripts/fetch-test-data for {name}");
    path
}

/// Where a face is in a scene.
#[derive(Clone, Copy, Debug)]
pub struct Portrait {
    pub centre: [f64; 2],
    pub height: f64,
}

impl Portrait {
    pub fn at(x: f64, y: f64, height: f64) -> Self {
        Self {
            centre: [x, y],
            height,
        }
    }

    /// The pixels of the eyes and the mouth.
    pub fn features(self) -> [[f64; 2]; 4] {
        FEATURES.map(|point| {
            [0, 1].map(|i| self.centre[i] + (point[i] - CENTRE[i]) * self.height / HEIGHT)
        })
    }
}

/// The heads on a grey background.
pub fn scene([width, height]: [u32; 2], portraits: &[Portrait]) -> RgbImage {
    static CROP: LazyLock<RgbImage> = LazyLock::new(|| {
        let [x, y] = CENTRE.map(|middle| middle as u32 - HEAD / 2);
        let photo = image::open(test_data("astronaut.png")).unwrap();
        photo.crop_imm(x, y, HEAD, HEAD).into_rgb8()
    });
    let mut scene = RgbImage::from_pixel(width, height, Rgb([128; 3]));
    for portrait in portraits {
        let side = (f64::from(HEAD) * portrait.height / HEIGHT).round();
        let head = imageops::resize(&*CROP, side as u32, side as u32, FilterType::Triangle);
        let [x, y] = portrait
            .centre
            .map(|middle| (middle - side / 2.0).round() as i64);
        imageops::replace(&mut scene, &head, x, y);
    }
    scene
}

/// Replaces the grey of a scene by colours that are different for each `shot`.
pub fn on_backdrop(mut scene: RgbImage, shot: u32) -> RgbImage {
    let [across, down] = [[1, 0], [0, 1], [1, 1]][shot as usize % 3];
    for (x, y, pixel) in scene.enumerate_pixels_mut() {
        if *pixel == Rgb([128; 3]) {
            let stripe = (across * x + down * y) / 40 % 2;
            pixel.0 = [20, 60, 40 + 180 * stripe as u8];
            pixel.0.rotate_left(shot as usize % 3);
        }
    }
    scene
}

/// YuNet with NaN among its weights.
pub fn damaged_model() -> Vec<u8> {
    let mut file = std::fs::read(test_data(YUNET)).unwrap();
    // Weights follow their name, and the tag of the field `raw_data`.
    let name = b"bbox_head.multi_level_bbox.0.conv1.weight";
    let at = file
        .windows(name.len() + 1)
        .position(|window| window.starts_with(name) && window[name.len()] == b'J');
    file[at.unwrap() + name.len() + 16..][..64].fill(0xff);
    file
}
