//! Gives each image of a plan a texture, and reuses those whose image is no longer needed.

use std::collections::HashSet;

use crate::plan::{Image, Plan, Step};

/// One of a stream's textures. Each has room for a whole frame, so a change of setting that
/// resizes an image needs no new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub transposed: bool,
    pub layers: u32,
    /// Tells slots of one shape apart.
    serial: usize,
}

pub struct Slots<'a> {
    plan: &'a Plan,
    /// For each image, the last step that reads it.
    last_reader: Vec<Option<Image>>,
    homes: Vec<Option<Slot>>,
    busy: HashSet<Slot>,
}

impl<'a> Slots<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let mut last_reader = vec![None; plan.steps().count()];
        for (reader, step) in plan.steps() {
            for source in step.sources() {
                last_reader[source.index()] = Some(reader);
            }
        }
        Self {
            plan,
            homes: vec![None; last_reader.len()],
            last_reader,
            busy: HashSet::new(),
        }
    }

    /// The sources and result of each pass of the step that makes `image`.
    pub fn assign(&mut self, image: Image, step: &Step, transposes: bool) -> Vec<Vec<Slot>> {
        let sources = step.sources();
        let mut first_pass: Vec<Slot> = (sources.iter())
            .filter_map(|source| self.homes[source.index()])
            .collect();
        let layers = self.plan.sizes(image).len() as u32;
        if transposes {
            // The first pass is done with the sources, so the second may overwrite them.
            self.release(&sources, image);
            let between = self.first_free(true, layers);
            first_pass.push(between);
            vec![first_pass, vec![between, self.occupy(image, layers)]]
        } else {
            first_pass.extend((layers > 0).then(|| self.occupy(image, layers)));
            self.release(&sources, image);
            vec![first_pass]
        }
    }

    fn first_free(&self, transposed: bool, layers: u32) -> Slot {
        let mut slot = Slot {
            transposed,
            layers,
            serial: 0,
        };
        while self.busy.contains(&slot) {
            slot.serial += 1;
        }
        slot
    }

    fn occupy(&mut self, image: Image, layers: u32) -> Slot {
        let slot = self.first_free(false, layers);
        self.busy.insert(slot);
        self.homes[image.index()] = Some(slot);
        slot
    }

    fn release(&mut self, sources: &[Image], reader: Image) {
        for source in sources {
            if self.last_reader[source.index()] == Some(reader)
                && let Some(slot) = self.homes[source.index()]
            {
                self.busy.remove(&slot);
            }
        }
    }
}
