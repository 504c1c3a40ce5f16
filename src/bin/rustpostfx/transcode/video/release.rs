//! Returns frames to their pool as soon as the encoder has copied them.
//!
//! x264 and x265 copy each frame when they get it, but their elements keep its buffer until its
//! packet is out. The whole lookahead, dozens of frames, would be in memory twice.

use gst::prelude::*;
use parking_lot::Mutex;

use crate::pipeline;

/// The bytes of system memory. It keeps them allocated, but does not keep their pool from reusing
/// them, as a mapping or a buffer would.
struct View {
    _memory: gst::Memory,
    bytes: *const [u8],
}

// SAFETY: the pointer is to memory that `_memory` owns, which any thread may read.
unsafe impl Send for View {}

impl AsRef<[u8]> for View {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: system memory stays in place while it has a reference. This is called only when
        // the view is wrapped, while the frame's own buffer keeps writers away.
        unsafe { &*self.bytes }
    }
}

fn view_of(frame: &gst::BufferRef) -> Option<gst::Buffer> {
    // A copy without the memory would lose the video meta, and with it the strides.
    let mut view = frame.copy();
    for (index, memory) in frame.iter_memories_owned().enumerate() {
        let bytes = std::ptr::from_ref(memory.map_readable().ok()?.as_slice());
        let memory = gst::Memory::from_slice(View {
            _memory: memory,
            bytes,
        });
        view.make_mut().replace_memory(index, memory);
    }
    Some(view)
}

/// `encoder` must get system memory, and have read each frame by the time it takes the next.
pub fn after_copy(encoder: &gst::Element) -> anyhow::Result<()> {
    let current = Mutex::new(None);
    pipeline::pad(encoder, "sink")?.add_probe(gst::PadProbeType::BUFFER, move |_, info| {
        if let Some(frame) = info.buffer_mut()
            && let Some(view) = view_of(frame)
        {
            *current.lock() = Some(std::mem::replace(frame, view));
        }
        gst::PadProbeReturn::Ok
    });
    Ok(())
}
