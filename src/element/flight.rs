//! A frame that is being filtered.

use super::convert::SharedConverter;
use super::error::Error;
use super::stats::Journey;
use super::transport::Job;

pub struct Flight {
    pub(super) job: Job,
    pub(super) was_converted: bool,
    /// The conversion that awaits the result, and its target.
    pub(super) after: Option<(SharedConverter, gst::Buffer)>,
}

impl Flight {
    /// Waits for the output, and returns it only if it holds the whole result.
    pub fn land(self) -> Result<(gst::Buffer, Journey), Error> {
        let (result, mut journey) = self.job.finish()?;
        journey.zero_copy_in &= !self.was_converted;
        journey.zero_copy_out &= self.after.is_none();
        let Some((converter, mut target)) = self.after else {
            return Ok((result, journey));
        };
        converter.lock().convert(&result, &mut target)?;
        Ok((target, journey))
    }
}
