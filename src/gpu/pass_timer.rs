//! Times the parts of one frame's work with the GPU's own clock.

use std::time::Duration;

use wgpu::{BufferUsages, CommandEncoder, QUERY_SET_MAX_QUERIES, QUERY_SIZE};

use super::device::TIMESTAMP_FEATURES;
use super::shaders::Variant;
use super::{Error, Gpu, transfer};

/// The name and time of each part.
pub type PassTimes = Vec<(String, Duration)>;

/// The default one does nothing.
#[derive(Default)]
pub struct PassTimer(Option<Running>);

struct Running {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    host: wgpu::Buffer,
    /// For each timestamp, the part that it ends, if any.
    ends: Vec<Option<String>>,
}

impl Running {
    fn next(&mut self, ends: Option<String>) -> u32 {
        self.ends.push(ends);
        self.ends.len() as u32 - 1
    }
}

impl PassTimer {
    /// It does nothing on an adapter without timestamps.
    pub fn new(gpu: &Gpu) -> Self {
        let bytes = (QUERY_SET_MAX_QUERIES * QUERY_SIZE) as usize;
        let buffer = |usage| transfer::buffer(gpu, "timestamps", bytes, usage);
        Self(
            gpu.device
                .features()
                .contains(TIMESTAMP_FEATURES)
                .then(|| Running {
                    queries: gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
                        label: None,
                        ty: wgpu::QueryType::Timestamp,
                        count: QUERY_SET_MAX_QUERIES,
                    }),
                    resolved: buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
                    host: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
                    ends: Vec::new(),
                }),
        )
    }

    /// Writes a timestamp. If it `ends` a part, that part began at the previous one.
    pub fn mark(&mut self, encoder: &mut CommandEncoder, ends: Option<&str>) {
        if let Some(running) = &mut self.0 {
            let index = running.next(ends.map(str::to_owned));
            encoder.write_timestamp(&running.queries, index);
        }
    }

    pub fn mark_in_pass(&mut self, pass: &mut wgpu::ComputePass, ends: &Variant) {
        if let Some(running) = &mut self.0 {
            let index = running.next(Some(ends.name()));
            pass.write_timestamp(&running.queries, index);
        }
    }

    pub fn resolve(&self, encoder: &mut CommandEncoder) {
        if let Some(running) = &self.0 {
            let used = 0..running.ends.len() as u32;
            encoder.resolve_query_set(&running.queries, used, &running.resolved, 0);
            encoder.copy_buffer_to_buffer(&running.resolved, 0, &running.host, 0, None);
            encoder.map_buffer_on_submit(&running.host, wgpu::MapMode::Read, .., drop);
        }
    }

    /// The submission that resolves the timestamps must have finished.
    pub fn read(self, gpu: &Gpu) -> Result<PassTimes, Error> {
        let Some(running) = self.0 else {
            return Ok(PassTimes::new());
        };
        let ticks: Vec<u64> = bytemuck::pod_collect_to_vec(&running.host.get_mapped_range(..)?);
        let tick = f64::from(gpu.queue.nanoseconds_per_tick());
        let time = |pair: &[u64]| (pair[1].saturating_sub(pair[0]) as f64 * tick) as u64;
        let parts = running.ends.into_iter().skip(1).zip(ticks.windows(2));
        let timed = |(name, pair): (Option<_>, _)| Some((name?, Duration::from_nanos(time(pair))));
        Ok(parts.filter_map(timed).collect())
    }
}
