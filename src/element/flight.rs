//! A frame that is being filtered.

use super::convert::SharedConverter;
use super::error::Error;
use super::stats::Journey;
use super::transport::Job;
use crate::frame::Plane;

pub struct Flight {
    pub(super) job: Job,
    pub(super) was_converted: bool,
    /// The conversion that awaits the result, the result's planes, and the conversion's target.
    pub(super) after: Option<(SharedConverter, Vec<Plane>, gst::Buffer)>,
}

impl Flight {
    /// Waits for the output, and returns it only if it holds the whole result.
    pub fn land(self) -> Result<(gst::Buffer, Journey), Error> {
        let (result, mut journey) = self.job.finish()?;
        journey.zero_copy_in &= !self.was_converted;
        journey.zero_copy_out &= self.after.is_none();
        let Some((converter, planes, mut target)) = self.after else {
            return Ok((result, journey));
        };
        converter.lock().convert(&result, &planes, &mut target)?;
        Ok((target, journey))
    }
}
