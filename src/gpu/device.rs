//! An open device, shared by all who use its adapter, with wgpu's failures turned into errors.

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock, Weak};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wgpu::SubmissionIndex;

use super::shaders::{Pipelines, Shader};
use super::transfer::{self, Import, Importer};
use super::{Error, adapter};

/// Long enough for a software adapter to finish the largest frame.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Waking a sleeping thread can take as long as filtering a frame, so short waits stay awake.
const LONGEST_SPIN: Duration = Duration::from_millis(2);

/// Weak, so that a device closes with its last user: some drivers crash when one closes at exit.
static OPEN: Mutex<Vec<Weak<Gpu>>> = Mutex::new(Vec::new());

pub struct Gpu {
    pub(super) pipelines: Pipelines,
    queue: wgpu::Queue,
    pub(super) device: wgpu::Device,
    importer: Option<Importer>,
    info: wgpu::AdapterInfo,
    instance: wgpu::Instance,
    /// Why the device can no longer be trusted.
    loss: Arc<OnceLock<String>>,
}

impl Gpu {
    /// The device of the best adapter that has `name` in its name.
    pub fn shared(name: &str) -> Result<Arc<Self>, Error> {
        let mut registry = OPEN.lock();
        registry.retain(|gpu| gpu.strong_count() > 0);
        let open: Vec<Arc<Self>> = (registry.iter().filter_map(Weak::upgrade))
            .filter(|gpu| gpu.check().is_ok())
            .collect();
        let instance =
            (open.first()).map_or_else(adapter::new_instance, |gpu| gpu.instance.clone());
        let adapter = adapter::choose(&instance, name)?;
        if let Some(gpu) = open.into_iter().find(|gpu| gpu.info == adapter.get_info()) {
            return Ok(gpu);
        }
        let gpu = Arc::new(Self::open(instance, &adapter)?);
        registry.push(Arc::downgrade(&gpu));
        Ok(gpu)
    }

    fn open(instance: wgpu::Instance, adapter: &wgpu::Adapter) -> Result<Self, Error> {
        let info = adapter.get_info();
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("rustpostfx"),
            required_features: wgpu::Features::IMMEDIATES,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue, importer) =
            transfer::open_device(adapter, &descriptor).map_err(|cause| Error::Open {
                adapter: info.name.clone(),
                cause: cause.to_string(),
            })?;

        let loss = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (Arc::clone(&loss), Arc::clone(&loss));
        device.set_device_lost_callback(move |reason, message| {
            on_loss.get_or_init(|| format!("{reason:?} {message}"));
        });
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.get_or_init(|| error.to_string());
        }));

        Ok(Self {
            pipelines: catch_errors(&device, || Pipelines::new(&device))?,
            queue,
            device,
            importer,
            info,
            instance,
            loss,
        })
    }

    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// Lets the GPU reach `bytes` where they are, if the driver can. It costs about as much as
    /// copying them once.
    ///
    /// # Safety
    ///
    /// The memory must stay allocated, at this address, until the import is dropped.
    pub unsafe fn import(&self, bytes: &[u8]) -> Option<Import> {
        let importer = self.importer.as_ref()?;
        // SAFETY: the caller keeps the memory alive, and the importer belongs to this device.
        let import = self.checked(|| unsafe { Import::new(self, importer, bytes) });
        import.ok().flatten()
    }

    /// Runs `work`, and fails if wgpu objected to any of it.
    pub(super) fn checked<T>(&self, work: impl FnOnce() -> T) -> Result<T, Error> {
        let result = catch_errors(&self.device, work);
        self.check().and(result)
    }

    /// Binds `resources` to consecutive bindings of one group.
    pub(super) fn bind<'a>(
        &self,
        shader: Shader,
        group: u32,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(&format!("{shader:?}")),
            layout: &self.pipelines.get(shader).get_bind_group_layout(group),
            entries: &entries,
        })
    }

    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    pub(super) fn submit(&self, encoder: wgpu::CommandEncoder) -> Result<SubmissionIndex, Error> {
        // A submission that wgpu objects to may get an index all the same.
        let submission = self.checked(|| self.queue.submit([encoder.finish()]))?;
        submission.ok_or(Error::NotSubmitted)
    }

    /// Returns `Ok` only if the submission has run to its end. `expected` is a guess at how long
    /// that takes.
    pub(super) fn wait(
        &self,
        submission: SubmissionIndex,
        expected: Duration,
    ) -> Result<(), Error> {
        let since = Instant::now();
        while expected.max(since.elapsed()) < LONGEST_SPIN {
            if self.poll(&submission, Duration::ZERO)? {
                return Ok(());
            }
            thread::yield_now();
        }
        if self.poll(&submission, TIMEOUT)? {
            return Ok(());
        }
        self.lose("it stopped answering");
        // Dropping a queue waits for it.
        mem::forget(self.queue.clone());
        Err(Error::Timeout(TIMEOUT))
    }

    /// Whether the submission ended within `timeout`.
    fn poll(&self, submission: &SubmissionIndex, timeout: Duration) -> Result<bool, Error> {
        let wait = wgpu::PollType::Wait {
            submission_index: Some(submission.clone()),
            timeout: Some(timeout),
        };
        // wgpu has no other way to report a device that is lost during the wait.
        match panic::catch_unwind(AssertUnwindSafe(|| self.device.poll(wait))) {
            Ok(Ok(_)) => self.check().map(|()| true),
            Ok(Err(wgpu::PollError::Timeout)) => Ok(false),
            Ok(Err(error)) => Err(self.lose(&error.to_string())),
            Err(_) => Err(self.lose("waiting for it failed")),
        }
    }

    /// Keeps this device from being used again.
    fn lose(&self, cause: &str) -> Error {
        Error::Lost(self.loss.get_or_init(|| cause.into()).clone())
    }

    fn check(&self) -> Result<(), Error> {
        self.loss
            .get()
            .map_or(Ok(()), |cause| Err(self.lose(cause)))
    }
}

/// Error scopes belong to a thread, so one stream's failure does not reach another.
fn catch_errors<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> Result<T, Error> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    // Exhausted memory is read first, because it causes errors of the other kinds.
    let scopes = [Validation, Internal, OutOfMemory].map(|kind| device.push_error_scope(kind));
    let value = work();
    let errors = (scopes.into_iter().rev()).map(|scope| pollster::block_on(scope.pop()));
    match errors.fold(None, Option::or) {
        Some(error) => Err(error.into()),
        None => Ok(value),
    }
}

#[cfg(test)]
impl Gpu {
    /// A device that no other test uses.
    pub fn unshared() -> Arc<Self> {
        let instance = adapter::new_instance();
        let adapter = adapter::choose(&instance, "").unwrap();
        Arc::new(Self::open(instance, &adapter).unwrap())
    }

    pub fn counters(&self) -> wgpu::HalCounters {
        self.device.get_internal_counters().hal
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_of_one_adapter_share_its_device() {
        let first = Gpu::shared("").unwrap();
        let by_name = Gpu::shared(&first.name().to_uppercase()).unwrap();
        assert!(Arc::ptr_eq(&first, &by_name));
    }
}
