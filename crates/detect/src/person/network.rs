//! Runs any network that takes one RGB image and gives one mask.

use std::path::Path;

use frame::PerAxis;
use rten::Value;
use rten_tensor::prelude::*;

use crate::network::{self, Cause, Runtime};
use crate::picture::{Picture, unit};

/// For a network that leaves its size open: that of MediaPipe's, and one that can be halved six times.
const OPEN_SIZES: [PerAxis<usize>; 2] = [[256, 144], [256, 256]];
const MAX_SIDE: usize = 2048;
/// Up to this, a value only overshoots.
const MAX_VALUE: f32 = 2.5;

pub struct MaskNetwork {
    runtime: Runtime,
    pub input_size: PerAxis<usize>,
    pub output_size: PerAxis<usize>,
    has_channels_last: bool,
}

impl MaskNetwork {
    pub fn load(path: &Path) -> Result<Self, Cause> {
        let file = network::read(path)?;
        let inputs = Vec::from_iter(file.graph.image_inputs());
        let ([input], [output]) = (&inputs[..], &file.graph.output[..]) else {
            let inputs = inputs.len();
            let outputs = file.graph.output.len();
            return Err(format!(
                "it has {inputs} inputs and {outputs} outputs, and must take one RGB image and give one mask"
            )
            .into());
        };
        let (sides, has_channels_last) = match input.shape()[..] {
            [] => ([None; 2], false),
            [_, height, width, Some(3)] => ([width, height], true),
            [_, Some(3) | None, height, width] => ([width, height], false),
            _ => return Err("its input is no RGB image of the shape 1×3×H×W or 1×H×W×3".into()),
        };
        if sides.iter().flatten().any(|&side| side > MAX_SIDE) {
            return Err(format!("its input is past the limit of {MAX_SIDE} pixels a side").into());
        }
        let mut network = Self {
            runtime: Runtime::new(&file, &[&output.name], 1)?,
            input_size: [0; 2],
            output_size: [0; 2],
            has_channels_last,
        };
        // A model that loads may still fail to run.
        let mut try_size = |open: PerAxis<usize>| {
            network.input_size = [0, 1].map(|axis| sides[axis].unwrap_or(open[axis]));
            network.run(&Picture::black(network.input_size))
        };
        let (size, _) = try_size(OPEN_SIZES[0]).or_else(|_| try_size(OPEN_SIZES[1]))?;
        network.output_size = size;
        Ok(network)
    }

    /// The values of the mask, from 0 to 1.
    pub fn confidence(&self, picture: &Picture) -> Result<Vec<f32>, Cause> {
        let (size, values) = self.run(picture)?;
        if size != self.output_size {
            return Err("its output changes its size".into());
        }
        Ok(values)
    }

    fn run(&self, picture: &Picture) -> Result<(PerAxis<usize>, Vec<f32>), Cause> {
        let [width, height] = picture.size;
        let mut floats = Vec::with_capacity(3 * width * height);
        let input = if self.has_channels_last {
            floats.extend(picture.pixels().flatten().map(unit));
            Value::from_shape([1, height, width, 3], floats)?
        } else {
            for plane in &picture.planes {
                floats.extend(plane.iter().copied().map(unit));
            }
            Value::from_shape([1, 3, height, width], floats)?
        };
        let output = self.runtime.run(input)?.remove(0);
        let shape = output.shape().to_vec();
        let sides = Vec::from_iter(shape.iter().copied().filter(|&side| side != 1));
        let [height @ 2..=MAX_SIDE, width @ 2..=MAX_SIDE] = sides[..] else {
            return Err(
                format!("its output has the shape {shape:?}, which is not one mask").into(),
            );
        };
        let mut values = network::floats(output)?;
        // Clamped, a mask from 0 to 255 would make a person of the faintest doubt.
        if let Some(value) = values.iter().find(|value| value.abs() > MAX_VALUE) {
            return Err(format!("its mask has the value {value}, and must be from 0 to 1").into());
        }
        for value in &mut values {
            *value = value.clamp(0.0, 1.0);
        }
        Ok(([width, height], values))
    }
}
