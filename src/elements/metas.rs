//! How the other elements tell `rustpostfx` about each frame: with a meta, after an
//! event that announces it. With the event, the filter notices when another element has dropped a meta.

use std::ptr;
use std::sync::Arc;

use frame::Size;
use glib::translate::{IntoGlib, ToGlibPtr};
use gst::meta::CustomMeta;
use gst_video::VideoCropMeta;
use gst_video::ffi::GstVideoInfo;

use crate::plan::MaskImage;

const FIELD: &str = "value";
const OF_PEOPLE: &str = "of-people";

pub fn register() {
    MaskMeta::register();
    SearchMeta::register();
}

/// For an element that changes a frame's memory, and leaves its pixels in place.
pub fn copy_all(from: &gst::BufferRef, to: &mut gst::BufferRef) {
    MaskMeta::copy(from, to);
    SearchMeta::copy(from, to);
}

/// A meta that stays on a frame only while its pixels are known to stay in place, or to be scaled.
pub trait FrameMeta:
    for<'a> glib::value::FromValue<'a> + Into<glib::Value> + Send + 'static
{
    const NAME: &str;

    /// The meta after a frame of the size `from` was scaled to the size `to`, with no borders.
    fn scaled(self, from: Size, to: Size) -> Option<Self>;

    fn register() {
        if CustomMeta::is_registered(Self::NAME) {
            return;
        }
        let mut tags = [
            c"video".as_ptr(),
            c"size".as_ptr(),
            c"orientation".as_ptr(),
            ptr::null(),
        ];
        // The bindings do not pass on a transform's data.
        // SAFETY: the name and the list end in a null and are copied, and `transform` has no user data.
        unsafe {
            gst::ffi::gst_meta_register_custom(
                Self::NAME.to_glib_none().0,
                tags.as_mut_ptr(),
                Some(transform::<Self>),
                ptr::null_mut(),
                None,
            );
        }
    }

    /// The event that goes just before a stream's first frame.
    fn announcement() -> gst::Event {
        gst::event::CustomDownstreamSticky::new(gst::Structure::new_empty(Self::NAME))
    }

    fn from_buffer(buffer: &gst::BufferRef) -> Option<Self> {
        let meta = CustomMeta::from_buffer(buffer, Self::NAME).ok()?;
        meta.structure().get(FIELD).ok()
    }

    fn copy(from: &gst::BufferRef, to: &mut gst::BufferRef) {
        if let Some(meta) = Self::from_buffer(from) {
            meta.attach(to);
        }
    }

    /// Replaces any such meta that the buffer has.
    fn attach(self, buffer: &mut gst::BufferRef) {
        if let Ok(mut meta) = CustomMeta::from_mut_buffer(buffer, Self::NAME) {
            return meta.mut_structure().set(FIELD, self);
        }
        let mut meta = CustomMeta::add(buffer, Self::NAME).expect("the plugin has registered it");
        meta.mut_structure().set(FIELD, self);
    }
}

unsafe extern "C" fn transform<M: FrameMeta>(
    to: *mut gst::ffi::GstBuffer,
    _: *mut gst::ffi::GstCustomMeta,
    from: *mut gst::ffi::GstBuffer,
    kind: glib::ffi::GQuark,
    data: glib::ffi::gpointer,
    _: glib::ffi::gpointer,
) -> glib::ffi::gboolean {
    // SAFETY: GStreamer passes a writable buffer.
    let to = unsafe { gst::BufferRef::from_mut_ptr(to) };
    // SAFETY: it passes another buffer that is alive.
    let from = unsafe { gst::BufferRef::from_ptr(from) };
    let meta = M::from_buffer(from);
    let kept = if kind == glib::Quark::from_str("gst-video-scale").into_glib() {
        // SAFETY: this kind's data is a `GstVideoMetaTransform`, with two valid infos.
        let (old, new) = unsafe {
            let scaling = &*data.cast::<gst_video::ffi::GstVideoMetaTransform>();
            (&*scaling.in_info, &*scaling.out_info)
        };
        // A scaler scales the boxes too, but overlooks a crop, and the borders that it adds for another shape.
        let is_cropped = size(old) != size(new) && from.meta::<VideoCropMeta>().is_some();
        let has_same_shape = (aspect(old) / aspect(new) - 1.0).abs() < 0.01;
        meta.filter(|_| has_same_shape && !is_cropped)
            .and_then(|meta| meta.scaled(size(old), size(new)))
    } else {
        // An element may ask for a plain copy although it moves the pixels, so a copy must share
        // the frame's memory.
        let memory =
            |buffer: &gst::BufferRef| buffer.iter_memories().next().map(|memory| memory.as_ptr());
        meta.filter(|_| memory(to) == memory(from))
    };
    let Some(meta) = kept else {
        return false.into_glib();
    };
    meta.attach(to);
    true.into_glib()
}

fn size(info: &GstVideoInfo) -> Size {
    [info.width, info.height].map(i32::cast_unsigned)
}

/// The width over the height, as displayed.
fn aspect(info: &GstVideoInfo) -> f64 {
    f64::from(info.width) * f64::from(info.par_n) / (f64::from(info.height) * f64::from(info.par_d))
}

#[derive(Clone, glib::Boxed)]
#[boxed_type(name = "GstRustPostFxMaskImage")]
pub struct MaskMeta {
    /// `None` if no mask has come for the frame.
    pub image: Option<Arc<MaskImage>>,
    /// The frame's size when the mask was attached. At another size, it may have been cropped.
    pub frame_size: Option<Size>,
}

impl MaskMeta {
    /// Also says that the masks are white on people.
    #[cfg(feature = "faces")]
    pub fn announcement_of_people() -> gst::Event {
        let fields = gst::Structure::builder(Self::NAME).field(OF_PEOPLE, true);
        gst::event::CustomDownstreamSticky::new(fields.build())
    }

    pub fn announces_people(event: &gst::Event) -> bool {
        event
            .structure()
            .is_some_and(|fields| fields.has_field(OF_PEOPLE))
    }
}

impl FrameMeta for MaskMeta {
    const NAME: &str = "GstRustPostFxMaskMeta";

    fn scaled(self, from: Size, to: Size) -> Option<Self> {
        (from == to).then_some(self)
    }
}

/// Marks a frame that was searched for faces, so that having no box means having no face.
#[derive(Clone, Copy, glib::Boxed)]
#[boxed_type(name = "GstRustPostFxSearch")]
pub struct SearchMeta {
    /// The size of the frame that the boxes fit.
    pub frame_size: Size,
    /// Whether a hard cut lies before the frame, past which no box may be held.
    pub follows_cut: bool,
}

impl FrameMeta for SearchMeta {
    const NAME: &str = "GstRustPostFxSearchMeta";

    fn scaled(self, from: Size, to: Size) -> Option<Self> {
        (self.frame_size == from).then_some(Self {
            frame_size: to,
            ..self
        })
    }
}
