use fearless_simd::Simd;

use super::onnx::NodeProto;
use super::*;

static YUNET: &FaceModel = &FACE_MODELS[0];
static CENTERFACE: &FaceModel = &FACE_MODELS[1];
const YUNET_FILE: &str = "face_detection_yunet_2023mar.onnx";

/// A model that `scripts/fetch-test-data` has put in the build folder.
pub fn test_model(name: &str) -> ModelProto {
    let program = std::env::current_exe().unwrap();
    let mut paths = program
        .ancestors()
        .map(|folder| folder.join("test-data").join(name));
    read(
        &paths
            .find(|path| path.exists())
            .expect("run scripts/fetch-test-data"),
    )
    .unwrap()
}

fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![best, Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(best.as_avx2().map(Simd::level));
    levels
}

#[test]
fn the_kernel_agrees_with_rten_at_every_size_and_vector_width() {
    let file = test_model(YUNET_FILE);
    let kernel = Kernel::new(&file.graph, YUNET.outputs).unwrap();
    let reference = Runtime::new(&file, YUNET.outputs, 1).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for size in [[32, 32], [32, 416], [384, 32], [96, 64], [224, 352]] {
        let mut noise = |()| Vec::from_iter((0..size[0] * size[1]).map(|_| random.u8(..)));
        let planes = [(); 3].map(&mut noise);
        let picture = Picture { size, planes };
        let expected = reference.run(face_input(YUNET, &picture).unwrap()).unwrap();
        let expected = Vec::from_iter(expected.into_iter().map(|each| floats(each).unwrap()));
        for level in levels() {
            let outputs = kernel.run(level, &picture, YUNET.planes);
            assert_eq!(outputs.len(), expected.len());
            for (own, theirs) in outputs.iter().zip(&expected) {
                assert_eq!(own.len(), theirs.len());
                for (a, b) in own.iter().zip(theirs) {
                    assert!((a - b).abs() < 1e-4, "{size:?} {level:?}: {a}, not {b}");
                }
            }
        }
    }
}

#[test]
fn a_graph_with_anything_that_the_kernel_does_not_know_is_left_to_rten() {
    let centerface = test_model("centerface.onnx");
    assert!(Kernel::new(&centerface.graph, CENTERFACE.outputs).is_none());

    let mut file = test_model(YUNET_FILE);
    let mut changes = 0;
    for index in 0..12 {
        let original = file.graph.node[index].clone();
        let node = || NodeProto::decode(&original[..]).unwrap();
        for attribute in 0..node().attribute.len() {
            let mut changed = node();
            let attribute = &mut changed.attribute[attribute];
            // With even sides, and with weights that state their shape, these change nothing.
            let is_redundant = attribute.name == "ceil_mode"
                || attribute.name == "kernel_shape" && changed.op_type == "Conv";
            if !is_redundant {
                *attribute.ints.last_mut().or(attribute.i.as_mut()).unwrap() += 1;
                file.graph.node[index] = changed.encode_to_vec();
                assert!(
                    Kernel::new(&file.graph, YUNET.outputs).is_none(),
                    "{changed:?}"
                );
                changes += 1;
            }
        }
        file.graph.node[index] = original;
    }
    assert!(changes > 20);
    assert!(Kernel::new(&file.graph, YUNET.outputs).is_some());
}
