//! The line in which frames wait to leave, and what upstream is told of their fate.
//!
//! The source pad's task serves the line, so a frame leaves as soon as it is ready, whether or not
//! another arrives.

use std::collections::VecDeque;
use std::mem;

use gst::FlowError;
use gst::prelude::*;
use parking_lot::{Condvar, Mutex, MutexGuard};

pub type Flow = Result<(), FlowError>;

struct Line<T> {
    waiting: VecDeque<T>,
    /// The task has taken a frame, and is not yet done with it.
    is_serving: bool,
    is_open: bool,
    /// The last frame was welcome. Until one is, frames go singly, so that a preroll holds no
    /// frame with old settings and a refusal reaches upstream at once.
    is_flowing: bool,
    /// What the task met, and upstream has yet to hear.
    untold: Flow,
}

impl<T> Line<T> {
    fn held(&self) -> usize {
        self.waiting.len() + usize::from(self.is_serving)
    }
}

pub struct Outlet<T> {
    line: Mutex<Line<T>>,
    changed: Condvar,
}

impl<T> Default for Outlet<T> {
    fn default() -> Self {
        Self {
            line: Mutex::new(Line {
                waiting: VecDeque::new(),
                is_serving: false,
                is_open: false,
                is_flowing: false,
                untold: Ok(()),
            }),
            changed: Condvar::new(),
        }
    }
}

/// Upstream may go on after a pad that is not linked, as `tee` does.
pub fn halts(flow: Flow) -> bool {
    flow.is_err_and(|error| error != FlowError::NotLinked)
}

impl<T> Outlet<T> {
    pub fn open(&self) {
        let mut line = self.line.lock();
        (line.is_open, line.is_flowing, line.untold) = (true, false, Ok(()));
    }

    /// Discards the waiting frames, and ends every wait.
    pub fn close(&self) {
        let mut line = self.line.lock();
        line.is_open = false;
        let discarded = mem::take(&mut line.waiting);
        drop(line);
        self.changed.notify_all();
        drop(discarded);
    }

    /// Returns once fewer than `depth` frames are held. If that means none, this thread delivers.
    pub fn send(
        &self,
        pad: &gst::Pad,
        frame: T,
        depth: usize,
        deliver: impl FnOnce(T) -> Flow,
    ) -> Flow {
        let mut line = self.line.lock();
        if depth > 1 && line.is_open && line.is_flowing {
            line.waiting.push_back(frame);
            self.changed.notify_all();
            self.wait_for_room(&mut line, pad, depth);
            return Self::tell(&mut line);
        }
        drop(line);

        let earlier = self.finish(pad);
        if halts(earlier) {
            return earlier;
        }
        let flow = deliver(frame);
        self.line.lock().is_flowing = flow.is_ok();
        flow
    }

    /// Waits until all frames have left. During a flush, the pad discards them.
    pub fn drain(&self, pad: &gst::Pad) {
        self.wait_for_room(&mut self.line.lock(), pad, 1);
    }

    /// Drains, and gives the flow that upstream has not heard. The next frame goes singly.
    pub fn finish(&self, pad: &gst::Pad) -> Flow {
        let mut line = self.line.lock();
        self.wait_for_room(&mut line, pad, 1);
        line.is_flowing = false;
        Self::tell(&mut line)
    }

    /// Downstream wanted no more of the last segment, which says nothing about the next.
    pub fn forget_end(&self) {
        let mut line = self.line.lock();
        if line.untold == Err(FlowError::Eos) {
            line.untold = Ok(());
        }
    }

    /// One turn of the task: waits for a frame, and delivers it.
    pub fn serve(&self, deliver: impl FnOnce(T) -> Flow) {
        let mut line = self.line.lock();
        (self.changed).wait_while(&mut line, |line| line.is_open && line.waiting.is_empty());
        let Some(frame) = line.waiting.pop_front() else {
            return;
        };
        line.is_serving = true;
        let flow = MutexGuard::unlocked(&mut line, || deliver(frame));
        if flow.is_err() {
            (line.is_flowing, line.untold) = (false, flow);
        }
        if halts(flow) {
            let discarded = mem::take(&mut line.waiting);
            // Dropping a frame waits for the GPU.
            MutexGuard::unlocked(&mut line, || drop(discarded));
        }
        line.is_serving = false;
        drop(line);
        self.changed.notify_all();
    }

    fn wait_for_room(&self, line: &mut MutexGuard<Line<T>>, pad: &gst::Pad, depth: usize) {
        (self.changed).wait_while(line, |line| line.is_open && line.held() >= depth);
        // A downstream that has changed since then is not bound by the old one's refusal.
        if line.untold.is_err_and(|error| error != FlowError::Error) && pad.needs_reconfigure() {
            line.untold = Ok(());
        }
    }

    fn tell(line: &mut Line<T>) -> Flow {
        match line.is_open {
            true => mem::replace(&mut line.untold, Ok(())),
            false => Err(FlowError::Flushing),
        }
    }
}
