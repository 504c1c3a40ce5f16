//! Turns wgpu's failures into errors, and remembers those that end a device's life.

use std::sync::{Arc, OnceLock};

use super::Error;

#[derive(Clone)]
pub struct Health {
    device: wgpu::Device,
    /// Why the device can no longer be trusted.
    fault: Arc<OnceLock<Error>>,
}

impl Health {
    pub fn watch(device: &wgpu::Device) -> Self {
        let fault = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (Arc::clone(&fault), Arc::clone(&fault));
        device.set_device_lost_callback(move |reason, message| {
            on_loss.get_or_init(|| Error::from_loss(reason, message));
        });
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.get_or_init(|| error.into());
        }));
        Self {
            device: device.clone(),
            fault,
        }
    }

    pub fn check(&self) -> Result<(), Error> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }

    /// Keeps the device from being used again, and returns the first reason for that.
    pub fn condemn(&self, reason: Error) -> Error {
        self.fault.get_or_init(|| reason).clone()
    }

    /// Runs `work`, and fails if wgpu objected to any of it. Error scopes belong to a thread, so
    /// one stream's failure does not reach another.
    pub fn checked<T>(&self, work: impl FnOnce() -> T) -> Result<T, Error> {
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
