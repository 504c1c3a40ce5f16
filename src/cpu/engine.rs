//! Runs a stream's program on a frame, and shares the work among threads.

use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;

use super::band::Context;
use super::error::allocate;
use super::lower::lower;
use super::pass::{Band, Destination, Pass};
use super::program::Program;
use super::ring::Line;
use super::{Cpu, Error};
use crate::frame::{Layout, Picture, Plane};
use crate::plan::{Mask, Plan};

/// Stores and rings may take this many frames' worth of memory. Threads that would need more
/// stay idle, but for the first two.
const FRAMES_OF_MEMORY: usize = 3;

/// Fewer are filtered sooner than a thread wakes.
const LEAST_PIXELS_FOR_A_THREAD: usize = 1 << 15;

/// With several each, the others make up for a thread that is held up.
const MOST_BANDS_FOR_A_THREAD: usize = 4;

/// Bands are multiples of this, which holds whole batches of every plane.
const BAND_UNIT: usize = 8;

pub struct Engine {
    layout: Layout,
    program: Option<Program>,
    /// Room for the rings of each thread.
    arenas: Vec<Vec<Line>>,
    cpu: Arc<Cpu>,
}

impl Engine {
    pub fn new(cpu: Arc<Cpu>, layout: Layout) -> Self {
        Self {
            layout,
            program: None,
            arenas: vec![Vec::new(); cpu.threads()],
            cpu,
        }
    }

    /// Sets the plan for the frames from now on.
    pub fn load(&mut self, plan: &Plan) {
        self.program = Some(lower(plan));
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
        let Program { nodes, passes } = self.program.as_ref().expect("a plan is loaded first");
        let mut stores = vec![Vec::new(); nodes.len()];
        for (pass, spent) in passes {
            let mut store = Vec::new();
            let mut rows = match pass.destination {
                Destination::Output(picture) => picture_rows(&self.layout, picture, output),
                Destination::Store(id) => {
                    let row_bytes = pass.targets[0].row_bytes;
                    store = allocate(row_bytes * nodes[id].size[1])?;
                    vec![store.chunks_mut(row_bytes).collect()]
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
            let (threads, bands) = division(&self.layout, &context, pass, self.arenas.len());
            let bands = split(pass, &mut rows, bands);
            let arenas = &mut self.arenas[..threads.min(bands.len())];
            for arena in arenas.iter_mut().filter(|arena| arena.len() < pass.lines()) {
                drop(mem::take(arena));
                *arena = allocate(pass.lines())?;
            }

            let bands = Mutex::new(bands.into_iter());
            self.cpu.share(arenas, |arena| {
                let next_band = || bands.lock().next();
                while let Some(band) = next_band() {
                    pass.write(&context, band, arena);
                }
            });
            spent.iter().for_each(|&id| stores[id] = Vec::new());
            if let Destination::Store(id) = pass.destination {
                stores[id] = store;
            }
        }
        Ok(())
    }
}

/// How many threads and bands a pass is worth.
fn division(layout: &Layout, context: &Context, pass: &Pass, threads: usize) -> (usize, usize) {
    let nodes = || pass.nodes(context.nodes);
    let pixels = nodes().map(|node| node.size[0] * node.size[1]).max();
    let stored: usize = context.stores.iter().map(Vec::len).sum();
    let memory = (FRAMES_OF_MEMORY * layout.bytes).saturating_sub(stored);
    let threads = threads
        .min((memory / (pass.lines() * size_of::<Line>())).max(2))
        .min((pixels.unwrap_or(0) / LEAST_PIXELS_FOR_A_THREAD).max(1));

    // Each band makes the rows within reach again, so it should be several times as high.
    let reach = nodes().map(|node| node.reach).max().unwrap_or(0);
    let each = layout.size[1] as usize / (threads * 8 * reach.max(BAND_UNIT));
    match threads {
        1 => (1, 1),
        _ => (threads, threads * each.clamp(1, MOST_BANDS_FOR_A_THREAD)),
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

/// Up to `count` bands of about the same height.
fn split<'a, 'row>(
    pass: &Pass,
    planes: &'a mut [Vec<&'row mut [u8]>],
    count: usize,
) -> Vec<Band<'a, 'row>> {
    let height = planes[0].len();
    let band_height = height.div_ceil(count).max(1).next_multiple_of(BAND_UNIT);
    let mut shares: Vec<_> = (planes.iter_mut().zip(&pass.targets))
        .map(|(rows, target)| rows.chunks_mut(band_height / target.subsampling))
        .collect();
    let band = |first: usize| Band {
        rows: first..height.min(first + band_height),
        planes: (shares.iter_mut().map(|s| s.next().unwrap_or_default())).collect(),
    };
    (0..height).step_by(band_height).map(band).collect()
}
