//! Times the parts of one frame's work with the GPU's own clock.

use std::fmt;
use std::time::Duration;

use wgpu::{BufferUsages, CommandEncoder, Features, QUERY_SET_MAX_QUERIES, QUERY_SIZE};

use super::{Error, Gpu, transfer};

pub const FEATURES: Features = Features::TIMESTAMP_QUERY
    .union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS)
    .union(Features::TIMESTAMP_QUERY_INSIDE_PASSES);

/// The name and time of each part.
pub type Laps = Vec<(String, Duration)>;

/// The default one does nothing.
#[derive(Default)]
pub struct Stopwatch(Option<Running>);

struct Running {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    host: wgpu::Buffer,
    /// For each timestamp, the part that it ends, if any.
    ends: Vec<Option<String>>,
}

impl Running {
    fn next(&mut self, ends: Option<fmt::Arguments>) -> (&wgpu::QuerySet, u32) {
        self.ends.push(ends.map(fmt::format));
        (&self.queries, self.ends.len() as u32 - 1)
    }
}

impl Stopwatch {
    /// It does nothing on an adapter without timestamps.
    pub fn new(gpu: &Gpu) -> Self {
        let bytes = (QUERY_SET_MAX_QUERIES * QUERY_SIZE) as usize;
        let buffer = |usage| transfer::buffer(gpu, "timestamps", bytes, usage);
        Self(gpu.device.features().contains(FEATURES).then(|| Running {
            queries: gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: QUERY_SET_MAX_QUERIES,
            }),
            resolved: buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            host: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            ends: Vec::new(),
        }))
    }

    pub fn start(&mut self, encoder: &mut CommandEncoder) {
        self.mark(encoder, None);
    }

    pub fn lap(&mut self, encoder: &mut CommandEncoder, name: &str) {
        self.mark(encoder, Some(format_args!("{name}")));
    }

    pub fn lap_in_pass(&mut self, pass: &mut wgpu::ComputePass, name: impl fmt::Debug) {
        if let Some(running) = &mut self.0 {
            let (queries, index) = running.next(Some(format_args!("{name:?}")));
            pass.write_timestamp(queries, index);
        }
    }

    fn mark(&mut self, encoder: &mut CommandEncoder, ends: Option<fmt::Arguments>) {
        if let Some(running) = &mut self.0 {
            let (queries, index) = running.next(ends);
            encoder.write_timestamp(queries, index);
        }
    }

    pub fn stop(&self, encoder: &mut CommandEncoder) {
        if let Some(running) = &self.0 {
            let used = 0..running.ends.len() as u32;
            encoder.resolve_query_set(&running.queries, used, &running.resolved, 0);
            encoder.copy_buffer_to_buffer(&running.resolved, 0, &running.host, 0, None);
            encoder.map_buffer_on_submit(&running.host, wgpu::MapMode::Read, .., drop);
        }
    }

    /// Once the submission that stopped it has ended.
    pub fn read(self, gpu: &Gpu) -> Result<Laps, Error> {
        let Some(running) = self.0 else {
            return Ok(Laps::new());
        };
        let ticks: Vec<u64> = bytemuck::pod_collect_to_vec(&running.host.get_mapped_range(..)?);
        let tick = f64::from(gpu.queue.nanoseconds_per_tick());
        let time = |pair: &[u64]| (pair[1].saturating_sub(pair[0]) as f64 * tick) as u64;
        let laps = running.ends.into_iter().skip(1).zip(ticks.windows(2));
        Ok(
            (laps.filter_map(|(name, pair)| Some((name?, Duration::from_nanos(time(pair))))))
                .collect(),
        )
    }
}
