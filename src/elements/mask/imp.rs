//! The pads, the property and the state changes of `rustpostfxmask`.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::{Condvar, Mutex};

use super::CAT;
use super::image::MaskReader;
use super::queue::MaskQueue;
use super::state::State;
use crate::elements::error::Error;
use crate::elements::formats;

const DEFAULT_TIMEOUT_MS: u32 = 3000;

pub struct RustPostFxMask {
    pub(super) video_pad: gst::Pad,
    pub(super) mask_pad: gst::Pad,
    pub(super) src_pad: gst::Pad,
    pub(super) timeout_ms: AtomicU32,
    pub(super) state: Mutex<State>,
    /// Held while a mask is converted, so only the masks' thread and state changes take it.
    pub(super) reader: Mutex<Option<MaskReader>>,
    /// Wakes a frame that waits for its mask, and a mask that waits for room in the queue.
    pub(super) changed: Condvar,
}

impl RustPostFxMask {
    /// Changes the state, and wakes whichever stream waits.
    pub(super) fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_all();
    }

    pub(super) fn warn(&self, text: &str) {
        gst::warning!(CAT, imp = self, "{text}");
        gst::element_imp_warning!(self, gst::StreamError::Failed, ("{text}"));
    }

    /// Posts an error about the mask stream. Frames have no mask until a usable one comes.
    pub(super) fn report(&self, error: &Error) -> gst::FlowError {
        self.post_error_message(error.to_message());
        self.update(|state| (state.queue, state.skip_waiting) = (MaskQueue::default(), true));
        gst::FlowError::Error
    }
}

/// Links `video` and `src` only, so that GStreamer's default handlers leave `mask` out.
fn internal_links(pad: &gst::Pad, _parent: Option<&gst::Object>) -> gst::Iterator<gst::Pad> {
    let other = match pad.name().as_str() {
        "video" => Some("src"),
        "src" => Some("video"),
        _ => None,
    };
    let other = other.and_then(|name| pad.parent_element()?.static_pad(name));
    gst::Iterator::from_vec(Vec::from_iter(other))
}

#[glib::object_subclass]
impl ObjectSubclass for RustPostFxMask {
    const NAME: &'static str = "GstRustPostFxMask";
    type Type = super::RustPostFxMask;
    type ParentType = gst::Element;

    fn with_class(class: &Self::Class) -> Self {
        let pad = |name| {
            let template = class.pad_template(name).expect("it is declared");
            gst::Pad::builder_from_template(&template)
                .iterate_internal_links_function(internal_links)
        };
        Self {
            video_pad: pad("video")
                .chain_function(pad_function!(video_chain, Err(gst::FlowError::Error)))
                .event_function(pad_function!(video_event, false))
                .flags(gst::PadFlags::PROXY_CAPS | gst::PadFlags::PROXY_ALLOCATION)
                .build(),
            mask_pad: pad("mask")
                .chain_function(pad_function!(mask_chain, Err(gst::FlowError::Error)))
                .event_function(pad_function!(mask_event, false))
                // Without this, caps that lack a frame rate would be refused.
                .flags(gst::PadFlags::ACCEPT_INTERSECT)
                .build(),
            src_pad: pad("src")
                .event_function(pad_function!(src_event, false))
                .query_function(pad_function!(src_query, false))
                .flags(gst::PadFlags::PROXY_CAPS)
                .build(),
            timeout_ms: DEFAULT_TIMEOUT_MS.into(),
            state: Mutex::default(),
            reader: Mutex::default(),
            changed: Condvar::new(),
        }
    }
}

impl ObjectImpl for RustPostFxMask {
    fn properties() -> &'static [glib::ParamSpec] {
        static SPECS: LazyLock<[glib::ParamSpec; 1]> = LazyLock::new(|| {
            [glib::ParamSpecUInt::builder("timeout")
                .nick("Time-out")
                .blurb("The milliseconds after which masks count as stalled, and frames are filtered whole")
                .default_value(DEFAULT_TIMEOUT_MS)
                .mutable_playing()
                .build()]
        });
        &*SPECS
    }

    fn set_property(&self, _id: usize, value: &glib::Value, _spec: &glib::ParamSpec) {
        let timeout = value.get().expect("GObject checks the type");
        self.timeout_ms.store(timeout, Ordering::Relaxed);
    }

    fn property(&self, _id: usize, _spec: &glib::ParamSpec) -> glib::Value {
        self.timeout_ms.load(Ordering::Relaxed).to_value()
    }

    fn constructed(&self) {
        self.parent_constructed();
        for pad in [&self.video_pad, &self.mask_pad, &self.src_pad] {
            self.obj().add_pad(pad).expect("their names differ");
        }
        let element = self.obj().downgrade();
        self.mask_pad.connect_unlinked(move |_, _| {
            if let Some(element) = element.upgrade() {
                element.imp().update(|state| state.skip_waiting = true);
            }
        });
    }
}

impl GstObjectImpl for RustPostFxMask {}

impl ElementImpl for RustPostFxMask {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: LazyLock<gst::subclass::ElementMetadata> = LazyLock::new(|| {
            gst::subclass::ElementMetadata::new(
                "Mask for rustpostfx",
                "Filter/Video",
                "Attaches a mask to each video frame, to tell rustpostfx where to filter",
                "The rustpostfx maintainers",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: LazyLock<[gst::PadTemplate; 3]> = LazyLock::new(|| {
            use gst::PadDirection::{Sink, Src};
            let video = gst::Caps::builder("video/x-raw").any_features().build();
            // A converter upstream would lose the transparency or the range.
            let mask = formats::system_caps();
            [
                ("video", Sink, &video),
                ("mask", Sink, &mask),
                ("src", Src, &video),
            ]
            .map(|(name, direction, caps)| {
                gst::PadTemplate::new(name, direction, gst::PadPresence::Always, caps)
                    .expect("the template is valid")
            })
        });
        &*TEMPLATES
    }

    fn change_state(
        &self,
        transition: gst::StateChange,
    ) -> Result<gst::StateChangeSuccess, gst::StateChangeError> {
        if transition == gst::StateChange::PausedToReady {
            // Deactivating a pad waits for its chain function, which may be waiting too.
            self.update(|state| state.is_stopping = true);
        }
        let outcome = self.parent_change_state(transition);
        if transition == gst::StateChange::PausedToReady {
            *self.state.lock() = State::default();
            *self.reader.lock() = None;
        }
        outcome
    }
}
