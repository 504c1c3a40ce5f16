//! Turns wgpu's failures into errors, and remembers the first that makes a device unusable.

use std::sync::{Arc, OnceLock};

use super::Error;

#[derive(Clone)]
pub struct ErrorTracker {
    device: wgpu::Device,
    /// Why the device can no longer be trusted.
    failure: Arc<OnceLock<Error>>,
}

impl ErrorTracker {
    pub fn new(device: &wgpu::Device) -> Self {
        let failure = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (Arc::clone(&failure), Arc::clone(&failure));
        device.set_device_lost_callback(move |reason, message| {
            on_loss.get_or_init(|| Error::from_loss(reason, message));
        });
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.get_or_init(|| error.into());
        }));
        Self {
            device: device.clone(),
            failure,
        }
    }

    pub fn check(&self) -> Result<(), Error> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Keeps the device from being used again, and returns the first reason for that.
    pub fn mark_failed(&self, reason: Error) -> Error {
        self.failure.get_or_init(|| reason).clone()
    }

    /// Runs `work`, and fails if wgpu reported an error in it. Error scopes belong to a thread, so
    /// one stream's failure does not reach another.
    pub fn scope<T>(&self, work: impl FnOnce() -> T) -> Result<T, Error> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        // Exhausted memory is read first, because it causes errors of the other kinds.
        let kinds = [Validation, Internal, OutOfMemory];
        let scopes = kinds.map(|kind| self.device.push_error_scope(kind));
        let value = work();
        let errors = (scopes.into_iter().rev()).map(|scope| pollster::block_on(scope.pop()));
        let first = errors.fold(None, Option::or);
        self.check()?;
        first.map_or(Ok(value), |error| Err(error.into()))
    }
}
