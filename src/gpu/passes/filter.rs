//! Parameters for `filter.wgsl`, and the two dispatches of `reduce.wgsl`.

use std::{array, iter};

use bytemuck::Zeroable;
use frame::{PerAxis, Size};

use super::params::{self, Dispatch};
use super::{LANES, WORKGROUP};
use crate::gpu::shaders::Variant;
use crate::plan::{Filter, Kernel, gaussian_exponent};

/// With a stronger reduction, a tile's source columns leave few results for its invocations.
const MAX_TILE_PITCH: f64 = 2.0;

/// A reduction's windows are split until it has this many invocations, which fill a large GPU.
const ENOUGH_INVOCATIONS: u32 = 1 << 17;
const MAX_SEGMENTS: u32 = 8;

/// Whether a tile pass can apply the filters. From a frame, its channels share their columns.
pub fn fits_tile(filters: &[PerAxis<Filter>], reads_frame: bool) -> bool {
    (filters.as_flattened().iter()).all(|filter| match filter {
        Filter::Convolve(_) => true,
        Filter::Resample(resampling) => !reads_frame && resampling.pitch() <= MAX_TILE_PITCH,
    })
}

/// Sets the filters along the given axes, and the sizes that they read and make.
pub fn set(dispatch: &mut Dispatch, sizes: &[Size], filters: &[PerAxis<Filter>]) {
    for (index, (&source_size, filters)) in sizes.iter().zip(filters).enumerate() {
        let described = filters.each_ref().map(|filter| describe(dispatch, filter));
        let channel = &mut dispatch.params.channels[index];
        (channel.filters, channel.source_size) = (described, source_size);
        channel.size = [0, 1].map(|axis| filters[axis].result_length(source_size[axis]));
    }
    dispatch.variant.only_convolves =
        (filters.as_flattened().iter()).all(|filter| matches!(filter, Filter::Convolve(_)));
}

fn describe(dispatch: &mut Dispatch, filter: &Filter) -> params::Filter {
    let resampling = match filter {
        Filter::Resample(resampling) => resampling,
        Filter::Convolve(window) => {
            let Variant {
                is_narrow,
                writes_frame,
                premultiplies,
                unpremultiplies,
                ..
            } = dispatch.variant;
            let is_rounded_at_once =
                is_narrow && writes_frame && !premultiplies && !unpremultiplies;
            let window = if is_rounded_at_once {
                &window.shortened()
            } else {
                window
            };
            // The last of four results starts three samples later, and the shader loads whole entries.
            let blocks = (window.weights.len() as u32 + LANES - 1).div_ceil(LANES);
            let mut weights = iter::repeat_n(&0.0, LANES as usize).chain(&window.weights);
            let entry =
                |_| array::from_fn(|_| weights.next().map_or(0, |weight: &f32| weight.to_bits()));
            return params::Filter {
                step: 1,
                origin: window.first,
                denominator: 1,
                radius: (-window.first).max(window.first + (LANES * blocks - LANES) as i32) as f32,
                weights: dispatch.append((0..=blocks).map(entry))[0],
                blocks,
                ..Zeroable::zeroed()
            };
        }
    };
    let (kind, radius, exponent) = match resampling.kernel {
        Kernel::Gaussian { sigma, radius } => (1, radius, gaussian_exponent(sigma)),
        Kernel::Box { width } => (2, (width + 1.0) / 2.0, 0.0),
        Kernel::Blocks => (3, resampling.pitch() + 1.0, 0.0),
    };
    params::Filter {
        kind,
        step: resampling.step,
        origin: resampling.origin,
        denominator: resampling.denominator,
        radius: radius as f32,
        exponent,
        ..Zeroable::zeroed()
    }
}

/// The sizes and filters of a dispatch that works down the columns: first the source's, and then
/// those of the first dispatch's transposed result.
pub fn down_columns(
    sizes: &[Size],
    filters: &[PerAxis<Filter>],
    is_second: bool,
) -> (Vec<Size>, Vec<PerAxis<Filter>>) {
    let each = |(&[width, height], [across, down]): (&Size, &PerAxis<Filter>)| match is_second {
        false => ([width, height], [Filter::identity(), down.clone()]),
        true => (
            [down.result_length(height), width],
            [Filter::identity(), across.clone()],
        ),
    };
    sizes.iter().zip(filters).map(each).unzip()
}

/// Sets the workgroups of `reduce.wgsl`, once the dispatch has its filters and planes.
pub fn split_windows(dispatch: &mut Dispatch) {
    for index in 0..dispatch.workgroups[2] as usize {
        let first = dispatch.params.planes[index].first_channel();
        let params::Channel { size, filters, .. } = dispatch.params.channels[first];
        let [quads, bands] =
            [size[0] * dispatch.interleaving(first), size[1]].map(|n| n.div_ceil(LANES));
        let wanted = (ENOUGH_INVOCATIONS / (quads * bands)).min(filters[1].radius as u32 / LANES);
        let segments = wanted.next_power_of_two().min(MAX_SEGMENTS);
        dispatch.params.planes[index].segments = segments;
        dispatch.cover([(quads * segments).div_ceil(WORKGROUP), bands]);
    }
}
