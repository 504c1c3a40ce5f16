//! Decides how many files run at once, and how many threads filter each.

use std::num::NonZero;
use std::path::Path;
use std::thread::available_parallelism;

use super::memory;
use super::plan::Job;
use super::settings::RunSettings;
use crate::transcode::format::{FileFormat, ImageCodec, Reader};

/// Covers a photo of 8 bits and the largest size that the element takes.
const LIGHT_JOB_BYTES: u64 = 1 << 30;
/// Covers a 4K video in H.264, whose encoder holds dozens of frames.
const HEAVY_JOB_BYTES: u64 = 5 << 30;
/// A video's codecs have many threads, but a short clip keeps only a few busy.
const CORES_PER_HEAVY_JOB: usize = 2;
/// Each may open the GPU, and starts the codecs' threads for all cores.
const MAX_HEAVY_JOBS: usize = 8;
/// A second job runs while the first one starts, or waits for the disk.
const MIN_JOBS: usize = 2;
/// The element takes no more by itself.
const MAX_THREADS: usize = 16;

/// Whether the job is a photo whose codecs have one thread each, with no search for faces.
/// Only names count, since a file is first opened in a worker, which may hang or crash.
pub fn is_light(job: &Job, settings: &RunSettings) -> bool {
    let is_simple = |path: &Path| {
        let reader = FileFormat::by_extension(path).map(|format| format.reader);
        matches!(reader, Some(Reader::Image(ImageCodec::BuiltIn(_))))
    };
    is_simple(&job.input) && is_simple(&job.output) && settings.faces.is_none()
}

/// What the jobs of a run share.
#[derive(Clone, Copy)]
pub struct Machine {
    cores: usize,
    bytes: u64,
}

impl Machine {
    pub fn this() -> Self {
        Self {
            cores: available_parallelism().map_or(1, NonZero::get),
            bytes: memory::available().unwrap_or(2 * HEAVY_JOB_BYTES),
        }
    }
}

/// How many jobs of each kind there are.
#[derive(Clone, Copy)]
pub struct JobCounts {
    pub light: usize,
    pub heavy: usize,
}

/// How a run divides the machine.
pub struct Sharing {
    cores: usize,
    pub workers: usize,
    /// How many of the workers take heavy jobs as well as light ones.
    pub heavy_workers: usize,
}

impl Sharing {
    /// The user may have `requested` a number of workers.
    pub fn new(machine: Machine, jobs: JobCounts, requested: Option<usize>) -> Self {
        let Machine { cores, bytes } = machine;
        let by_cores = (cores / CORES_PER_HEAVY_JOB).clamp(MIN_JOBS, MAX_HEAVY_JOBS);
        let by_memory = (bytes / HEAVY_JOB_BYTES).max(1) as usize;
        let heavy_workers = requested.unwrap_or(by_cores.min(by_memory)).min(jobs.heavy);

        let spare_bytes = bytes.saturating_sub(heavy_workers as u64 * HEAVY_JOB_BYTES);
        let by_memory = heavy_workers + (spare_bytes / LIGHT_JOB_BYTES) as usize;
        let workers = requested.unwrap_or(cores.max(MIN_JOBS).min(by_memory).max(1));
        Self {
            cores,
            workers: workers.min(heavy_workers + jobs.light),
            heavy_workers,
        }
    }

    /// The threads that filter a job, which is this `fraction` of the run's bytes. A file that
    /// outweighs the others will soon run alone, so it gets more than an even share.
    pub fn threads(&self, is_light: bool, fraction: f64) -> u32 {
        let at_once = if is_light {
            self.workers
        } else {
            self.heavy_workers
        };
        let by_size = (self.cores as f64 * fraction).round() as usize;
        let threads = self.cores.div_ceil(at_once).max(by_size);
        threads.min(MAX_THREADS) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sharing(cores: usize, gibibytes: u64, light: usize, heavy: usize) -> Sharing {
        let bytes = gibibytes << 30;
        Sharing::new(Machine { cores, bytes }, JobCounts { light, heavy }, None)
    }

    #[test]
    fn photos_get_a_worker_for_each_core_that_has_memory() {
        assert_eq!(sharing(16, 64, 100, 0).workers, 16);
        assert_eq!(sharing(16, 5, 100, 0).workers, 5);
        assert_eq!(sharing(16, 0, 100, 0).workers, 1);
        assert_eq!(sharing(16, 64, 3, 0).workers, 3);
    }

    #[test]
    fn videos_get_fewer_workers_and_photos_the_memory_that_they_leave() {
        assert_eq!(sharing(12, 64, 0, 100).workers, 6);
        assert_eq!(sharing(64, 64, 0, 100).workers, 8);
        assert_eq!(sharing(2, 64, 0, 100).workers, 2);
        assert_eq!(sharing(16, 0, 0, 100).workers, 1);
        let mixed = sharing(16, 13, 100, 100);
        assert_eq!(mixed.heavy_workers, 2);
        assert_eq!(mixed.workers, 5);
    }

    #[test]
    fn a_requested_number_overrides_cores_and_memory() {
        let machine = Machine { cores: 2, bytes: 0 };
        let jobs = JobCounts { light: 9, heavy: 9 };
        for requested in [1, 7] {
            let sharing = Sharing::new(machine, jobs, Some(requested));
            assert_eq!(sharing.workers, requested);
            assert_eq!(sharing.heavy_workers, requested);
        }
    }

    #[test]
    fn jobs_share_the_cores_evenly_unless_one_outweighs_the_rest() {
        let mixed = sharing(16, 64, 100, 100);
        assert_eq!(mixed.threads(true, 0.01), 1);
        assert_eq!(mixed.threads(false, 0.01), 2);
        assert_eq!(mixed.threads(false, 0.9), 14);
        assert_eq!(sharing(64, 64, 0, 1).threads(false, 1.0), 16);
    }
}
