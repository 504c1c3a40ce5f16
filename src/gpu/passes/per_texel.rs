//! Parameters for the shaders that have an invocation for each texel of their result.

use bytemuck::Pod;

use super::{Dispatch, Shader, four, workgroups};
use crate::frame::{PerAxis, Size};
use crate::plan::{Formula, Image, MIN_DIVISOR, Operand, Operator, Reduction, Response, Tap};

pub fn taps(sizes: &[Size], taps: &[Vec<Tap>]) -> Dispatch {
    let entry = |tap: &Tap| {
        let [x, y] = tap.offset.map(i32::cast_unsigned);
        [x, y, tap.weight.to_bits(), 0]
    };
    let lists = taps.iter().map(|taps| taps.iter().map(entry).collect());
    with_lists(Shader::Taps, sizes, lists)
}

/// `sources` are the images in the order of their bindings.
pub fn pointwise(sizes: &[Size], formulas: &[Formula], sources: &[Image]) -> Dispatch {
    let operand = |Operand { scale, channel }: Operand| {
        let source = channel.and_then(|(image, _)| sources.iter().position(|&s| s == image));
        let channel = channel.map_or(0, |(_, channel)| channel as u32);
        [
            source.map_or(u32::MAX, |s| s as u32),
            channel,
            scale.to_bits(),
        ]
    };
    let entry = |&(operator, operands): &(Operator, [Operand; 2])| {
        let [[a0, a1, a2], [b0, b1, b2]] = operands.map(operand);
        [
            operator as u32,
            MIN_DIVISOR.to_bits(),
            a0,
            a1,
            a2,
            b0,
            b1,
            b2,
        ]
    };
    let lists = formulas.iter().map(|formula| {
        let first = [(Operator::Add, [formula.first; 2])];
        first.iter().chain(&formula.operations).map(entry).collect()
    });
    with_lists(Shader::Pointwise, sizes, lists)
}

/// Four of `ChannelList` in `image.wgsl`, followed by the entries of all lists.
fn with_lists<T: Pod>(
    shader: Shader,
    sizes: &[Size],
    lists: impl Iterator<Item = Vec<T>>,
) -> Dispatch {
    let mut entries = Vec::new();
    let channels = four(sizes.iter().zip(lists).map(|(&size, list)| {
        let start = entries.len() as u32;
        entries.extend(list);
        [size, [start, entries.len() as u32]]
    }));
    let mut dispatch = Dispatch::new(shader, &channels, workgroups(sizes, 1));
    dispatch.params.extend(bytemuck::cast_slice(&entries));
    dispatch
}

pub fn gradient(size: Size, response: Response) -> Dispatch {
    let response = match response {
        Response::Magnitude { gain } => [(gain as f32).to_bits(), 0],
        Response::Threshold { level } => [(level as f32).to_bits(), 1],
    };
    Dispatch::new(Shader::Gradient, &[size, response], workgroups(&[size], 1))
}

/// `geometry` is the start of `Subsample` in `subsample.wgsl`.
pub fn subsample(geometry: [PerAxis<u32>; 4], reduction: Reduction) -> Dispatch {
    let [size, source_size, subsampling, footprint] = geometry;
    let is_mean = [(reduction == Reduction::Mean).into(), 0];
    let params = [size, source_size, subsampling, footprint, is_mean];
    Dispatch::new(Shader::Subsample, &params, workgroups(&[size], 1))
}
