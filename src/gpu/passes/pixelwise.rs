//! Parameters for the shaders that have an invocation for each texel of their result.

use bytemuck::{Pod, Zeroable};

use super::{Dispatch, Shader, cover, four};
use crate::frame::{ALPHA, Layout, PerAxis, Size};
use crate::plan::{Coat, Response, Tap};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TapsChannel {
    size: Size,
    first_tap: u32,
    end_tap: u32,
}

pub fn taps(sizes: &[Size], taps: &[Vec<Tap>]) -> Dispatch {
    let mut end_tap = 0;
    let channels = four(sizes.iter().zip(taps).map(|(&size, taps)| {
        let first_tap = end_tap;
        end_tap += taps.len() as u32;
        TapsChannel {
            size,
            first_tap,
            end_tap,
        }
    }));
    let mut dispatch = dispatch(Shader::Taps, &channels, sizes);
    for tap in taps.iter().flatten() {
        let [x, y] = tap.offset.map(i32::cast_unsigned);
        let entry = [x, y, tap.weight.to_bits(), 0];
        dispatch.params.extend(bytemuck::bytes_of(&entry));
    }
    dispatch
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct UnsharpChannel {
    size: Size,
    amount: f32,
    weighted: u32,
}

pub fn unsharp(layout: &Layout, sizes: &[Size], amount: f64) -> Dispatch {
    let channels = (sizes.iter().enumerate()).map(|(channel, &size)| UnsharpChannel {
        size,
        amount: if channel == ALPHA { 0.0 } else { amount as f32 },
        weighted: layout.format.has_alpha().into(),
    });
    dispatch(Shader::Unsharp, &four(channels), sizes)
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Luma {
    weights: [f32; 4],
    size: Size,
    channels: u32,
    padding: u32,
}

pub fn luma(size: Size, weights: &[f64]) -> Dispatch {
    let params = Luma {
        weights: four(weights.iter().map(|&weight| weight as f32)),
        size,
        channels: weights.len() as u32,
        padding: 0,
    };
    dispatch(Shader::Luma, &params, &[size])
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Edges {
    size: Size,
    gain_or_level: f32,
    is_threshold: u32,
}

pub fn edges(size: Size, response: Response) -> Dispatch {
    let (gain_or_level, is_threshold) = match response {
        Response::Magnitude { gain } => (gain as f32, 0),
        Response::Threshold { level } => (level as f32, 1),
    };
    let params = Edges {
        size,
        gain_or_level,
        is_threshold,
    };
    dispatch(Shader::Edges, &params, &[size])
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PaintChannel {
    size: Size,
    subsampling: PerAxis<u32>,
    background: [f32; 2],
    foreground: [f32; 2],
}

pub fn paint(
    layout: &Layout,
    sizes: &[Size],
    background: &Coat,
    foreground: Option<&Coat>,
) -> Dispatch {
    let of_channel = |coat: &Coat, channel: usize| match coat.codes.get(channel) {
        Some(&code) => [code as f32, coat.opacity as f32],
        None => [0.0; 2],
    };
    let channels = (0..sizes.len()).map(|channel| PaintChannel {
        size: sizes[channel],
        subsampling: layout.format.components[channel].subsampling,
        background: of_channel(background, channel),
        foreground: foreground.map_or([0.0; 2], |coat| of_channel(coat, channel)),
    });
    dispatch(Shader::Paint, &four(channels), sizes)
}

fn dispatch(shader: Shader, params: &impl Pod, sizes: &[Size]) -> Dispatch {
    Dispatch {
        shader,
        params: bytemuck::bytes_of(params).to_vec(),
        workgroups: cover(sizes, 1),
    }
}
