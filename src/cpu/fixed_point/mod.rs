//! A narrow blur or median of a whole 8-bit frame, from bytes to bytes.
//!
//! The graph of stages can run these plans too, but takes several times as long.

mod convolve;
mod median;
mod plane;
mod rows;
mod running_sum;

use fearless_simd::dispatch;
use frame::{Field, Layout, PerAxis, Plane};
use median::PlaneMedian;
use plane::PlaneConvolution;

use super::Cpu;
use super::bands::{field_rows, useful_threads};
use crate::plan::{Filter, Plan, Step, Window};

/// Along a row, every sample of a window is added. The stages' running sums take wider means.
const MAX_MEAN_WIDTH: f64 = 41.0;

/// A band costs little to start, and with many bands the threads finish together.
const BAND_ROWS: usize = 32;

enum PlaneFilter {
    Convolution(PlaneConvolution),
    Median(PlaneMedian),
}

/// For each field, the filter of each plane.
pub struct FixedPoint(Vec<(Field, Vec<PlaneFilter>)>);

impl FixedPoint {
    /// `None` if the plan is not such a filter. With `for_opaque`, premultiplying changes nothing.
    pub fn new(plan: &Plan, for_opaque: bool) -> Option<Self> {
        let (layout, mut fields) = (&plan.layout, Vec::new());
        for (_, step) in plan.steps() {
            if let &Step::Write {
                field,
                source,
                mask,
            } = step
            {
                let needs_alpha = plan[source].is_premultiplied && !for_opaque;
                if layout.format.sample.bits != 8 || mask.is_some() || needs_alpha {
                    return None;
                }
                let planes = (0..layout.planes.len()).map(|plane| match plan.step(source) {
                    Step::Median(source, reaches) if plan.is_frame(*source) => {
                        PlaneMedian::new(layout, field, plane, reaches).map(PlaneFilter::Median)
                    }
                    step => PlaneConvolution::new(
                        layout,
                        field,
                        plane,
                        &windows_over_frame(plan, step)?,
                    )
                    .map(PlaneFilter::Convolution),
                });
                fields.push((field, planes.collect::<Option<_>>()?));
            }
        }
        Some(Self(fields))
    }

    pub fn run(
        &self,
        cpu: &Cpu,
        layout: &Layout,
        input: &[u8],
        planes: &[Plane],
        output: &mut [u8],
    ) {
        let threads = useful_threads(cpu.workers.count(), layout.bytes);
        for (field, filters) in &self.0 {
            let (mut rows, mut bands) = (field_rows(layout, *field, output), Vec::new());
            for (index, rows) in rows.iter_mut().enumerate() {
                let firsts = (0..).step_by(BAND_ROWS);
                bands.extend(
                    (rows.chunks_mut(BAND_ROWS).zip(firsts))
                        .map(|(rows, first)| (index, first, rows)),
                );
            }
            (cpu.workers).share(&mut vec![(); threads], bands, |(), (index, first, rows)| {
                match &filters[index] {
                    PlaneFilter::Convolution(filter) => dispatch!(cpu.level, simd => filter.write(simd, input, planes[index], first, rows)),
                    PlaneFilter::Median(filter) => dispatch!(cpu.level, simd => filter.write(simd, input, planes[index], first, rows)),
                }
            });
        }
    }
}

/// The windows of each component, if the step convolves the input frame.
fn windows_over_frame(plan: &Plan, step: &Step) -> Option<Vec<PerAxis<Window>>> {
    let (source, filters) = step.as_separable(MAX_MEAN_WIDTH)?;
    let windows = |filters: PerAxis<Filter>| match filters {
        [Filter::Convolve(across), Filter::Convolve(down)] => {
            Some([across.shortened(), down.shortened()])
        }
        _ => None,
    };
    (plan.is_frame(source)).then(|| filters.into_iter().map(windows).collect())?
}
