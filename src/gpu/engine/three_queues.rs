//! The way that gets the most frames through in a given time.

use super::Engine;
use crate::gpu::Error;
use crate::gpu::job::Loan;
use crate::gpu::transfer::{Crossing, Source, Target};
use crate::plan::Mask;

impl Engine {
    /// `None` if the frame is to take one queue.
    pub(super) fn crossing_for(&mut self, source: &Source) -> Result<Option<Crossing>, Error> {
        let may_overlap = self.is_busy() && !self.is_timed && self.has_room_to_cross;
        let Some(queues) = (self.gpu.queue.copy_queues.as_ref())
            .filter(|queues| may_overlap && queues.are_worth_it_for(self.layout.bytes))
        else {
            return Ok(None);
        };
        let spare = self.leftovers.lock().crossings.pop();
        let new = || Crossing::new(&self.gpu, queues, source, self.output_layout());
        match (spare.filter(|spare| spare.has_room_for(source))).map_or_else(new, Ok) {
            Err(Error::OutOfMemory) => {
                self.has_room_to_cross = false;
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    pub(super) fn start_on_three_queues<In, Out>(
        &mut self,
        loan: &mut Loan<In, Out>,
        crossing: Crossing,
        source: &Source,
        target: &Target,
        mask: &Mask,
    ) -> Result<(), Error> {
        let crossing = loan.crossing.insert(crossing);
        let (mut encoder, gpu) = (self.gpu.encoder(), &self.gpu);
        let frames = [crossing.input(source), crossing.result.clone()];
        self.program.update(gpu, &mut encoder, mask)?;
        (self.program).encode(gpu, &mut encoder, frames, &mut loan.stopwatch);
        let passes = gpu.queue.finish(encoder)?;
        let input = loan.input.as_ref().and_then(|input| input.import.as_ref());
        let (input, output) = (input.zip(loan.output.import.as_ref())).expect("both were imported");
        let ends = [
            (&input.shared, &source.span),
            (&output.shared, &target.span),
        ];
        // SAFETY: the crossing is new or from a finished job, and has room for both frames. The
        // loan holds it and their imports, and the job keeps that until the relay has ended.
        unsafe {
            (gpu.queue).submit_by_relay(passes, &mut loan.submission, &mut crossing.relay, ends)
        }
    }
}
