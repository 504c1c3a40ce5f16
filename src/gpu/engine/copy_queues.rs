//! Uploads and downloads a frame on Vulkan's copy queues, which has the highest throughput.

use super::Engine;
use crate::gpu::Error;
use crate::gpu::submission::{Resources, Shared};
use crate::gpu::transfer::{CopyQueueTransfer, CopySource, ImportedOutput};
use crate::plan::Mask;

impl Engine {
    /// `None` if the frame is to use the main queue alone.
    pub(super) fn copy_queue_transfer_for(
        &mut self,
        source: &CopySource,
    ) -> Result<Option<CopyQueueTransfer>, Error> {
        let Shared { state, gpu, .. } = &*self.shared;
        let may_overlap = self.is_busy() && !self.profile_passes && self.can_allocate_transfers;
        let Some(queues) = (gpu.queue.copy_queues.as_ref())
            .filter(|queues| may_overlap && queues.are_worth_it_for(self.layout.bytes))
        else {
            return Ok(None);
        };
        let free = state.lock().free_transfers.pop();
        let new = || CopyQueueTransfer::new(gpu, queues, source, self.output_layout());
        match (free.filter(|free| free.has_room_for(source))).map_or_else(new, Ok) {
            Err(Error::OutOfMemory) => {
                self.can_allocate_transfers = false;
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    pub(super) fn submit_with_copy_queues<In, Out>(
        &mut self,
        frame: &mut Resources<In, Out>,
        transfer: CopyQueueTransfer,
        source: &CopySource,
        target: &ImportedOutput,
        mask: &Mask,
    ) -> Result<(), Error> {
        let (transfer, gpu) = (frame.transfer.insert(transfer), &self.shared.gpu);
        let mut encoder = gpu.encoder();
        let frames = [
            source.after_copy_to(&transfer.input),
            transfer.output.clone(),
        ];
        self.program.update(gpu, &mut encoder, mask)?;
        (self.program).encode(gpu, &mut encoder, frames, &mut frame.timer);
        let passes = gpu.queue.finish(encoder)?;
        let input = frame.input.as_ref().and_then(|input| input.import.as_ref());
        let (input, output) = (input.zip(frame.output.import.as_ref())).expect("both are imported");
        let ranges = [
            (&input.shared, &source.range),
            (&output.shared, &target.range),
        ];
        // SAFETY: the transfer is new or from a finished frame, and is large enough. `frame` holds
        // it and both imports, and its submission keeps them until the copies have finished.
        unsafe {
            (gpu.queue).submit_with_copies(passes, &mut frame.index, &mut transfer.commands, ranges)
        }
    }
}
