//! A file, with the options for reading it.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;

use super::input::{Input, Salvageable};
use crate::{Loss, Observer};

/// A file to read, what may stay of it, and who learns of what does not.
#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub observer: Arc<dyn Observer>,
    /// Whether a damaged file is read as far as it can be played.
    pub salvage: bool,
    pub strip_metadata: bool,
    /// Whether boxes, faces or a mask are filtered, so that nothing may stay out of sight.
    pub is_hiding: bool,
    /// Whether the place of the recording is left out, even if other metadata stays.
    pub strip_location: bool,
}

impl Source {
    /// A file of which all may stay, and whose losses nobody hears of.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            observer: Arc::new(()),
            salvage: false,
            strip_metadata: false,
            is_hiding: false,
            strip_location: false,
        }
    }

    /// With `salvage`, turns an error in the file's contents into a warning.
    pub fn tolerate(&self, error: anyhow::Error) -> Result<()> {
        if !self.salvage || error.is::<std::io::Error>() {
            return Err(error);
        }
        let fault = format!("{:#}", Salvageable::without_advice(error));
        self.report(Loss::Salvaged(fault));
        Ok(())
    }

    /// Fails with a [`Salvageable`] error, or only warns with `salvage`.
    pub(crate) fn tolerate_fault(&self, fault: impl Into<String>) -> Result<()> {
        self.tolerate(Salvageable(fault.into()).into())
    }

    pub(crate) fn report(&self, loss: Loss) {
        self.observer.report(loss);
    }

    /// Reports that a part is dropped because it may show the unfiltered image.
    pub(crate) fn report_image(&self, part: impl Display) {
        self.report(Loss::HiddenImage(part.to_string()));
    }

    pub fn read_whole(&self) -> Result<Bytes> {
        let mut input = self.open()?;
        input.read(input.length())
    }

    pub fn open(&self) -> Result<Input> {
        Input::open(&self.path, self.observer.clone())
    }
}
