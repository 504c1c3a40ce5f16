//! Scenes of a person whose outline is known exactly, and tiny models whose masks are.

use std::path::PathBuf;

use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage};

use crate::portrait::test_data;

/// Model-labelled corners of the head and shoulders in the photo, along which the person is cut out.
#[rustfmt::skip]
const OUTLINE: &[[u16; 2]] = &[
    [32, 338], [43, 305], [51, 264], [66, 244], [92, 226], [113, 205], [115, 188], [128, 170],
    [148, 155], [168, 149], [185, 149], [183, 134], [175, 128], [171, 119], [160, 108], [154, 90],
    [154, 64], [165, 49], [187, 37], [199, 25], [222, 16], [250, 19], [275, 30], [292, 52],
    [300, 80], [298, 103], [289, 120], [277, 134], [268, 139], [263, 153], [255, 168], [255, 174],
    [275, 188], [293, 210], [304, 238], [322, 250], [340, 268], [349, 288], [358, 310], [363, 338],
];
const PHOTO_SIZE: [u32; 2] = [400, 338];
pub const WALL: Rgb<u8> = Rgb([150, 170, 190]);

pub fn segmenter() -> PathBuf {
    test_data("selfie_segmentation_landscape.onnx")
}

pub fn bricks(x: u32, y: u32) -> Rgb<u8> {
    let is_mortar = y % 20 < 2 || (x + y / 20 * 24) % 48 < 2;
    Rgb(WALL.0.map(|code| code >> u8::from(is_mortar)))
}

/// The person fills the height of a frame, and has their head `shift` pixels right of its middle.
pub struct Sitter {
    pub size: [u32; 2],
    photo: RgbImage,
    corners: Vec<[f64; 2]>,
    left: i32,
}

impl Sitter {
    pub fn new(size: [u32; 2], shift: i32) -> Self {
        let scale = f64::from(size[1]) / f64::from(PHOTO_SIZE[1]);
        let photo = image::open(test_data("astronaut.png")).unwrap();
        let photo = photo
            .crop_imm(0, 0, PHOTO_SIZE[0], PHOTO_SIZE[1])
            .into_rgb8();
        let width = (f64::from(PHOTO_SIZE[0]) * scale) as u32;
        let left = size[0] as i32 / 2 - (225.0 * scale) as i32 + shift;
        let place =
            |&[x, y]: &[u16; 2]| [f64::from(x) * scale + f64::from(left), f64::from(y) * scale];
        Self {
            size,
            photo: imageops::resize(&photo, width, size[1], FilterType::Triangle),
            corners: OUTLINE.iter().map(place).collect(),
            left,
        }
    }

    /// The distance of a pixel's centre from the outline, which is negative inside it.
    pub fn distance(&self, x: u32, y: u32) -> f64 {
        let [x, y] = [x, y].map(|at| f64::from(at) + 0.5);
        let mut nearest = f64::MAX;
        let mut sign = 1.0;
        for pair in self.corners.windows(2) {
            let [[x0, y0], [x1, y1]] = [pair[0], pair[1]];
            let [dx, dy] = [x1 - x0, y1 - y0];
            if (y0 < y) != (y1 < y) && x < x0 + (y - y0) * dx / dy {
                sign = -sign;
            }
            let along = (((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
            nearest = nearest.min((x0 + along * dx - x).powi(2) + (y0 + along * dy - y).powi(2));
        }
        sign * nearest.sqrt()
    }

    pub fn before(&self, wall: impl Fn(u32, u32) -> Rgb<u8>) -> RgbImage {
        RgbImage::from_fn(self.size[0], self.size[1], |x, y| {
            if self.distance(x, y) < 0.0 {
                self.photo[((x as i32 - self.left) as u32, y)]
            } else {
                wall(x, y)
            }
        })
    }

    /// The mean `error` of the pixels whose distance lies in a range.
    pub fn mean_at(&self, distances: std::ops::Range<f64>, error: impl Fn(u32, u32) -> f64) -> f64 {
        let pixels = (0..self.size[1]).flat_map(|y| (0..self.size[0]).map(move |x| (x, y)));
        let pixels = pixels.filter(|&(x, y)| distances.contains(&self.distance(x, y)));
        let errors = Vec::from_iter(pixels.map(|(x, y)| error(x, y)));
        assert!(!errors.is_empty());
        errors.iter().sum::<f64>() / errors.len() as f64
    }
}

/// A field of a protocol buffer that holds bytes.
fn field(number: u8, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let length = bytes.as_ref().len();
    let head = [number << 3 | 2, length as u8 | 128, (length >> 7) as u8];
    [&head, bytes.as_ref()].concat()
}

/// A field that holds a number below 16,384.
fn number(field: u8, value: u16) -> Vec<u8> {
    vec![field << 3, value as u8 | 128, (value >> 7) as u8]
}

/// An ONNX file that gives 1 for red and 0 for grey in each of its `masks`. A side of 0 in its
/// input's `shape` is left open. With `last` as "Sqrt", a blue pixel makes it fail.
pub fn red_model(shape: [u16; 4], masks: u16, last: &str) -> Vec<u8> {
    let node = |kind: &str, inputs: &[&str], output: &str, attribute: &[u8]| {
        let inputs = Vec::from_iter(inputs.iter().flat_map(|name| field(1, name)));
        field(
            1,
            [&inputs[..], &field(2, output), &field(4, kind), attribute].concat(),
        )
    };
    let list = |name: &str, values: &[u16]| {
        let values = Vec::from_iter(values.iter().flat_map(|&value| number(8, value)));
        field(5, [field(1, name), values, vec![0xa0, 1, 7]].concat())
    };
    let order = if shape[3] == 3 {
        [0, 3, 1, 2]
    } else {
        [0, 1, 2, 3]
    };
    let sides = [masks, 3, 1, 1].map(|side| number(1, side)).concat();
    let weights = [2f32, 0.0, -2.0]
        .map(f32::to_le_bytes)
        .concat()
        .repeat(masks.into());
    let declared = field(2, shape.map(|side| field(1, number(1, side))).concat());
    let graph = [
        node("Transpose", &["image"], "planes", &list("perm", &order)),
        node(
            "Conv",
            &["planes", "weights"],
            "red",
            &list("kernel_shape", &[1, 1]),
        ),
        node(last, &["red"], "mask", &[]),
        field(
            5,
            [sides, number(2, 1), field(8, "weights"), field(9, weights)].concat(),
        ),
        field(
            11,
            [
                field(1, "image"),
                field(2, field(1, [number(1, 1), declared].concat())),
            ]
            .concat(),
        ),
        field(12, field(1, "mask")),
    ];
    [
        number(1, 8),
        field(7, graph.concat()),
        field(8, number(2, 14)),
    ]
    .concat()
}
