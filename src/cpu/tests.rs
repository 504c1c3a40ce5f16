//! The element takes the processor's widest vectors, so only these tests reach the others.

use std::sync::Arc;

use fearless_simd::{Level, Simd};
use frame::{Field, Layout};

use super::{Cpu, Engine};
use crate::plan::Operator::{Add, Divide, Multiply};
use crate::plan::{
    Bounds, Filter, Formula, Kernel, Mask, MaskImage, Plan, Reduction, Resampling, Response,
    Scaling, Step, Tap, ValueRange, Window,
};

fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![best, Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        [
            best.as_avx2().map(Simd::level),
            best.as_sse4_2().map(Simd::level),
        ]
        .iter()
        .flatten(),
    );
    levels
}

/// A plan for each step that has vector code of its own.
fn plan(layout: &Layout, kind: usize) -> Option<Plan> {
    let (mut plan, field) = (Plan::new(layout), Field::PROGRESSIVE);
    let input = plan.read(field, false);
    let sizes = plan[input].sizes.clone();
    let window = |first| Window::normalised(first, (1..14).map(f64::from));
    let resample = |length| {
        Filter::Resample(Resampling::scaling(
            [9, 10],
            length,
            Kernel::Box { width: 12.5 },
        ))
    };
    let convolve = [-6, -3].map(|first| Filter::Convolve(window(first)));
    let gaussian = Filter::Convolve(Window::gaussian(0.0, 2.0, 8.0));
    let weight = 0.25;
    let taps = [[-5, 2], [9, -70], [0, 0], [1, 1]].map(|offset| Tap { offset, weight });
    let result = match kind {
        0 => plan.separable(input, vec![convolve; sizes.len()]),
        1 => plan.separable(input, sizes.iter().map(|size| size.map(resample)).collect()),
        2 => plan.filter(Step::Mean(input, vec![[6.5, 4.0]; sizes.len()])),
        3 => plan.filter(Step::Taps(input, vec![taps.to_vec(); sizes.len()])),
        4 => {
            let edges = plan.gradient(input, Response::Magnitude { gain: 0.002 });
            let edges = plan.coverage(edges, input, Reduction::Mean);
            plan.pointwise(plan[input].clone(), |c| {
                let mixed = Formula::new(input.channel(c)).mix(240.0, edges.of_component(c));
                mixed.then(Multiply, 3.0).then(Add, 9.0).then(Divide, 4.0)
            })
        }
        5 => plan.separable(input, vec![[gaussian.clone(), gaussian]; sizes.len()]),
        6 => plan.filter(Step::Mean(input, vec![[6.5, 9.5]; sizes.len()])),
        7 => {
            let copies = [[0.01, 0.3], [-0.4, 0.0]].map(|stretch| Scaling {
                stretch,
                weight: 0.5,
            });
            plan.filter(Step::Scaled(
                input,
                vec![[30.2, 20.0]; sizes.len()],
                copies.to_vec(),
            ))
        }
        8 => plan.filter(Step::ShapeMean(input, vec![vec![4, 4, 3, 1]; sizes.len()])),
        9 => plan.filter(Step::Median(input, vec![[2, 1]; sizes.len()])),
        10 => plan.filter(Step::Bilateral(input, vec![[1.5, 1.0]; sizes.len()], 60.0)),
        11 => plan.filter(Step::Median(input, vec![[1, 2]; sizes.len()])),
        _ => return None,
    };
    // Without a mask, these three run in fixed point.
    let mask = (!matches!(kind, 5 | 6 | 11)).then(|| plan.mask(field));
    plan.write(field, result, mask);
    Some(plan)
}

#[test]
fn vectors_of_every_width_give_the_same_output() {
    let mask = Mask {
        shapes: vec![Bounds::new([30, 5], [40, 20])],
        elliptical: true,
        feather: 9.0,
        image: Some(Arc::new(MaskImage {
            size: [3, 2],
            codes: vec![0, 90, 255, 0, 0, 30],
        })),
        inverted: true,
    };
    for format in ["NV12", "YUY2", "RGB", "RGBA"] {
        let layout = Layout::named(format, [202, 90]);
        let mut input = vec![0; layout.bytes];
        fastrand::Rng::with_seed(1).fill(&mut input);
        for plan in (0..).map_while(|kind| plan(&layout, kind)) {
            let run = |level| {
                let mut cpu = Cpu::new(None).unwrap();
                cpu.level = level;
                let mut engine = Engine::new(Arc::new(cpu), layout.clone(), None);
                let mut output = vec![0; layout.bytes];
                engine.load(&plan);
                engine
                    .job()
                    .run(&input, &layout.planes, &mask, &mut output)
                    .unwrap();
                output
            };
            let best = run(Level::new());
            assert_ne!(best, input);
            for level in levels() {
                // Without fused multiplication, a sample may be rounded the other way.
                let errors = (run(level).into_iter().zip(&best)).map(|(a, &b)| a.abs_diff(b));
                assert!(errors.max() <= Some(1), "{level:?} in {plan:?}");
            }
        }
    }
}

/// The second mean has too long a halo to stream the first, which is then stored in 16 bits.
#[test]
fn a_stored_channel_keeps_values_outside_the_range_of_codes() {
    let layout = Layout::named("GRAY8", [64, 300]);
    let (mut plan, field) = (Plan::new(&layout), Field::PROGRESSIVE);
    let input = plan.read(field, false);
    for (scale, min, max) in [(-1.0, -255.0, 0.0), (8.0, 0.0, 2040.0)] {
        let scaled = plan[input].single(0, ValueRange { min, max });
        let mut image = plan.pointwise(scaled, |_| Formula::new(input.channel(0).times(scale)));
        for _ in 0..2 {
            image = plan.filter(Step::Mean(image, vec![[3.0, 201.0]]));
        }
        let restored = Formula::new(image.channel(0).times(scale.recip()));
        let result = plan.pointwise(plan[input].clone(), |_| restored.clone());
        plan.write(field, result, None);

        let mut engine = Engine::new(Arc::new(Cpu::new(None).unwrap()), layout.clone(), None);
        engine.load(&plan);
        let (input, mut output) = (vec![200; layout.bytes], vec![0; layout.bytes]);
        (engine
            .job()
            .run(&input, &layout.planes, &Mask::full(), &mut output))
        .unwrap();
        assert_eq!(output, input, "{scale}");
    }
}
