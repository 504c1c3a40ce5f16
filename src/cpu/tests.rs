//! The element takes the processor's widest vectors, so only these tests reach the others.

use std::sync::Arc;

use fearless_simd::{Level, Simd};
use frame::{Conversion, Field, Layout};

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

/// A plan for each stage that has vector code of its own.
fn plan(layout: &Layout, kind: usize, is_masked: bool) -> Option<Plan> {
    let (mut plan, field) = (Plan::new(layout), Field::PROGRESSIVE);
    let input = plan.read(field, false);
    let sizes = plan[input].sizes.clone();
    let window = |first| Window::normalised(first, (1..14).map(f64::from));
    let resample = |ratio: [u32; 2], width: f64| {
        let filter =
            |length| Filter::Resample(Resampling::scaling(ratio, length, Kernel::Box { width }));
        Vec::from_iter(sizes.iter().map(|size| size.map(filter)))
    };
    let convolve = [-6, -3].map(|first| Filter::Convolve(window(first)));
    let gaussian = Filter::Convolve(Window::gaussian(0.0, 2.0, 8.0));
    let taps = |offsets: [[i32; 2]; 4]| {
        let taps = offsets.map(|offset| Tap {
            offset,
            weight: 0.25,
        });
        Step::Taps(input, vec![taps.to_vec(); sizes.len()])
    };
    let draw = |plan: &mut Plan, response| {
        let edges = plan.gradient(input, response);
        let edges = plan.coverage(edges, input, Reduction::Mean);
        plan.pointwise(plan[input].clone(), |c| {
            Formula::new(input.channel(c)).mix(240.0, edges.of_component(c))
        })
    };
    let result = match kind {
        0 => plan.separable(input, vec![convolve; sizes.len()]),
        1 => plan.separable(input, resample([9, 10], 12.5)),
        2 => plan.separable(input, resample([1, 2], 1.0)),
        3 => plan.separable(input, vec![[gaussian.clone(), gaussian]; sizes.len()]),
        4 => plan.filter(Step::Mean(input, vec![[3.0, 3.0]; sizes.len()])),
        5 => plan.filter(Step::Mean(input, vec![[6.5, 9.5]; sizes.len()])),
        6 => plan.filter(Step::Mean(input, vec![[60.5, 50.0]; sizes.len()])),
        7 => plan.filter(taps([[-5, 2], [9, -70], [0, 0], [1, 1]])),
        8 => plan.filter(taps([[0, -1], [-1, 0], [1, 0], [0, 1]])),
        9 => draw(&mut plan, Response::Magnitude { gain: 0.002 }),
        10 => draw(&mut plan, Response::Threshold { level: 400.5 }),
        11 => plan.pointwise(plan[input].clone(), |c| {
            Formula::new(input.channel(c))
                .then(Multiply, 0.7)
                .then(Add, 9.0)
        }),
        12 => plan.pointwise(plan[input].clone(), |c| {
            Formula::new(input.channel(c))
                .then(Add, 9.0)
                .then(Divide, input.channel(c))
        }),
        13 => {
            let copies = [[0.01, 0.3], [-0.4, 0.0]].map(|stretch| Scaling {
                stretch,
                weight: 0.5,
            });
            let centres = vec![[30.2, 20.0]; sizes.len()];
            plan.filter(Step::Scaled(input, centres, copies.to_vec()))
        }
        14 => plan.filter(Step::ShapeMean(input, vec![vec![4, 4, 3, 1]; sizes.len()])),
        15 => plan.filter(Step::Median(input, vec![[1, 1]; sizes.len()])),
        16 => plan.filter(Step::Median(input, vec![[2, 2]; sizes.len()])),
        17 => plan.filter(Step::Median(input, vec![[3, 1]; sizes.len()])),
        18 => plan.filter(Step::Bilateral(input, vec![[1.5, 1.0]; sizes.len()], 60.0)),
        _ => return None,
    };
    let mask = is_masked.then(|| plan.mask(field));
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
    // The last number is in codes: without fused multiplication, a sample may be rounded the other
    // way, and a conversion magnifies that.
    for (format, output_format, is_masked, allowed) in [
        ("NV12", "NV12", false, 1),
        ("NV12", "NV12", true, 1),
        ("YUY2", "YUY2", false, 1),
        ("YUY2", "BGRx", true, 3),
        ("RGB", "RGB", false, 1),
        ("RGBA", "RGBA", false, 1),
        ("P010_10LE", "P010_10LE", false, 1),
        ("I420_10LE", "I420_10LE", true, 1),
    ] {
        let layout = Layout::named(format, [203, 90]);
        let target = Layout::named(output_format, layout.size);
        let conversion =
            (format != output_format).then(|| Conversion::new(&layout, target.clone()));
        let sample = target.format.sample;
        let code = |bytes: &[u8]| match *bytes {
            [low, high] => u16::from_le_bytes([low, high]) >> sample.shift,
            _ => bytes[0].into(),
        };
        let mut input = vec![0; layout.bytes];
        fastrand::Rng::with_seed(1).fill(&mut input);
        for plan in (0..).map_while(|kind| plan(&layout, kind, is_masked)) {
            let run = |level| {
                let mut cpu = Cpu::new(None).unwrap();
                cpu.level = level;
                let mut engine = Engine::new(Arc::new(cpu), layout.clone(), conversion.clone());
                let mut output = vec![0; target.bytes];
                engine.load(&plan);
                let job = engine.job();
                job.run(&input, &layout.planes, &mask, &mut output).unwrap();
                assert_ne!(output, input);
                Vec::from_iter(output.chunks(sample.bytes() as usize).map(code))
            };
            let best = run(Level::new());
            for level in levels() {
                let errors = (run(level).into_iter().zip(&best)).map(|(a, &b)| a.abs_diff(b));
                assert!(errors.max() <= Some(allowed), "{level:?} in {plan:?}");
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
