//! Turns a plan's steps into shader dispatches, as plain data.

mod convert;
mod filter;
mod formula;
mod fusion;
mod mask;
mod mean;
mod params;
mod slots;
#[cfg(test)]
mod tests;
mod tile;
mod weighted;

use frame::Conversion;
use fusion::Fused;
pub use mask::{mask_byte_count, mask_bytes};
use params::Dispatch;
pub use params::PARAMS_BYTES;
use slots::Slots;
pub use slots::{Images, Slot};

use super::shaders::Shader;
use crate::plan::{Operator, Plan, Step};

/// Samples in a quad, and rows in a block.
pub const LANES: u32 = 4;

/// The same constant in `params.wgsl`.
const WORKGROUP: u32 = 128;

pub struct Pass {
    pub dispatch: Dispatch,
    pub images: Images,
}

pub fn lower(plan: &Plan, conversion: Option<&Conversion>) -> Vec<Pass> {
    let all = fusion::fuse(plan);
    let is_narrow =
        plan.layout.format.sample.bits == 8 && all.iter().all(|fused| can_be_narrow(plan, fused));
    let has_narrow_mask = all.iter().all(|fused| can_have_narrow_mask(plan, fused));
    let (mut slots, mut passes) = (Slots::new(plan, &all, is_narrow), Vec::new());
    for (index, fused) in all.iter().enumerate() {
        let mut images = slots.sources_of(plan, fused);
        let layers = fused.layers(plan);
        let mut dispatches = dispatches(plan, fused, is_narrow, has_narrow_mask);
        let dispatch = dispatches.pop().expect("every step has a dispatch");
        for dispatch in dispatches {
            // Its earlier phases write a buffer of labels, and no image.
            if dispatch.variant.shader == Shader::Hysteresis {
                passes.push(Pass { dispatch, images });
                continue;
            }
            let transposed = slots.first_free(true, layers);
            passes.push(Pass {
                dispatch,
                images: Images {
                    result: transposed,
                    ..images
                },
            });
            // The second pass may overwrite the source, since only the first reads it.
            slots.release_after(index);
            images.read[0] = transposed;
        }
        if fused.output.is_none() {
            images.result = slots.allocate(fused.result, layers);
        }
        slots.release_after(index);
        passes.push(Pass { dispatch, images });
    }
    passes.extend(conversion.map(|conversion| Pass {
        dispatch: convert::dispatch(&plan.layout, conversion),
        images: Images::default(),
    }));
    passes
}

/// Whether 16 bits for the codes of an 8-bit frame are enough for all that the pass reads. They are
/// not where rounding errors are magnified: by a gradient, a division or a faint alpha. Nor do
/// they hold running sums.
fn can_be_narrow(plan: &Plan, fused: &Fused) -> bool {
    let operations = || {
        fused
            .formulas
            .iter()
            .flat_map(|formula| &formula.operations)
    };
    let is_gradient = matches!(fused.step, Some(Step::Gradient(..)));
    !matches!(fused.step, Some(Step::ShapeMean(..)))
        && fused.weighting.is_none()
        && operations().all(|&(operator, _)| operator != Operator::Divide)
        && fused.stored_sources(plan).into_iter().all(|source| {
            let image = &plan[source];
            (image.range.min, image.range.max) == (0.0, 255.0)
                && !image.is_premultiplied
                && !is_gradient
        })
}

/// 16 bits are enough for a mask at any depth, and halve the loads. But in a plan of floats, only
/// the mask's own binding can be narrow.
fn can_have_narrow_mask(plan: &Plan, fused: &Fused) -> bool {
    let is_drawn = |image| matches!(plan.step(image), Step::Mask(_));
    fused.mask().is_none_or(is_drawn) && !fused.stored_sources(plan).into_iter().any(is_drawn)
}

/// One dispatch, two that each transpose their result, or the three of `hysteresis.wgsl`.
fn dispatches(plan: &Plan, fused: &Fused, is_narrow: bool, has_narrow_mask: bool) -> Vec<Dispatch> {
    let (layout, frame) = (&plan.layout, fused.frame(plan));
    let field = (fused.output).map_or_else(|| plan.field(fused.result), |output| output.field);
    let reads_frame = fused.reads_frame(plan);
    let new = |shader, is_second: bool| {
        let mut dispatch = Dispatch::new(shader, layout, layout.format.sample, field);
        let variant = &mut dispatch.variant;
        variant.is_narrow = is_narrow;
        variant.has_narrow_mask =
            has_narrow_mask && (shader == Shader::Mask || fused.mask().is_some());
        if frame.is_none() && fused.output.is_none() || is_second {
            // It touches no frame, so one pipeline can serve all formats.
            variant.sample_bytes = 1;
        }
        variant.reads_frame = reads_frame && !is_second;
        variant.premultiplies =
            frame.is_some_and(|frame| plan[frame].is_premultiplied) && !is_second;
        if let Some(weighting) = fused.weighting {
            variant.is_weighted = true;
            variant.divides = weighting.divides;
            dispatch.params.least_weight = weighting.least;
            dispatch.params.first_weight_layer = plan[fused.result].sizes.len() as u32;
        }
        dispatch
    };
    match fused.step {
        Some(Step::Mask(_)) => {
            let mut dispatch = new(Shader::Mask, false);
            dispatch.workgroups = mask::workgroups(plan[fused.result].sizes[0]);
            vec![dispatch]
        }
        Some(Step::Separable(source, filters)) if !filter::fits_tile(filters, reads_frame) => {
            Vec::from([false, true].map(|is_second| {
                let mut dispatch = new(Shader::Reduce, is_second);
                match dispatch.variant.is_interleaved() {
                    true => dispatch.group_by_plane(layout, field),
                    false => dispatch.group_by_channel(filters.len()),
                }
                let (sizes, filters) =
                    filter::down_columns(&plan[*source].sizes, filters, is_second);
                filter::set(&mut dispatch, &sizes, &filters);
                filter::split_windows(&mut dispatch);
                dispatch
            }))
        }
        Some(step @ Step::Mean(source, widths))
            if step.as_separable(mean::MAX_DIRECT_WIDTH).is_none() =>
        {
            Vec::from([1, 0].map(|axis| {
                let mut dispatch = new(Shader::RunningMean, axis == 0);
                mean::set_running(&mut dispatch, &plan[*source].sizes, widths, axis);
                dispatch
            }))
        }
        Some(Step::ShapeMean(source, shapes)) => Vec::from([0, 1].map(|phase| {
            let mut dispatch = new(Shader::ShapeMean, phase == 1);
            dispatch.variant.phase = phase;
            mean::set_shape(&mut dispatch, &plan[*source], shapes);
            dispatch
        })),
        Some(&Step::Hysteresis(source, [low, high])) => Vec::from([0, 1, 2].map(|phase| {
            let (mut dispatch, size) = (new(Shader::Hysteresis, false), plan[source].sizes[0]);
            (dispatch.variant.phase, dispatch.params.channels[0].size) = (phase, size);
            dispatch.append([[low, high, 0.0, 0.0].map(f32::to_bits)]);
            dispatch.workgroups = [size[0].div_ceil(LANES * WORKGROUP), size[1], 1];
            dispatch
        })),
        _ => {
            let mut dispatch = new(Shader::Tile, false);
            tile::set(&mut dispatch, plan, fused, field);
            vec![dispatch]
        }
    }
}
