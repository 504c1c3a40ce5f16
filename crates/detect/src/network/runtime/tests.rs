use fastrand::Rng;
use rten_tensor::prelude::*;

use super::*;
use crate::network::floats;
use crate::network::onnx::AttributeProto;
use crate::network::tests::test_model;

fn random_tensor(random: &mut Rng, shape: [usize; 4]) -> (Value, Vec<f64>) {
    let values = Vec::from_iter((0..shape.iter().product()).map(|_| random.f32()));
    let exact = values.iter().copied().map(f64::from).collect();
    (Value::from_shape(shape, values).unwrap(), exact)
}

fn assert_close(actual: Value, expected: &[f64]) {
    let actual = floats(actual).unwrap();
    assert_eq!(actual.len(), expected.len());
    for (&a, b) in actual.iter().zip(expected) {
        assert!((f64::from(a) - b).abs() < 1e-3, "{a}, not {b}");
    }
}

#[test]
fn a_graph_gives_the_same_in_parts_as_whole() {
    for (name, shape) in [
        ("selfie_segmentation_landscape.onnx", [1, 3, 144, 256]),
        ("centerface.onnx", [1, 3, 64, 96]),
    ] {
        let mut file = test_model(name);
        let output = file.graph.output[0].name.clone();
        let runtime = Runtime::new(&file, &[&output], 2).unwrap();
        assert!(runtime.steps.len() > 20);
        for declared in file.graph.input.iter_mut().chain(&mut file.graph.output) {
            *declared = ValueInfoProto::named(&declared.name);
        }
        let whole = rten::Model::load(file.encode_to_vec()).unwrap();
        let (input, _) = random_tensor(&mut Rng::with_seed(1), shape);
        let expected = floats(whole.run_one((&input).into(), None).unwrap()).unwrap();
        let expected = Vec::from_iter(expected.into_iter().map(f64::from));
        assert_close(runtime.run(input).unwrap().remove(0), &expected);
    }
}

#[test]
fn a_depthwise_convolution_matches_its_definition() {
    let mut random = Rng::with_seed(2);
    for _ in 0..200 {
        let [channels, tall, wide] = [(); 3].map(|()| random.usize(1..6));
        let [height, width] = [tall, wide].map(|side| side + random.usize(..40));
        let [top, left, bottom, right] = [(); 4].map(|()| random.usize(..3));
        let stride = random.usize(1..=2);
        let attribute = |name: &str, numbers: &[usize]| AttributeProto {
            name: name.into(),
            ints: numbers.iter().map(|&number| number as i64).collect(),
            ..AttributeProto::default()
        };
        let node = NodeProto {
            op_type: "Conv".into(),
            attribute: vec![
                attribute("group", &[channels]),
                attribute("strides", &[stride; 2]),
                attribute("pads", &[top, left, bottom, right]),
            ],
            ..NodeProto::default()
        };
        let (input, pixels) = random_tensor(&mut random, [1, channels, height, width]);
        let (filter, weights) = random_tensor(&mut random, [channels, 1, tall, wide]);
        let shape = [channels, 1, tall, wide].map(|side| side as i64);
        let operator = Operator::of(&node, Some(&shape)).unwrap();
        let result = operator.run(&[Some(&input), Some(&filter)]).unwrap();

        let rows = (top + height + bottom - tall) / stride + 1;
        let columns = (left + width + right - wide) / stride + 1;
        assert_eq!(result.shape().to_vec(), [1, channels, rows, columns]);
        let sum = |at: usize| {
            let channel = at / (rows * columns);
            let product = |tap: usize| {
                let y = (at / columns % rows * stride + tap / wide).checked_sub(top)?;
                let x = (at % columns * stride + tap % wide).checked_sub(left)?;
                let pixel =
                    (y < height && x < width).then(|| pixels[(channel * height + y) * width + x]);
                Some(pixel? * weights[channel * tall * wide + tap])
            };
            (0..tall * wide).filter_map(product).sum()
        };
        assert_close(
            result,
            &Vec::from_iter((0..channels * rows * columns).map(sum)),
        );
    }
}

#[test]
fn a_resize_matches_its_definition_by_sizes_and_by_scales() {
    let mut random = Rng::with_seed(3);
    for _ in 0..100 {
        let [height, width] = [(); 2].map(|()| 2 * random.usize(1..12));
        let scales = [(); 2].map(|()| [0.5, 1.0, 1.5, 2.0, 4.0][random.usize(..5)]);
        let rows = (height as f32 * scales[0]) as usize;
        let columns = (width as f32 * scales[1]) as usize;
        let (input, pixels) = random_tensor(&mut random, [1, 1, height, width]);
        let weight = |result: usize, results: usize, sample: usize, samples: usize| {
            let at = (result as f64 + 0.5) * samples as f64 / results as f64 - 0.5;
            (1.0 - (at.clamp(0.0, samples as f64 - 1.0) - sample as f64).abs()).max(0.0)
        };
        let sum = |at: usize| {
            let term = |from: usize| {
                let down = weight(at / columns, rows, from / width, height);
                pixels[from] * down * weight(at % columns, columns, from % width, width)
            };
            (0..height * width).map(term).sum()
        };
        let expected = Vec::from_iter((0..rows * columns).map(sum));
        let sizes = Value::from_shape([4], vec![1, 1, rows as i32, columns as i32]).unwrap();
        let scales = Value::from_shape([4], vec![1.0, 1.0, scales[0], scales[1]]).unwrap();
        for target in [[None, Some(&sizes)], [Some(&scales), None]] {
            let inputs = [Some(&input), None, target[0], target[1]];
            assert_close(Operator::Resize.run(&inputs).unwrap(), &expected);
        }
    }
}
