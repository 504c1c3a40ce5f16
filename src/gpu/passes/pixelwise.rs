//! Parameters for the shaders that have an invocation for each texel of their result.

use bytemuck::{Pod, Zeroable};

use super::{Dispatch, Shader, cover, four};
use crate::frame::{Layout, PerAxis, Size};
use crate::plan::Coat;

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
    gain: f32,
    padding: u32,
}

pub fn edges(size: Size, gain: f64) -> Dispatch {
    let params = Edges {
        size,
        gain: gain as f32,
        padding: 0,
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

pub fn paint(layout: &Layout, sizes: &[Size], background: &Coat, foreground: &Coat) -> Dispatch {
    let of_channel = |coat: &Coat, channel: usize| match coat.codes.get(channel) {
        Some(&code) => [code as f32, coat.opacity as f32],
        None => [0.0; 2],
    };
    let channels = (0..sizes.len()).map(|channel| PaintChannel {
        size: sizes[channel],
        subsampling: layout.format.components[channel].subsampling,
        background: of_channel(background, channel),
        foreground: of_channel(foreground, channel),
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
