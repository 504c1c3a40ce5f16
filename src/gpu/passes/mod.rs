//! Turns a plan's steps into shader dispatches, as plain data.

mod convert;
mod filter;
mod frame;
mod mask;
mod mean;
mod per_texel;
mod slots;

pub use mask::{mask_byte_count, mask_bytes};
pub use slots::Slot;

use super::shaders::Shader;
use crate::frame::{Conversion, Size};
use crate::plan::{ImageType, Plan, Step};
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

impl Dispatch {
    fn new(shader: Shader, params: &impl bytemuck::Pod, workgroups: [u32; 3]) -> Self {
        let params = bytemuck::bytes_of(params).to_vec();
        Self {
            shader,
            params,
            workgroups,
        }
    }
}

pub struct Pass {
    pub dispatch: Dispatch,
    /// The sources, then the result.
    pub images: Vec<Slot>,
}

pub fn lower(plan: &Plan, conversion: Option<&Conversion>) -> Vec<Pass> {
    let steps = plan.steps();
    let (mut slots, mut passes) = (Slots::new(&steps), Vec::new());
    for (image, step) in steps {
        let mut images = Vec::from_iter(step.sources().into_iter().map(|source| slots.get(source)));
        // These shaders have a fixed number of source bindings, however many they read.
        match step {
            Step::Pointwise(_) => images.resize(3, Slot::default()),
            Step::Write { .. } => images.resize(2, Slot::default()),
            _ => {}
        }
        let layers = plan[image].sizes.len() as u32;
        let mut dispatches = dispatches(plan, step, &plan[image]);
        let dispatch = dispatches.pop().expect("every step has a dispatch");
        if let Some(dispatch) = dispatches.pop() {
            let transposed = slots.first_free(true, layers);
            images.push(transposed);
            passes.push(Pass { dispatch, images });
            // The second pass may overwrite the source, since only the first reads it.
            slots.release_sources_of(image);
            images = vec![transposed];
        }
        images.extend((layers > 0).then(|| slots.allocate(image, layers)));
        slots.release_sources_of(image);
        passes.push(Pass { dispatch, images });
    }
    passes.extend(conversion.map(|conversion| Pass {
        dispatch: convert::dispatch(&plan.layout, conversion),
        images: Vec::new(),
    }));
    passes
}

/// One dispatch, or two that each work down the columns and transpose their result.
fn dispatches(plan: &Plan, step: &Step, result: &ImageType) -> Vec<Dispatch> {
    let (layout, sizes) = (&plan.layout, &result.sizes);
    let dispatch = match *step {
        Step::Separable(source, ref filters) => {
            return filter::both_axes(&plan[source].sizes, filters).into();
        }
        Step::Mean(_, ref windows) => return mean::both_axes(sizes, windows).into(),
        Step::Read(field) => frame::read(plan, field, result.is_premultiplied),
        Step::Mask(field) => mask::dispatch(layout, field, sizes[0]),
        Step::Taps(_, ref taps) => per_texel::taps(sizes, taps),
        Step::Gradient(_, response) => per_texel::gradient(sizes[0], response),
        Step::Pointwise(ref formulas) => per_texel::pointwise(sizes, formulas, &step.sources()),
        Step::Subsample(source, reduction, footprint) => {
            let (pixels, chroma) = (plan[source].sizes[0], layout.format.chroma_subsampling());
            per_texel::subsample([sizes[0], pixels, chroma, footprint], reduction)
        }
        Step::Write {
            field,
            source,
            mask,
        } => frame::write(layout, field, plan[source].is_premultiplied, mask.is_some()),
    };
    vec![dispatch]
}

/// Enough workgroups for every channel, when an invocation makes `rows` rows of one texel.
fn workgroups(sizes: &[Size], rows: u32) -> [u32; 3] {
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
