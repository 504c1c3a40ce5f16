//! Uploads and downloads a frame on Vulkan's copy queues, which has the highest throughput.

use super::Engine;
use crate::gpu::Error;
use crate::gpu::passes::{mask_byte_count, mask_bytes};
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
        let has_own_mask =
            self.program.reads_mask() && mask_byte_count(mask) <= CopyQueueTransfer::MAX_MASK_BYTES;
        let mut inline = Vec::new();
        if has_own_mask && transfer.mask.as_ref() != Some(mask) {
            (inline, transfer.mask) = (mask_bytes(mask), Some(mask.clone()));
        }
        (self.program).update(gpu, &mut encoder, Some(mask).filter(|_| !has_own_mask))?;
        let own_mask = has_own_mask.then_some(&transfer.mask_group);
        (self.program).encode(gpu, &mut encoder, frames, own_mask, &mut frame.timer)?;
        let passes = gpu.queue.finish(encoder)?;
        let input = frame
            .input
            .as_mut()
            .and_then(|input| input.on_host()?.import.as_ref());
        let output = frame
            .output
            .on_host()
            .and_then(|output| output.import.as_ref());
        let (input, output) = input.zip(output).expect("both are imported");
        let ranges = [
            (&input.shared, &source.range),
            (&output.shared, &target.range),
        ];
        // SAFETY: the transfer is new or from a finished frame, and has room for the frame and the mask.
        // `frame` holds it and both imports, and its submission keeps them until the copies have finished.
        unsafe {
            (gpu.queue).submit_with_copies(
                passes,
                &mut frame.index,
                &mut transfer.commands,
                ranges,
                &inline,
            )
        }
    }
}
