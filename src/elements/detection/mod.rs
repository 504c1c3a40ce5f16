//! What the elements that run a model share.

mod input;
mod latency;

use std::path::PathBuf;

use detect::Model;
pub use input::DetectorInput;
pub use latency::Latency;

use super::error::Error;

/// The `chosen` file, or else the `default` model's in the user's cache.
pub fn model_path(chosen: Option<PathBuf>, default: &Model) -> Result<PathBuf, Error> {
    let path = default.path();
    match (chosen, &default.hub) {
        (Some(chosen), _) => Ok(chosen),
        (None, Some(hub)) if !path.exists() => Err(Error::NoModel {
            purpose: default.purpose,
            url: hub.url(),
            path,
        }),
        (None, _) => Ok(path),
    }
}
