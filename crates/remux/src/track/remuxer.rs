//! What every container can do once it is open.

use std::fs::File;

use anyhow::Result;

use super::summary::TrackSummary;
use super::video::{Replacement, VideoTrack};
use crate::file::Output;

/// An open file, which can be written again with other video.
pub trait Remuxer {
    fn videos(&self) -> Result<Vec<VideoTrack>>;

    /// Lists the tracks that [`Self::write`] puts in the output, in their order.
    fn summary(&self) -> Result<Vec<TrackSummary>>;

    /// Takes a replacement for each of [`Self::videos`], in their order.
    fn write(&self, replacements: Vec<Replacement>, output: &mut Output) -> Result<()>;

    /// Writes the output over the contents of `file`.
    fn save(&self, replacements: Vec<Replacement>, file: &File) -> Result<()> {
        let mut output = Output::new(file)?;
        self.write(replacements, &mut output)?;
        output.finish()
    }
}
