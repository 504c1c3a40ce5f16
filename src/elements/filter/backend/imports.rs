//! Imports each `GstMemory` that is reused, and drops the import before the memory is freed.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::elements::filter::CAT;
use crate::gpu::{Gpu, Import};

/// Memory that keeps its address until it is freed: GStreamer's own, and what Rust applications
/// wrap. That of other allocators may move from one map to the next.
const FIXED_ADDRESS_TYPES: [&str; 2] = ["SystemMemory", "RustGlobalAllocatorMemory"];

/// The most imports on each side, since some drivers check every import at each submission. It is
/// enough for a decoder's reference frames and the frames in flight. Further buffers are staged,
/// because evicting one would cost an import for each frame.
const MAX_IMPORTS: usize = 24;

/// An import is dropped after this many frames without use, to make room for another.
const MAX_IDLE_FRAMES: u64 = 256;

enum Status {
    /// An import costs as much as a copy, so it waits for proof that the memory is reused.
    SeenOnce,
    /// With the number of the last frame that used it.
    Imported(Arc<Import>, u64),
    Refused,
}

/// Keyed by the address of the `GstMemory`.
type Known = Mutex<HashMap<usize, Status>>;

/// The imports of a stream's inputs, or of its outputs.
pub struct Imports {
    known: Arc<Known>,
    frames: u64,
    gpu: Arc<Gpu>,
}

impl Imports {
    pub fn new(gpu: Arc<Gpu>) -> Self {
        Self {
            known: Arc::default(),
            frames: 0,
            gpu,
        }
    }

    /// The import of the buffer's memory, if it has one. Memory is imported when it is seen
    /// for the second time, or the first if it belongs to a pool.
    ///
    /// # Safety
    ///
    /// `bytes` must be the buffer's mapped memory, and the result must be dropped before that is.
    pub unsafe fn get(&mut self, buffer: &gst::BufferRef, bytes: &[u8]) -> Option<Arc<Import>> {
        let live = self.drop_idle_imports();
        let memory = (buffer.n_memory() == 1).then(|| buffer.peek_memory(0))?;
        // Memory made by `gst_memory_share` inherits its parent's flags.
        let is_read_only = memory.flags().contains(gst::MemoryFlags::READONLY);
        if !FIXED_ADDRESS_TYPES.iter().any(|&kind| memory.is_type(kind))
            || is_read_only && !self.gpu.can_import_read_only()
        {
            return None;
        }
        // SAFETY: the buffer is alive, and the field is only compared with null.
        let pooled = unsafe { !(*buffer.as_ptr()).pool.is_null() };

        let mut known = self.known.lock();
        let status = match known.entry(memory.as_ptr().addr()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                self.watch(memory);
                let status = entry.insert(Status::SeenOnce);
                pooled.then_some(status)?
            }
        };
        if matches!(status, Status::SeenOnce) && live < MAX_IMPORTS {
            // SAFETY: this memory never moves. `forget` drops this map's share of the import
            // before the memory is freed, and the caller drops the other.
            *status = match unsafe { Import::new(&self.gpu, bytes) } {
                Some(import) => Status::Imported(Arc::new(import), self.frames),
                None => {
                    gst::debug!(CAT, "Cannot import {memory:?}, so it will be copied");
                    Status::Refused
                }
            };
        }
        match status {
            Status::Imported(import, used) => {
                *used = self.frames;
                Some(Arc::clone(import))
            }
            Status::SeenOnce | Status::Refused => None,
        }
    }

    /// Counts a frame, and returns the number of imports that are left.
    fn drop_idle_imports(&mut self) -> usize {
        self.frames += 1;
        let mut live = 0;
        for status in self.known.lock().values_mut() {
            match status {
                Status::Imported(_, used) if self.frames - *used > MAX_IDLE_FRAMES => {
                    *status = Status::SeenOnce;
                }
                Status::Imported(..) => live += 1,
                Status::SeenOnce | Status::Refused => {}
            }
        }
        live
    }

    fn watch(&self, memory: &gst::MemoryRef) {
        let known = Weak::into_raw(Arc::downgrade(&self.known));
        // SAFETY: the memory is alive, and GStreamer calls `forget` once, with this pointer.
        unsafe {
            gst::ffi::gst_mini_object_weak_ref(
                memory.as_mut_ptr().cast(),
                Some(forget),
                known.cast_mut().cast(),
            );
        }
    }
}

/// Runs on whichever thread frees the memory, just before it does.
unsafe extern "C" fn forget(known: glib::ffi::gpointer, memory: *mut gst::ffi::GstMiniObject) {
    // SAFETY: `watch` made the pointer with `Weak::into_raw`, for this one call.
    let known = unsafe { Weak::from_raw(known.cast::<Known>()) };
    if let Some(known) = known.upgrade() {
        known.lock().remove(&memory.addr());
    }
}

impl Drop for Imports {
    fn drop(&mut self) {
        // Under the lock, so that a thread that is freeing memory waits for its import to end.
        self.known.lock().clear();
    }
}
