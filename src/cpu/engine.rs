//! Runs a stream's plan on its frames, by the fastest means that each allows.

use std::sync::Arc;

use frame::{Conversion, Field, Layout, Plane};
use parking_lot::Mutex;

use super::area::Area;
use super::error::allocate;
use super::lower::{lower, lower_conversion};
use super::opacity::is_opaque;
use super::processor::Team;
use super::program::Program;
use super::ring::CacheLine;
use super::{Cpu, Error};
use crate::plan::{Mask, Plan, Step};

pub struct Engine {
    stream: Arc<Stream>,
    programs: Option<Arc<Programs>>,
    /// Holds the result for a frame that is filtered in place, while its input is still needed.
    scratch: Vec<u8>,
    cpu: Arc<Cpu>,
}

struct Stream {
    /// That of the input.
    layout: Layout,
    /// To the output, if that has another format.
    conversion: Option<Conversion>,
    /// Those that no frame is using. Each has room for a frame's stored channels and ring buffers.
    arenas: Mutex<Vec<Vec<CacheLine>>>,
}

struct Programs {
    general: Program,
    /// A faster one for opaque frames, if the plan premultiplies.
    for_opaque: Option<Program>,
    /// The plan's fields, if it writes them all under a mask and in the input's format.
    masked_fields: Vec<Field>,
}

impl Engine {
    pub fn new(cpu: Arc<Cpu>, layout: Layout, conversion: Option<Conversion>) -> Self {
        Self {
            stream: Arc::new(Stream {
                layout,
                conversion,
                arenas: Mutex::default(),
            }),
            programs: None,
            scratch: Vec::new(),
            cpu,
        }
    }

    pub fn converts(&self) -> bool {
        self.stream.conversion.is_some()
    }

    /// Sets the plan for the jobs from now on.
    pub fn load(&mut self, plan: &Plan) {
        let program = |for_opaque| lower(plan, self.stream.conversion.as_ref(), for_opaque);
        let steps = plan.steps();
        let is_premultiplied = steps.iter().any(|&(image, _)| plan[image].is_premultiplied);
        let masked_field = |&(_, step): &(_, &Step)| match *step {
            Step::Write { field, mask, .. } => Some(mask.and(Some(field))),
            _ => None,
        };
        let masked_fields: Option<_> = steps.iter().filter_map(masked_field).collect();
        self.programs = Some(Arc::new(Programs {
            general: program(false),
            for_opaque: is_premultiplied.then(|| program(true)),
            masked_fields: masked_fields
                .filter(|_| !self.converts())
                .unwrap_or_default(),
        }));
    }

    /// Lets the jobs from now on only convert.
    pub fn load_conversion(&mut self, interlaced: bool) {
        self.programs = self.stream.conversion.as_ref().map(|conversion| {
            Arc::new(Programs {
                general: lower_conversion(&self.stream.layout, conversion, interlaced),
                for_opaque: None,
                masked_fields: Vec::new(),
            })
        });
    }

    /// The work on one frame. Several jobs can run at once, on any threads.
    pub fn job(&self) -> Job {
        Job {
            stream: Arc::clone(&self.stream),
            programs: self.programs.clone().expect("a plan is loaded first"),
            team: Team::new(Arc::clone(&self.cpu)),
        }
    }

    /// Whether `mask` leaves so much of the frame alone that [`Self::run_in_place`] is faster.
    pub fn prefers_in_place(&self, mask: &Mask) -> bool {
        self.job().small_area(mask).is_some()
    }

    /// Filters a frame that has the default planes. After an error, it is as it was.
    pub fn run_in_place(&mut self, frame: &mut [u8], mask: &Mask) -> Result<(), Error> {
        let Layout { bytes, planes, .. } = &self.stream.layout;
        if self.scratch.is_empty() {
            self.scratch = allocate(*bytes)?;
        }
        let mut job = self.job();
        job.team.wait_for_threads();
        let area = job.small_area(mask).unwrap_or(Area::ALL);
        job.write(frame, planes, mask, &area, &mut self.scratch)?;
        job.copy(&area, &self.scratch, planes, frame);
        Ok(())
    }
}

pub struct Job {
    stream: Arc<Stream>,
    programs: Arc<Programs>,
    team: Team,
}

impl Job {
    pub fn limit_threads(&mut self, limit: usize) {
        self.team.limit = limit;
    }

    /// Every row must lie within `input`, and `output` gets its layout's default planes. `mask`
    /// is used only if the plan has a step for it.
    pub fn run(
        mut self,
        input: &[u8],
        planes: &[Plane],
        mask: &Mask,
        output: &mut [u8],
    ) -> Result<(), Error> {
        self.team.wait_for_threads();
        let Some(area) = self.small_area(mask) else {
            return self.write(input, planes, mask, &Area::ALL, output);
        };
        self.copy(&Area::ALL, input, planes, output);
        self.write(input, planes, mask, &area, output)
    }

    fn small_area(&self, mask: &Mask) -> Option<Area> {
        if self.programs.masked_fields.is_empty() {
            return None;
        }
        Area::of_mask(&self.stream.layout, mask)
    }

    fn copy(&self, area: &Area, input: &[u8], planes: &[Plane], output: &mut [u8]) {
        for &field in &self.programs.masked_fields {
            area.copy(
                &self.team,
                &self.stream.layout,
                field,
                input,
                planes,
                output,
            );
        }
    }

    fn write(
        &self,
        input: &[u8],
        planes: &[Plane],
        mask: &Mask,
        area: &Area,
        output: &mut [u8],
    ) -> Result<(), Error> {
        let Stream {
            layout,
            conversion,
            arenas,
        } = &*self.stream;
        let program = match &self.programs.for_opaque {
            Some(program) if is_opaque(&self.team, layout, input, planes[0]) => program,
            _ => &self.programs.general,
        };
        let context = program.context(self.team.cpu.level, input, planes, mask);
        let target = conversion
            .as_ref()
            .map_or(layout, |conversion| &conversion.target);
        let mut arena = arenas.lock().pop().unwrap_or_default();
        program.run(&self.team, target, context, area, &mut arena, output)?;
        arenas.lock().push(arena);
        Ok(())
    }
}
