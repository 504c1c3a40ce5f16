//! Buffers whose memory does not come from the system allocator.

use std::os::fd::IntoRawFd;

use gst_allocators::prelude::*;

/// A buffer whose memory is mapped from `file` on demand.
pub fn file_buffer(file: std::fs::File, size: usize) -> gst::Buffer {
    let allocator = gst_allocators::FdAllocator::new();
    let flags = gst_allocators::FdMemoryFlags::empty();
    // SAFETY: the descriptor is open, and the memory becomes its only owner.
    let memory = unsafe { allocator.alloc_fd(file.into_raw_fd(), size, flags) };
    gst::Buffer::from_iter([memory.unwrap()])
}
