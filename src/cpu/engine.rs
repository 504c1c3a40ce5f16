//! Runs a stream's program on a frame, on several threads.

use std::sync::Arc;

use parking_lot::Mutex;

use super::error::allocate;
use super::lower::{lower, lower_conversion};
use super::node::Context;
use super::opacity::is_opaque;
use super::partition::{Partition, useful_threads};
use super::pass::Destination;
use super::program::Program;
use super::ring::CacheLine;
use super::{Cpu, Error};
use crate::frame::{Conversion, Field, Layout, Plane};
use crate::plan::{Mask, Plan};

pub struct Engine {
    /// The layout of the output.
    layout: Layout,
    program: Option<Program>,
    /// A faster program for opaque frames, if the plan premultiplies.
    for_opaque: Option<Program>,
    /// The memory of all ring buffers of all threads.
    arena: Vec<CacheLine>,
    cpu: Arc<Cpu>,
}

impl Engine {
    pub fn new(cpu: Arc<Cpu>, layout: Layout) -> Self {
        Self {
            layout,
            program: None,
            for_opaque: None,
            arena: Vec::new(),
            cpu,
        }
    }

    /// Sets the plan for the frames from now on.
    pub fn load(&mut self, plan: &Plan) {
        let is_premultiplied =
            (plan.steps().iter()).any(|&(image, _)| plan[image].is_premultiplied);
        self.program = Some(lower(plan, false));
        self.for_opaque = is_premultiplied.then(|| lower(plan, true));
    }

    /// Loads a conversion in place of a plan. The conversion's target must be this engine's layout.
    pub fn load_conversion(&mut self, source: &Layout, conversion: &Conversion, interlaced: bool) {
        self.program = Some(lower_conversion(source, conversion, interlaced));
        self.for_opaque = None;
    }

    /// Every row must lie within `input`, and `output` gets the layout's default planes. `mask`
    /// is used only if the plan has a step for it.
    pub fn run(
        &mut self,
        input: &[u8],
        planes: &[Plane],
        mask: &Mask,
        output: &mut [u8],
    ) -> Result<(), Error> {
        let [width, height] = self.layout.size.map(|length| length as usize);
        let threads = useful_threads(self.cpu.workers.count(), width * height);
        let for_opaque = (self.for_opaque.as_ref())
            .filter(|_| is_opaque(&self.cpu, threads, &self.layout, input, planes[0]));
        let program @ Program { nodes, passes, .. } = for_opaque
            .or(self.program.as_ref())
            .expect("a plan is loaded first");
        let mut stores = vec![Vec::new(); nodes.len()];
        for (pass, freed) in passes {
            let mut store = Vec::new();
            let mut rows = match pass.destination {
                Destination::Output(field) => field_rows(&self.layout, field, output),
                Destination::Store { bytes, .. } => {
                    store = allocate(bytes)?;
                    vec![store.chunks_mut(pass.targets[0].row_bytes).collect()]
                }
            };
            let context = Context {
                level: self.cpu.level,
                nodes,
                input,
                planes,
                mask,
                stores: &stores,
            };
            let partition = Partition::new(&self.layout, program, pass, self.cpu.workers.count());
            let bands = partition.split(pass, &mut rows);
            let lines = partition.threads.min(bands.len()) * pass.lines();
            if self.arena.len() < lines {
                // Freeing the old arena first lowers the peak.
                self.arena = Vec::new();
                self.arena = allocate(lines)?;
            }
            let mut arenas = Vec::from_iter(self.arena[..lines].chunks_mut(pass.lines()));

            let bands = Mutex::new(bands.into_iter());
            self.cpu.workers.for_each(&mut arenas, |arena| {
                let next_band = || bands.lock().next();
                while let Some(band) = next_band() {
                    pass.write(&context, band, arena);
                }
            });
            freed.iter().for_each(|&id| stores[id] = Vec::new());
            if let Destination::Store { id, .. } = pass.destination {
                stores[id] = store;
            }
        }
        Ok(())
    }
}

/// For each plane of `frame`, the rows that belong to `field`.
fn field_rows<'a>(
    layout: &Layout,
    field: Field,
    mut frame: &'a mut [u8],
) -> Vec<Vec<&'a mut [u8]>> {
    let rows_of = |(index, plane): (usize, &Plane)| {
        let stride = plane.stride.unsigned_abs();
        let length = stride * layout.allocated_rows(index) as usize;
        let bytes = (frame.split_off_mut(..length)).expect("the frame has the default planes");
        let rows = bytes.chunks_mut(stride).skip(field.first_row as usize);
        rows.step_by(field.row_step as usize).collect()
    };
    layout.planes.iter().enumerate().map(rows_of).collect()
}
