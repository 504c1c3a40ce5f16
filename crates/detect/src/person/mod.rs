//! Makes a mask that is white on people.
//!
//! The [`MaskNetwork`] gives a confidence for each cell of a coarse grid. A [`Steadier`] keeps that
//! from flickering, and `outline` moves its edge onto the nearest edge of the frame.

mod fit;
mod network;
mod outline;
mod steadier;

use std::path::Path;

use fearless_simd::{Level, dispatch};
use frame::{Edges, PerAxis, Size};
use network::MaskNetwork;
use outline::Outline;
use steadier::Steadier;

use crate::Error;
use crate::models::Purpose;
use crate::picture::oriented;
use crate::sample::SearchedFrame;

/// Takes the frames of one video in order.
pub struct Segmenter {
    network: MaskNetwork,
    steadier: Steadier,
    outline: Outline,
}

impl Segmenter {
    /// Loads an ONNX file that takes one RGB image and gives one mask, both from 0 to 1.
    pub fn open(model: &Path) -> Result<Self, Error> {
        let unusable = |cause| Error::Model(Purpose::Person, model.into(), cause);
        Ok(Self {
            network: MaskNetwork::load(model).map_err(unusable)?,
            steadier: Steadier::default(),
            outline: Outline::default(),
        })
    }

    /// Makes the next mask independent of the frames so far.
    pub fn forget(&mut self) {
        self.steadier = Steadier::default();
    }

    /// Returns the size and the rows of a mask that is to be stretched over the stored frame.
    pub fn mask(&mut self, frame: &SearchedFrame) -> Result<(Size, Vec<u8>), Error> {
        let orientation = frame.orientation;
        let sample = |upright: PerAxis<usize>| {
            let whole = Edges::of_frame(frame.layout.size);
            frame.sample(whole, orientation.transpose(upright))
        };
        let MaskNetwork {
            input_size,
            output_size,
            ..
        } = self.network;
        let picture = sample(output_size);
        if dispatch!(Level::new(), _ => self.steadier.needs_network(&picture)) {
            // The model takes a stretched picture better than one with borders.
            let input = (input_size != output_size).then(|| sample(input_size));
            let input = input.as_ref().unwrap_or(&picture).oriented(orientation);
            let upright = self.network.confidence(&input);
            let upright = upright.map_err(|cause| Error::Inference(Purpose::Person, cause))?;
            let confidence = oriented(&upright, output_size, orientation.inverse());
            dispatch!(Level::new(), _ => self.steadier.advance(&picture, &confidence));
        }
        Ok(self.outline.draw(frame, &self.steadier.grid))
    }
}
