//! System memory that starts on a page, so that frames cross the bus in whole cache lines.
//!
//! The alignment cannot be stated in allocation parameters: decoders and video pools would apply it
//! to every row.

use glib::translate::{IntoGlibPtr, from_glib_full};
use gst::prelude::*;
use gst::subclass::prelude::*;
use gst_video::VideoInfo;

const PAGE_MASK: usize = 4095;

glib::wrapper! {
    pub struct PageAllocator(ObjectSubclass<Imp>) @extends gst::Allocator, gst::Object;
}

impl PageAllocator {
    pub fn new() -> Self {
        glib::Object::new()
    }
}

pub fn new_buffer(info: &VideoInfo) -> gst::Buffer {
    let memory = PageAllocator::new().alloc(info.size(), None);
    gst::Buffer::from_iter([memory.expect("GLib aborts if it cannot allocate")])
}

#[derive(Default)]
pub struct Imp;

#[glib::object_subclass]
impl ObjectSubclass for Imp {
    const NAME: &'static str = "GstRustPostFxAllocator";
    type Type = PageAllocator;
    type ParentType = gst::Allocator;
}

impl ObjectImpl for Imp {}

impl GstObjectImpl for Imp {}

// SAFETY: the memory is the default allocator's, which also maps and frees it.
unsafe impl AllocatorImpl for Imp {
    unsafe fn alloc(
        &self,
        size: usize,
        params: &gst::AllocationParams,
    ) -> *mut gst::ffi::GstMemory {
        let align = params.align() | PAGE_MASK;
        let params =
            gst::AllocationParams::new(params.flags(), align, params.prefix(), params.padding());
        // SAFETY: null stands for the default allocator, and the parameters outlive the call.
        let mut memory: Option<gst::Memory> = unsafe {
            let allocator = std::ptr::null_mut();
            from_glib_full(gst::ffi::gst_allocator_alloc(
                allocator,
                size,
                params.as_ptr().cast_mut(),
            ))
        };
        // A converter leaves a frame's padding as it is, and freed memory may hold unfiltered pixels.
        if let Some(Ok(mut bytes)) = memory
            .as_mut()
            .map(|memory| memory.make_mut().map_writable())
        {
            bytes.fill(0);
        }
        memory.into_glib_ptr()
    }
}
