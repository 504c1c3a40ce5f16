//! What travels with a frame from one effect to the next.

use std::ops::ControlFlow;
use std::sync::Once;

use frame::{Edges, PerAxis};
use gst::buffer::BufferMetaForeachAction;
use gst::meta::CustomMeta;
use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;

use super::boxes::Position;

const META: &str = "RustPostFxCommandNotes";
const FIELD: &str = "notes";

/// What is known of a frame before any effect has changed it. Each effect takes only its own part.
#[derive(Clone, Default, glib::Boxed)]
#[boxed_type(name = "RustPostFxCommandFrameNotes")]
pub struct FrameNotes {
    /// An edit list may repeat a frame, or hide it and leave it to [`super::cover_unseen`].
    pub(super) positions: Vec<Position>,
    /// Those that a detector in the pipeline has found.
    pub(super) faces: Vec<Face>,
    pub(super) people: Option<PersonMask>,
}

#[derive(Clone)]
pub(super) struct Face {
    /// With a margin, in the stored frame.
    pub edges: Edges,
    /// The size of face for which the effect chooses its strength.
    pub size: PerAxis<f64>,
}

/// What `rustpostfxperson` has sent, to be sent again just before an effect that asks for it.
#[derive(Clone)]
pub(super) struct PersonMask {
    pub announcement: gst::Event,
    /// The contents of its custom meta.
    pub meta: gst::Structure,
}

impl FrameNotes {
    /// For a frame that is shown at each of these `positions`.
    pub fn at(positions: Vec<Position>) -> Self {
        Self {
            positions,
            ..Self::default()
        }
    }

    pub(super) fn of(buffer: &gst::BufferRef) -> Option<Self> {
        let meta = CustomMeta::from_buffer(buffer, META).ok()?;
        meta.structure().get(FIELD).ok()
    }

    /// Replaces any notes that the frame has.
    pub fn attach(self, buffer: &mut gst::BufferRef) {
        static REGISTRATION: Once = Once::new();
        // Elements copy a meta that has no tags.
        REGISTRATION.call_once(|| CustomMeta::register(META, &[]));
        if let Ok(mut meta) = CustomMeta::from_mut_buffer(buffer, META) {
            return meta.mut_structure().set(FIELD, self);
        }
        let mut meta = CustomMeta::add(buffer, META).expect("it is registered");
        meta.mut_structure().set(FIELD, self);
    }
}

/// The contents of the custom meta in which the plugin's elements pass a mask.
pub(super) fn mask_meta(buffer: &gst::BufferRef) -> Option<gst::Structure> {
    let mut metas = buffer.iter_meta::<gst::Meta>();
    metas.find_map(|meta| {
        let contents = meta.try_as_custom_meta()?.structure();
        (!contents.has_name(META)).then(|| contents.to_owned())
    })
}

/// Keeps the boxes and masks that leave `pad` from later elements, which would all apply them.
/// First, `save` may copy them into the frame's notes.
pub(super) fn withhold_boxes_and_masks(
    pad: &gst::Pad,
    save: impl Fn(&gst::Pad, &gst::BufferRef, &mut FrameNotes) + Send + Sync + 'static,
) {
    pad.add_probe(gst::PadProbeType::DATA_DOWNSTREAM, move |pad, info| {
        match &mut info.data {
            // The plugin's elements announce their metas with these.
            Some(gst::PadProbeData::Event(event))
                if event.type_() == gst::EventType::CustomDownstreamSticky =>
            {
                return gst::PadProbeReturn::Handled;
            }
            Some(gst::PadProbeData::Buffer(buffer)) => {
                if let Some(mut notes) = FrameNotes::of(buffer) {
                    save(pad, buffer, &mut notes);
                    remove_boxes_and_custom_metas(buffer.make_mut());
                    notes.attach(buffer.make_mut());
                }
            }
            _ => {}
        }
        gst::PadProbeReturn::Ok
    });
}

fn remove_boxes_and_custom_metas(buffer: &mut gst::BufferRef) {
    buffer.foreach_meta_mut(|meta| {
        let is_box = meta.api() == VideoRegionOfInterestMeta::meta_api();
        ControlFlow::Continue(if is_box || meta.try_as_custom_meta().is_some() {
            BufferMetaForeachAction::Remove
        } else {
            BufferMetaForeachAction::Keep
        })
    });
}
