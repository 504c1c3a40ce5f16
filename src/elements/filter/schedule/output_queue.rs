//! The frames in flight, in order, and the flow returns that pushing them gave.
//!
//! The source pad's task empties the queue, so a frame is pushed as soon as it is ready or its
//! batch has ended, whether or not another arrives.

use std::collections::VecDeque;
use std::mem;
use std::time::{Duration, Instant};

use gst::FlowError;
use gst::prelude::*;
use parking_lot::{Condvar, Mutex, MutexGuard};

pub type Flow = Result<(), FlowError>;

/// A batch ends if no frame comes for this long. Its first frame is on the GPU for about as
/// long, so the wait hardly delays it.
const BATCH_GAP: Duration = Duration::from_micros(500);

#[derive(Clone, Copy)]
pub struct Depth {
    /// The most frames that are held.
    pub frames: usize,
    /// Whether several frames are submitted in a row, and then pushed in a row. The GPU then
    /// switches less often between GL's work and Vulkan's.
    pub is_batched: bool,
}

struct State<T> {
    waiting: VecDeque<T>,
    /// The task has taken a frame, and is not yet done with it.
    is_pushing: bool,
    is_open: bool,
    /// Downstream accepted the last buffer. Until it does, frames are not queued, so that a preroll
    /// holds no frame with old settings and a flow error reaches upstream at once.
    is_flowing: bool,
    /// A flow error from the task, which has yet to be returned upstream.
    unreported: Flow,
    /// The time until which the task waits for more frames of a batch.
    batch_end: Option<Instant>,
}

impl<T> State<T> {
    fn held(&self) -> usize {
        self.waiting.len() + usize::from(self.is_pushing)
    }
}

pub struct OutputQueue<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

impl<T> Default for OutputQueue<T> {
    fn default() -> Self {
        Self {
            state: Mutex::new(State {
                waiting: VecDeque::new(),
                is_pushing: false,
                is_open: false,
                is_flowing: false,
                unreported: Ok(()),
                batch_end: None,
            }),
            changed: Condvar::new(),
        }
    }
}

/// Whether it stops the stream. Upstream may go on after `NotLinked`, as `tee` does.
pub fn is_fatal(flow: Flow) -> bool {
    flow.is_err_and(|error| error != FlowError::NotLinked)
}

impl<T> OutputQueue<T> {
    pub fn open(&self) {
        let mut state = self.state.lock();
        (state.is_open, state.is_flowing, state.unreported) = (true, false, Ok(()));
    }

    /// Discards the waiting frames, and ends every wait.
    pub fn close(&self) {
        let mut state = self.state.lock();
        state.is_open = false;
        let discarded = mem::take(&mut state.waiting);
        drop(state);
        self.changed.notify_all();
        drop(discarded);
    }

    /// Returns once there is room for another frame, or batch. At a depth of one, this thread pushes.
    pub fn enqueue(
        &self,
        pad: &gst::Pad,
        frame: T,
        depth: Depth,
        push: impl FnOnce(T) -> Flow,
    ) -> Flow {
        let mut state = self.state.lock();
        if depth.frames > 1 && state.is_open && state.is_flowing {
            state.waiting.push_back(frame);
            let is_full = state.held() >= depth.frames;
            state.batch_end = depth.is_batched.then(|| Instant::now() + BATCH_GAP);
            self.changed.notify_all();
            // After a full batch, upstream waits until only the frame that is being pushed is left.
            let limit = if depth.is_batched && is_full {
                2
            } else {
                depth.frames
            };
            self.wait_for_room(&mut state, pad, limit);
            return Self::take_flow(&mut state);
        }
        drop(state);

        let earlier = self.finish(pad);
        if is_fatal(earlier) {
            return earlier;
        }
        let flow = push(frame);
        self.state.lock().is_flowing = flow.is_ok();
        flow
    }

    /// Waits until all frames have been pushed. During a flush, the pad discards them.
    pub fn drain(&self, pad: &gst::Pad) {
        self.wait_for_room(&mut self.state.lock(), pad, 1);
    }

    /// Drains, and returns any unreported flow error. The next frame is not queued.
    pub fn finish(&self, pad: &gst::Pad) -> Flow {
        let mut state = self.state.lock();
        self.wait_for_room(&mut state, pad, 1);
        state.is_flowing = false;
        Self::take_flow(&mut state)
    }

    /// An EOS return for the last segment does not apply to the next.
    pub fn clear_eos(&self) {
        let mut state = self.state.lock();
        if state.unreported == Err(FlowError::Eos) {
            state.unreported = Ok(());
        }
    }

    /// One iteration of the task: waits for a frame, and pushes it.
    pub fn push_next(&self, pad: &gst::Pad, push: impl FnOnce(T) -> Flow) {
        let mut state = self.state.lock();
        (self.changed).wait_while(&mut state, |state| {
            state.is_open && state.waiting.is_empty()
        });
        while let Some(end) = state.batch_end.filter(|&end| Instant::now() < end) {
            self.changed.wait_until(&mut state, end);
        }
        let Some(frame) = state.waiting.pop_front() else {
            // The queue is closed, and the task would spin until it is stopped.
            drop(state);
            let _ = pad.pause_task();
            return;
        };
        state.is_pushing = true;
        let flow = MutexGuard::unlocked(&mut state, || push(frame));
        if flow.is_err() {
            (state.is_flowing, state.unreported) = (false, flow);
        }
        if is_fatal(flow) {
            let discarded = mem::take(&mut state.waiting);
            // Dropping a frame waits for the GPU.
            MutexGuard::unlocked(&mut state, || drop(discarded));
        }
        state.is_pushing = false;
        drop(state);
        self.changed.notify_all();
    }

    fn wait_for_room(&self, state: &mut MutexGuard<State<T>>, pad: &gst::Pad, depth: usize) {
        // Upstream is about to block, so the batch cannot grow and the task need not wait for it.
        if state.held() >= depth && state.batch_end.take().is_some() {
            self.changed.notify_all();
        }
        (self.changed).wait_while(state, |state| state.is_open && state.held() >= depth);
        // After a relink or a reconfigure event, downstream may accept what it refused before.
        if state
            .unreported
            .is_err_and(|error| error != FlowError::Error)
            && pad.needs_reconfigure()
        {
            state.unreported = Ok(());
        }
    }

    fn take_flow(state: &mut State<T>) -> Flow {
        match state.is_open {
            true => mem::replace(&mut state.unreported, Ok(())),
            false => Err(FlowError::Flushing),
        }
    }
}
