//! Gives each image of a plan a texture, and reuses those whose image is no longer needed.

use std::collections::HashMap;

use crate::plan::{Image, Step};

/// Identifies one of a stream's textures. Each has room for a whole frame, so a change of setting
/// that resizes an image needs no new texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slot {
    pub transposed: bool,
    /// Zero for the default slot: a single texel, for bindings that a pass does not read.
    pub layers: u32,
    /// Tells apart slots that are otherwise equal.
    serial: usize,
}

#[derive(Default)]
pub struct Slots {
    /// For each image, the last step that reads it.
    last_reader: HashMap<Image, Image>,
    /// The images that a later step still reads.
    live: HashMap<Image, Slot>,
}

impl Slots {
    pub fn new(steps: &[(Image, &Step)]) -> Self {
        let mut slots = Self::default();
        for &(reader, step) in steps {
            (slots.last_reader).extend(step.sources().into_iter().map(|source| (source, reader)));
        }
        slots
    }

    pub fn get(&self, image: Image) -> Slot {
        self.live[&image]
    }

    pub fn first_free(&self, transposed: bool, layers: u32) -> Slot {
        let mut candidates = (0..).map(|serial| Slot {
            transposed,
            layers,
            serial,
        });
        let is_free = |slot: &Slot| !self.live.values().any(|used| used == slot);
        candidates.find(is_free).expect("there is no last serial")
    }

    pub fn allocate(&mut self, image: Image, layers: u32) -> Slot {
        self.live.insert(image, self.first_free(false, layers));
        self.get(image)
    }

    /// Frees the images whose last reader is the step that makes `result`.
    pub fn release_sources_of(&mut self, result: Image) {
        (self.live).retain(|image, _| self.last_reader.get(image) != Some(&result));
    }
}
