//! Gives each stored image a texture, and reuses those whose image is no longer needed.

use std::collections::HashMap;

use super::fusion::Fused;
use crate::gpu::shaders::READ_IMAGES;
use crate::plan::{Image, Plan};

/// Identifies one of a stream's textures. Each has room for a whole frame, so a change of setting
/// that resizes an image needs no new texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slot {
    pub transposed: bool,
    pub is_narrow: bool,
    /// Zero for a single texel, which fills a binding that a pass does not use.
    pub layers: u32,
    /// Tells apart slots that are otherwise equal.
    serial: usize,
}

/// The textures that a pass is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Images {
    /// The sources, and last the mask.
    pub read: [Slot; READ_IMAGES],
    pub result: Slot,
}

impl Default for Images {
    fn default() -> Self {
        // No texture may be bound for both reading and writing.
        let result = Slot {
            serial: 1,
            ..Slot::default()
        };
        Self {
            read: Default::default(),
            result,
        }
    }
}

pub struct Slots {
    is_narrow: bool,
    /// For each image, the index of the last pass that reads it.
    last_reader: HashMap<Image, usize>,
    /// The images that a later pass still reads.
    live: HashMap<Image, Slot>,
}

impl Slots {
    pub fn new(plan: &Plan, passes: &[Fused], is_narrow: bool) -> Self {
        let reads = passes.iter().enumerate().flat_map(|(index, pass)| {
            (pass.stored_sources(plan).into_iter().chain(pass.mask()))
                .map(move |image| (image, index))
        });
        Self {
            is_narrow,
            last_reader: reads.collect(),
            live: HashMap::new(),
        }
    }

    pub fn sources_of(&self, plan: &Plan, pass: &Fused) -> Images {
        let mut images = Images::default();
        let mask = pass.mask().map(|mask| (READ_IMAGES - 1, mask));
        for (binding, image) in pass
            .stored_sources(plan)
            .into_iter()
            .enumerate()
            .chain(mask)
        {
            images.read[binding] = self.live[&image];
        }
        images
    }

    pub fn first_free(&self, transposed: bool, layers: usize) -> Slot {
        let mut candidates = (0..).map(|serial| Slot {
            transposed,
            is_narrow: self.is_narrow,
            layers: layers as u32,
            serial,
        });
        let is_free = |slot: &Slot| !self.live.values().any(|used| used == slot);
        candidates.find(is_free).expect("there is no last serial")
    }

    pub fn allocate(&mut self, image: Image, layers: usize) -> Slot {
        self.live.insert(image, self.first_free(false, layers));
        self.live[&image]
    }

    /// Frees the images whose last reader is the pass at `index`.
    pub fn release_after(&mut self, index: usize) {
        (self.live).retain(|image, _| self.last_reader.get(image) != Some(&index));
    }
}
