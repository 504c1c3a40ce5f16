//! The element takes the processor's widest vectors, so only these tests reach the others.

use std::sync::Arc;

use fearless_simd::{Level, Simd};

use super::{Cpu, Engine};
use crate::frame::{Layout, Picture};
use crate::plan::{Bounds, Coat, Filter, Image, Mask, Plan, Response, Step, Tap, Window};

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

/// A step of every kind that has code of its own for vectors.
fn steps(plan: &Plan, source: Image) -> Vec<Step> {
    let sizes = plan.sizes(source);
    let window = |first| Window::normalised(first, (1..14).map(f64::from));
    let resample = |length| Filter::Resample((0..length as i32).map(|at| window(at - 6)).collect());
    let taps = [[-5, 2], [9, -70], [0, 0], [1, 1]].map(|offset| Tap {
        offset,
        weight: 0.25,
    });
    let filters = vec![[-6, -3].map(|first| Filter::Convolve(window(first))); sizes.len()];
    vec![
        Step::Separable { source, filters },
        Step::Separable {
            source,
            filters: sizes.iter().map(|size| size.map(resample)).collect(),
        },
        Step::Mean {
            source,
            widths: vec![[6.5, 4.0]; sizes.len()],
        },
        Step::Taps {
            source,
            taps: vec![taps.to_vec(); sizes.len()],
        },
        Step::Edges {
            source,
            response: Response::Magnitude { gain: 0.002 },
        },
    ]
}

fn plan(layout: &Layout, kind: usize) -> Option<Plan> {
    let (mut plan, picture) = (Plan::new(layout), Picture::of_frame(false).next()?);
    let input = plan.push(Step::Read {
        picture,
        weight_by_alpha: false,
    });
    let step = steps(&plan, input).into_iter().nth(kind)?;
    let is_coverage = matches!(step, Step::Edges { .. });
    let mut source = plan.push(step);
    if is_coverage {
        let [background, foreground] = [(20.0, 0.3), (240.0, 0.9)].map(|(code, opacity)| Coat {
            codes: vec![code; 3],
            opacity,
        });
        source = plan.push(Step::Paint {
            source: input,
            background,
            foreground: Some((foreground, source)),
        });
    }
    let mask = Some(plan.push(Step::Mask { picture }));
    plan.push(Step::Write {
        picture,
        source,
        divide_by_alpha: false,
        mask,
    });
    Some(plan)
}

#[test]
fn vectors_of_every_width_give_the_same_picture() {
    let mask = Mask {
        shapes: vec![Bounds::new([30, 5], [40, 20])],
        elliptical: true,
        feather: 9.0,
        inverted: true,
    };
    for format in ["NV12", "YUY2", "RGB", "RGBA"] {
        let layout = Layout::example(format, [202, 90]);
        let mut input = vec![0; layout.bytes];
        fastrand::Rng::with_seed(1).fill(&mut input);
        for plan in (0..).map_while(|kind| plan(&layout, kind)) {
            let run = |level| {
                let mut cpu = Cpu::new(None).unwrap();
                cpu.level = level;
                let mut engine = Engine::new(Arc::new(cpu), layout.clone());
                let mut output = vec![0; layout.bytes];
                engine.load(&plan);
                engine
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
