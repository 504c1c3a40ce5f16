//! Turns a plan's steps into shader dispatches, as plain data.

mod convert;
mod filter;
mod frame;
mod mask;
mod mean;
mod pixelwise;
mod slots;

pub use mask::mask_bytes;
pub use slots::Slot;

use super::shaders::Shader;
use crate::frame::{Conversion, Size};
use crate::plan::{Plan, Step};
use slots::Slots;

/// Samples in a texel. Also the side of the blocks in which images are transposed.
pub const LANES: u32 = 4;

/// `TILE` in `image.wgsl`.
const TILE: Size = [8, 16];

pub struct Dispatch {
    pub shader: Shader,
    pub params: Vec<u8>,
    pub workgroups: [u32; 3],
}

pub struct Pass {
    pub dispatch: Dispatch,
    /// The sources, then the result.
    pub images: Vec<Slot>,
}

pub fn lower(plan: &Plan, conversion: Option<&Conversion>) -> Vec<Pass> {
    let mut slots = Slots::new(plan);
    let mut passes = Vec::new();
    for (image, step) in plan.steps() {
        let dispatches = dispatches(plan, step, plan.sizes(image));
        let mut images = slots.assign(image, step, dispatches.len() == 2);
        if let Step::Write { mask: None, .. }
        | Step::Paint {
            foreground: None, ..
        } = step
        {
            // The second binding needs a texture even when it is not read.
            let source = images[0][0];
            images[0].insert(1, source);
        }
        let pairs = dispatches.into_iter().zip(images);
        passes.extend(pairs.map(|(dispatch, images)| Pass { dispatch, images }));
    }
    passes.extend(conversion.map(|conversion| Pass {
        dispatch: convert::dispatch(plan.layout(), conversion),
        images: Vec::new(),
    }));
    passes
}

/// One dispatch, or two that each work down the columns and transpose their result.
fn dispatches(plan: &Plan, step: &Step, sizes: &[Size]) -> Vec<Dispatch> {
    let layout = plan.layout();
    match step {
        &Step::Read {
            picture,
            weight_by_alpha,
        } => vec![frame::read(plan, picture, weight_by_alpha)],
        &Step::Mask { picture } => vec![mask::dispatch(layout, picture, sizes[0])],
        &Step::Write {
            picture,
            divide_by_alpha,
            mask,
            ..
        } => vec![frame::write(
            layout,
            picture,
            divide_by_alpha,
            mask.is_some(),
        )],
        Step::Separable { source, filters } => {
            filter::both_axes(plan.sizes(*source), filters).into()
        }
        Step::Mean { widths, .. } => mean::both_axes(sizes, widths).into(),
        Step::Taps { taps, .. } => vec![pixelwise::taps(sizes, taps)],
        Step::Unsharp { amount, .. } => vec![pixelwise::unsharp(layout, sizes, *amount)],
        Step::Luma { weights, .. } => vec![pixelwise::luma(sizes[0], weights)],
        Step::Edges { response, .. } => vec![pixelwise::edges(sizes[0], *response)],
        Step::Paint {
            background,
            foreground,
            ..
        } => {
            let foreground = foreground.as_ref().map(|(coat, _)| coat);
            vec![pixelwise::paint(layout, sizes, background, foreground)]
        }
    }
}

/// Enough workgroups for every channel, when an invocation makes `rows` rows of one texel.
fn cover(sizes: &[Size], rows: u32) -> [u32; 3] {
    let largest = |axis: usize| sizes.iter().map(|size| size[axis]).max().unwrap_or(0);
    [
        largest(0).div_ceil(LANES * TILE[0]),
        largest(1).div_ceil(rows * TILE[1]),
        sizes.len() as u32,
    ]
}

/// The shaders' arrays of channels and planes always have four entries.
fn four<T: bytemuck::Zeroable>(items: impl IntoIterator<Item = T>) -> [T; 4] {
    let mut items = items.into_iter();
    std::array::from_fn(|_| items.next().unwrap_or_else(T::zeroed))
}
