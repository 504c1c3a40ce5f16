//! How `rustpostfxmask` and `rustpostfxfaces` tell `rustpostfx` about each frame: with a meta, after an
//! event that announces it. With the event, the filter notices when another element has dropped a meta.

use std::sync::Arc;

use gst::meta::CustomMeta;
use gst_video::{VideoCropMeta, VideoInfo};

use crate::frame::Size;
use crate::plan::MaskImage;

const FIELD: &str = "value";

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

    /// The meta of the frame that a scaler makes. `videoconvert` counts as one.
    fn scaled(self) -> Self {
        self
    }

    fn register() {
        if !CustomMeta::is_registered(Self::NAME) {
            let tags = ["video", "size", "orientation"];
            CustomMeta::register_with_transform(Self::NAME, &tags, transform::<Self>);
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

/// An element may ask for a plain copy although it moves the pixels, so a copy must share the
/// frame's memory.
fn transform<M: FrameMeta>(
    to: &mut gst::BufferRef,
    _: &CustomMeta,
    from: &gst::BufferRef,
    kind: glib::Quark,
) -> bool {
    let memory =
        |buffer: &gst::BufferRef| buffer.iter_memories().next().map(|memory| memory.as_ptr());
    match M::from_buffer(from) {
        Some(meta) if kind.as_str() == "gst-video-scale" => meta.scaled().attach(to),
        Some(meta) if memory(to) == memory(from) => meta.attach(to),
        _ => return false,
    }
    true
}

#[derive(Clone, glib::Boxed)]
#[boxed_type(name = "GstRustPostFxMaskImage")]
pub struct MaskMeta {
    /// `None` if no mask has come for the frame.
    pub image: Option<Arc<MaskImage>>,
    /// The frame's size when the mask was attached. At another size, it may have been cropped.
    pub frame_size: Option<Size>,
}

impl FrameMeta for MaskMeta {
    const NAME: &str = "GstRustPostFxMaskMeta";
}

/// Marks a frame that was searched for faces, so that its boxes are all that it has.
#[derive(Clone, Copy, Default, glib::Boxed)]
#[boxed_type(name = "GstRustPostFxSearch")]
pub struct SearchMeta {
    size: Size,
    /// The width over the height, as displayed.
    aspect: f64,
    is_scaled: bool,
}

impl SearchMeta {
    pub fn new(info: &VideoInfo) -> Self {
        let width = f64::from(info.width()) * f64::from(info.par().numer());
        let height = f64::from(info.height()) * f64::from(info.par().denom());
        Self {
            size: [info.width(), info.height()],
            aspect: width / height,
            is_scaled: false,
        }
    }

    /// Whether the boxes still fit `buffer`, for which a search would now give the meta `now`.
    pub fn fits(self, buffer: &gst::BufferRef, now: Self) -> bool {
        if !self.is_scaled {
            return self.size == now.size;
        }
        // A scaler scales the boxes too, but overlooks the borders that it adds for another shape.
        let has_same_shape = (self.aspect / now.aspect - 1.0).abs() < 0.01;
        has_same_shape && (self.size == now.size || buffer.meta::<VideoCropMeta>().is_none())
    }
}

impl FrameMeta for SearchMeta {
    const NAME: &str = "GstRustPostFxSearchMeta";

    fn scaled(self) -> Self {
        Self {
            is_scaled: true,
            ..self
        }
    }
}
