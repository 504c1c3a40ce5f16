//! Runs a stream's plan on a frame, by the fastest means that the frame allows.

use std::sync::Arc;

use frame::{Conversion, Field, Layout, Plane};

use super::area::Area;
use super::error::allocate;
use super::fixed_point::FixedPoint;
use super::lower::{lower, lower_conversion};
use super::opacity::is_opaque;
use super::program::Program;
use super::ring::CacheLine;
use super::{Cpu, Error};
use crate::plan::{Mask, Plan, Step};

enum Method {
    Stages(Program),
    FixedPoint(FixedPoint),
}

pub struct Engine {
    /// The layout of the output.
    layout: Layout,
    method: Option<Method>,
    /// A faster method for opaque frames, if the plan premultiplies.
    for_opaque: Option<Method>,
    /// The plan's fields, if it writes them all under a mask.
    masked_fields: Vec<Field>,
    /// The memory of all stored channels, and of the ring buffers of all threads.
    arena: Vec<CacheLine>,
    /// Holds the result for a frame that is filtered in place, while its input is still needed.
    scratch: Vec<u8>,
    cpu: Arc<Cpu>,
}

impl Engine {
    pub fn new(cpu: Arc<Cpu>, layout: Layout) -> Self {
        Self {
            layout,
            method: None,
            for_opaque: None,
            masked_fields: Vec::new(),
            arena: Vec::new(),
            scratch: Vec::new(),
            cpu,
        }
    }

    /// Sets the plan for the frames from now on.
    pub fn load(&mut self, plan: &Plan) {
        let method = |for_opaque| match FixedPoint::new(plan, for_opaque) {
            Some(fixed_point) => Method::FixedPoint(fixed_point),
            None => Method::Stages(lower(plan, for_opaque)),
        };
        let steps = plan.steps();
        let is_premultiplied = steps.iter().any(|&(image, _)| plan[image].is_premultiplied);
        let masked_field = |&(_, step): &(_, &Step)| match *step {
            Step::Write { field, mask, .. } => Some(mask.and(Some(field))),
            _ => None,
        };
        self.method = Some(method(false));
        self.for_opaque = is_premultiplied.then(|| method(true));
        self.masked_fields =
            (steps.iter().filter_map(masked_field).collect::<Option<_>>()).unwrap_or_default();
    }

    /// Loads a conversion in place of a plan. The conversion's target must be this engine's layout.
    pub fn load_conversion(&mut self, source: &Layout, conversion: &Conversion, interlaced: bool) {
        self.method = Some(Method::Stages(lower_conversion(
            source, conversion, interlaced,
        )));
        (self.for_opaque, self.masked_fields) = Default::default();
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
        let Some(area) = self.small_area(mask) else {
            return self.write(input, planes, mask, &Area::ALL, output);
        };
        self.copy(&Area::ALL, input, planes, output);
        self.write(input, planes, mask, &area, output)
    }

    /// Whether `mask` leaves so much of the frame alone that [`Self::run_in_place`] is faster.
    pub fn prefers_in_place(&self, mask: &Mask) -> bool {
        self.small_area(mask).is_some()
    }

    /// Filters a frame that has the default planes. After an error, it is as it was.
    pub fn run_in_place(&mut self, frame: &mut [u8], mask: &Mask) -> Result<(), Error> {
        let area = self.small_area(mask).unwrap_or(Area::ALL);
        let mut scratch = match std::mem::take(&mut self.scratch) {
            none if none.is_empty() => allocate(self.layout.bytes)?,
            scratch => scratch,
        };
        let planes = self.layout.planes.clone();
        self.write(frame, &planes, mask, &area, &mut scratch)?;
        self.copy(&area, &scratch, &planes, frame);
        self.scratch = scratch;
        Ok(())
    }

    fn small_area(&self, mask: &Mask) -> Option<Area> {
        if self.masked_fields.is_empty() {
            return None;
        }
        Area::of_mask(&self.layout, mask)
    }

    fn copy(&self, area: &Area, input: &[u8], planes: &[Plane], output: &mut [u8]) {
        for &field in &self.masked_fields {
            area.copy(&self.cpu, &self.layout, field, input, planes, output);
        }
    }

    fn write(
        &mut self,
        input: &[u8],
        planes: &[Plane],
        mask: &Mask,
        area: &Area,
        output: &mut [u8],
    ) -> Result<(), Error> {
        let (cpu, layout) = (&*self.cpu, &self.layout);
        let for_opaque =
            (self.for_opaque.as_ref()).filter(|_| is_opaque(cpu, layout, input, planes[0]));
        match (for_opaque.or(self.method.as_ref())).expect("a plan is loaded first") {
            Method::FixedPoint(fixed_point) => fixed_point.run(cpu, layout, input, planes, output),
            Method::Stages(program) => {
                let context = program.context(cpu.level, input, planes, mask);
                program.run(cpu, layout, context, area, &mut self.arena, output)?;
            }
        }
        Ok(())
    }
}
