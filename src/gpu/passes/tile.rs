//! The dispatch of `tile.wgsl`: its step, its formulas and the size of its tiles.

use frame::Field;

use super::fusion::Fused;
use super::params::{Dispatch, Plane};
use super::{LANES, WORKGROUP, filter, formula, mean};
use crate::gpu::shaders::Neighbourhood;
use crate::plan::{
    Formula, Plan, Reduction, Response, Scaling, Step, Tap, bilateral_reach, gaussian_exponent,
};

/// The same constants in `write.wgsl` and `separable.wgsl`. Together they take 15 KiB of workgroup
/// memory, of which every adapter has 16.
const MAX_TILE_BYTES: u32 = 1024;
const COLUMN_ENTRIES: u32 = 1408;

/// Tiles are a multiple of this many samples wide, so that their rows fill whole bursts of the bus.
const WIDTH_UNIT: u32 = 32;

/// `tile.wgsl` has the same numbers.
#[derive(PartialEq)]
enum Action {
    Skip,
    Compute,
    Reuse,
}

pub fn set(dispatch: &mut Dispatch, plan: &Plan, fused: &Fused, field: Field) {
    let (result, variant) = (&plan[fused.result], &mut dispatch.variant);
    variant.has_formulas = !fused.formulas.is_empty();
    variant.writes_frame = fused.output.is_some();
    variant.is_masked = fused.mask().is_some();
    variant.unpremultiplies = variant.writes_frame && result.is_premultiplied;
    for (index, &size) in result.sizes.iter().enumerate() {
        dispatch.params.channels[index].size = size;
        if dispatch.variant.has_formulas {
            dispatch.params.channels[index].operations =
                dispatch.append(formula::entries(plan, fused, index));
        }
    }
    let neighbourhood = set_step(dispatch, plan, fused);
    dispatch.variant.neighbourhood = neighbourhood;
    let shares_columns = neighbourhood == Neighbourhood::Separable && dispatch.variant.reads_frame;
    match dispatch.variant.writes_frame || shares_columns {
        true => dispatch.group_by_plane(&plan.layout, field),
        false => dispatch.group_by_channel(result.sizes.len()),
    }
    for plane in dispatch
        .params
        .planes
        .into_iter()
        .filter(|plane| plane.count > 0)
    {
        set_actions(dispatch, fused, plane, result.sizes.len());
        set_tiles(dispatch, plane);
    }
}

fn set_step(dispatch: &mut Dispatch, plan: &Plan, fused: &Fused) -> Neighbourhood {
    let Some((step, source)) = fused.step.zip(fused.source) else {
        return Neighbourhood::Pointwise;
    };
    if let Some((_, filters)) = step.as_separable(mean::MAX_DIRECT_WIDTH) {
        filter::set(dispatch, &plan[source].sizes, &filters);
        return Neighbourhood::Separable;
    }
    match *step {
        Step::Taps(_, ref taps) => {
            for (index, taps) in taps.iter().enumerate() {
                let entry =
                    |&Tap {
                         offset: [x, y],
                         weight,
                     }| [x as u32, y as u32, weight.to_bits(), 0];
                dispatch.params.channels[index].taps = dispatch.append(taps.iter().map(entry));
            }
            Neighbourhood::Taps
        }
        Step::Scaled(_, ref centres, ref copies) => {
            let entry = |&Scaling {
                             stretch: [x, y],
                             weight,
                         }| [x, y, weight, 0.0].map(f32::to_bits);
            let copies = dispatch.append(copies.iter().map(entry));
            for (channel, centre) in dispatch.params.channels.iter_mut().zip(centres) {
                (channel.taps, channel.centre) = (copies, centre.map(|position| position as f32));
            }
            Neighbourhood::Scaled
        }
        Step::Median(_, ref reaches) => {
            for (channel, reach) in dispatch.params.channels.iter_mut().zip(reaches) {
                [channel.filters[0].radius, channel.filters[1].radius] =
                    reach.map(|reach| reach as f32);
            }
            Neighbourhood::Median
        }
        Step::Bilateral(_, ref sigmas, range_sigma) => {
            for (channel, sigmas) in dispatch.params.channels.iter_mut().zip(sigmas) {
                channel.factor = gaussian_exponent(range_sigma);
                for (filter, &sigma) in channel.filters.iter_mut().zip(sigmas) {
                    (filter.radius, filter.exponent) =
                        (bilateral_reach(sigma) as f32, gaussian_exponent(sigma));
                }
            }
            Neighbourhood::Bilateral
        }
        Step::Gradient(luma, response) => {
            let terms = dispatch.append(
                (fused.terms.iter()).map(|&(index, weight)| [index as u32, weight.to_bits(), 0, 0]),
            );
            let params = &mut dispatch.params;
            for channel in &mut params.channels {
                (channel.taps, channel.source_size) = (terms, plan[luma].sizes[0]);
            }
            (params.gain_or_level, params.response) = match response {
                Response::Magnitude { gain } => (gain as f32, 0),
                Response::Threshold { level } => (level as f32, 1),
                Response::Directed => (0.0, 2),
            };
            Neighbourhood::Gradient
        }
        Step::Subsample(_, reduction, footprint) => {
            dispatch.params.footprint = footprint;
            dispatch.params.is_mean = (reduction == Reduction::Mean).into();
            Neighbourhood::Subsample
        }
        _ => unreachable!("the other steps have shaders of their own"),
    }
}

/// `count` is the number of the result's channels, which the x of RGBx is not among.
fn set_actions(dispatch: &mut Dispatch, fused: &Fused, plane: Plane, count: usize) {
    let is_gradient = dispatch.variant.neighbourhood == Neighbourhood::Gradient;
    let filtered_reads = |formula: &Formula| {
        Vec::from_iter(
            formula
                .channels()
                .filter(|(image, _)| fused.filtered.contains(image)),
        )
    };
    let reads = Vec::from_iter(fused.formulas.iter().map(filtered_reads));
    let is_read = |index: usize| match is_gradient {
        true => !reads[index].is_empty(),
        false => reads.iter().flatten().any(|&(_, read)| read == index),
    };
    // Channels with the same subsampling have the same gradient.
    let mut computed = None;
    for index in plane.channels() {
        let subsampling = Some(dispatch.params.components[index].subsampling);
        let action = if index >= count || !reads.is_empty() && !is_read(index) {
            Action::Skip
        } else if is_gradient && computed == subsampling {
            Action::Reuse
        } else {
            Action::Compute
        };
        computed = subsampling.filter(|_| action != Action::Skip);
        dispatch.params.channels[index].action = action as u32;
    }
}

/// Makes the tiles as wide as the invocations and the workgroup's memory allow.
fn set_tiles(dispatch: &mut Dispatch, plane: Plane) {
    let (variant, first, params) = (dispatch.variant, plane.first_channel(), dispatch.params);
    let step = |index: usize| params.components[index].step;
    let pitch = |index: usize| {
        let across = params.channels[index].filters[0];
        across.step as f32 / across.denominator.max(1) as f32
    };
    // An invocation reads whole blocks, and so up to three samples more than its windows hold.
    let reach = |index: usize| {
        (params.channels[index].filters[0].radius + pitch(index)).ceil() as u32 + LANES
    };
    let halos = plane
        .channels()
        .map(|index| reach(index) * dispatch.interleaving(index));
    let shared_halo = halos.max().expect("a plane has a channel");

    let mut width = LANES * WORKGROUP;
    let span =
        |width: u32, index: usize| (width * dispatch.interleaving(index)) as f32 * pitch(index);
    let terms = if variant.is_weighted { 2 } else { 1 };
    let entries_per_column = terms * if variant.is_narrow { 1 } else { 2 };
    // One entry in 17 is a gap, and each end of the span is rounded to a quad.
    let columns = COLUMN_ENTRIES / entries_per_column * 16 / 17 - 2 * LANES;
    let widths = |width: u32| {
        plane
            .channels()
            .map(move |index| (index, width * step(first) / step(index).max(1)))
    };
    let fits = |width: u32| {
        widths(width).all(|(index, width)| span(width, index) as u32 + 2 * shared_halo <= columns)
            && (!variant.writes_frame
                || width * step(first) * variant.sample_bytes <= MAX_TILE_BYTES)
    };
    while !fits(width) {
        width /= 2;
    }
    // The invocations take the source's quads in rounds. A narrower tile is better than a last
    // round that only the halo needs.
    let (round, per_result) = (LANES * WORKGROUP, span(1, first));
    let spare = (span(width, first) as u32 / round * round).saturating_sub(2 * shared_halo + LANES);
    let narrower = (spare as f32 / per_result) as u32 / WIDTH_UNIT * WIDTH_UNIT;
    if variant.neighbourhood == Neighbourhood::Separable && 3 * narrower >= 2 * width {
        width = narrower;
    }
    let tiles =
        Vec::from_iter(widths(width).map(|(index, width)| (index, width, span(width, index))));
    for (index, width, span) in tiles {
        let channel = &mut dispatch.params.channels[index];
        (channel.tile_width, channel.tile_span, channel.halo) = (width, span, shared_halo);
    }
    let size = params.channels[first].size;
    dispatch.cover([size[0].div_ceil(width), size[1].div_ceil(LANES)]);
}
