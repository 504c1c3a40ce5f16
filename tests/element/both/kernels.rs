//! The fixed kernels, against their literal weights.

use crate::support::{Frame, check};

fn outer(row: &[f64]) -> Vec<f64> {
    row.iter()
        .flat_map(|y| row.iter().map(move |x| x * y))
        .collect()
}

#[test]
fn an_impulse_gives_the_kernels_weights() {
    // Each impulse is a multiple of its kernel's divisor, so that the outputs are integers.
    let kernels = [
        ("mean2", 4.0, vec![1., 0., 1., 0., 0., 0., 1., 0., 1.]),
        ("cross", 5.0, vec![0., 1., 0., 1., 1., 1., 0., 1., 0.]),
        ("mean3", 9.0, vec![1.; 9]),
        ("gaussian3", 20.0, vec![1., 3., 1., 3., 4., 3., 1., 3., 1.]),
        ("gaussian5", 400.0, outer(&[1., 5., 8., 5., 1.])),
        ("gaussian7", 4096.0, outer(&[1., 6., 15., 20., 15., 6., 1.])),
    ];
    for (mode, divisor, weights) in kernels {
        let scale = (65535.0_f64 / divisor).floor();
        let impulse = |_, x, y| {
            if (x, y) == (20, 20) {
                scale * divisor
            } else {
                0.0
            }
        };
        let frame = Frame::new("GRAY16_LE", (41, 41), impulse);
        let side = weights.len().isqrt();
        for spacing in [1, 2, 6] {
            let mut expected = vec![0.0; 41 * 41];
            for (i, weight) in weights.iter().enumerate() {
                let [x, y] = [i % side, i / side].map(|n| 20 + n * spacing - side / 2 * spacing);
                expected[y * 41 + x] = scale * weight;
            }
            let settings = format!("mode={mode} spacing={spacing}");
            let result = check(&settings, &frame);
            assert!(result.components[0].values == expected, "{settings}");
        }
    }
}

#[test]
fn a_fractional_spacing_shares_each_tap_between_two_samples() {
    let impulse = Frame::new("GRAY8", (7, 1), |_, x, _| if x == 3 { 240.0 } else { 0.0 });
    let result = check("mode=mean2 spacing=1.25", &impulse);
    assert_eq!(
        result.components[0].values,
        [0., 30., 90., 0., 90., 30., 0.]
    );
}

#[test]
fn halving_and_doubling_follow_their_definition() {
    let row = [0., 32., 64., 96., 240.];
    let frame = Frame::new("GRAY8", (5, 1), |_, x, _| row[x]);
    // The halved row is 16, 80, 240.
    let result = check("mode=mean3 spacing=0 downsample=1", &frame);
    assert_eq!(result.components[0].values, [16., 32., 64., 120., 200.]);
}

#[test]
fn long_chains_of_passes_round_only_once() {
    let frame = Frame::pattern("I420_10LE", (131, 77), 1);
    for settings in [
        "mode=gaussian3 iterations=16 spacing=0.3",
        "mode=gaussian5 iterations=16 downsample=2",
        "mode=box iterations=16 radius=0.6",
        "mode=dual iterations=4 spacing=1.5",
    ] {
        check(settings, &frame);
    }
}
