//! Runs a stream's program on a frame, and shares the work among threads.

use std::sync::Arc;

use parking_lot::Mutex;

use super::band::Context;
use super::division::{Division, useful_threads};
use super::error::allocate;
use super::lower::{lower, lower_conversion};
use super::opacity::is_opaque;
use super::pass::Destination;
use super::program::Program;
use super::ring::Line;
use super::{Cpu, Error};
use crate::frame::{Conversion, Layout, Picture, Plane};
use crate::plan::{Mask, Plan, Step};

pub struct Engine {
    /// Of the output.
    layout: Layout,
    program: Option<Program>,
    /// A shorter one, if the plan weights colour by alpha.
    for_opaque: Option<Program>,
    /// Room for the rings of all threads.
    arena: Vec<Line>,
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
        let weights = |(_, step)| {
            matches!(
                step,
                &Step::Read {
                    weight_by_alpha: true,
                    ..
                }
            )
        };
        self.program = Some(lower(plan, false));
        self.for_opaque = plan.steps().any(weights).then(|| lower(plan, true));
    }

    /// In place of a plan. The conversion's target must be this engine's layout.
    pub fn load_conversion(&mut self, source: &Layout, conversion: &Conversion, interlaced: bool) {
        self.program = Some(lower_conversion(source, conversion, interlaced));
        self.for_opaque = None;
    }

    /// Every row must lie within `input`, and `output` gets the layout's default planes. `mask`
    /// counts only if the plan has a step for it.
    pub fn run(
        &mut self,
        input: &[u8],
        planes: &[Plane],
        mask: &Mask,
        output: &mut [u8],
    ) -> Result<(), Error> {
        let [width, height] = self.layout.size.map(|length| length as usize);
        let threads = useful_threads(self.cpu.crew.size(), width * height);
        let for_opaque = (self.for_opaque.as_ref())
            .filter(|_| is_opaque(&self.cpu, threads, &self.layout, input, planes[0]));
        let program @ Program { nodes, passes, .. } = for_opaque
            .or(self.program.as_ref())
            .expect("a plan is loaded first");
        let mut stores = vec![Vec::new(); nodes.len()];
        for (pass, spent) in passes {
            let mut store = Vec::new();
            let mut rows = match pass.destination {
                Destination::Output(picture) => picture_rows(&self.layout, picture, output),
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
            let division = Division::new(&self.layout, program, pass, self.cpu.crew.size());
            let bands = division.split(pass, &mut rows);
            let lines = division.threads.min(bands.len()) * pass.lines();
            if self.arena.len() < lines {
                // The old one goes first, so that there are never two.
                self.arena = Vec::new();
                self.arena = allocate(lines)?;
            }
            let mut arenas = Vec::from_iter(self.arena[..lines].chunks_mut(pass.lines()));

            let bands = Mutex::new(bands.into_iter());
            self.cpu.crew.share(&mut arenas, |arena| {
                let next_band = || bands.lock().next();
                while let Some(band) = next_band() {
                    pass.write(&context, band, arena);
                }
            });
            spent.iter().for_each(|&id| stores[id] = Vec::new());
            if let Destination::Store { id, .. } = pass.destination {
                stores[id] = store;
            }
        }
        Ok(())
    }
}

/// For each plane of `frame`, the rows that belong to `picture`.
fn picture_rows<'a>(
    layout: &Layout,
    picture: Picture,
    mut frame: &'a mut [u8],
) -> Vec<Vec<&'a mut [u8]>> {
    let rows_of = |(index, plane): (usize, &Plane)| {
        let stride = plane.stride.unsigned_abs();
        let length = stride * layout.allocated_rows(index) as usize;
        let bytes = (frame.split_off_mut(..length)).expect("the frame has the default planes");
        let rows = bytes.chunks_mut(stride).skip(picture.first_row as usize);
        rows.step_by(picture.row_step as usize).collect()
    };
    layout.planes.iter().enumerate().map(rows_of).collect()
}
