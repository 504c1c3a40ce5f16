//! The element inside `rustpostfxfaces`: its pads, events and state changes.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use detect::{Detector, SearchSettings, default_model_path};
use gst::ClockTime;
use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::Mutex;

use super::CAT;
use super::schedule::MAX_QUEUED_FRAMES;
use super::stream::Stream;
use crate::elements::error::Error;
use crate::elements::formats;
use crate::elements::metas::{FrameMeta, SearchMeta};

glib::wrapper! {
    pub struct DetectorElement(ObjectSubclass<Imp>) @extends gst::Element, gst::Object;
}

pub struct Properties {
    pub model: Option<PathBuf>,
    pub settings: SearchSettings,
}

pub struct Imp {
    sink_pad: gst::Pad,
    src_pad: gst::Pad,
    pub(super) properties: Mutex<Properties>,
    /// Held while a frame is searched, so only the streaming thread and state changes take it.
    stream: Mutex<Option<Stream>>,
    latency: Mutex<ClockTime>,
    /// Whether downstream has been told that this stream's frames are searched.
    has_announced: AtomicBool,
}

impl Imp {
    fn start(&self) -> Result<(), Error> {
        let model = self.properties.lock().model.clone();
        let path = model.clone().unwrap_or_else(default_model_path);
        if model.is_none() && !path.exists() {
            return Err(Error::NoFaceModel(path));
        }
        gst::info!(CAT, imp = self, "Loading {path:?}");
        *self.stream.lock() = Some(Stream::new(Detector::open(&path)?));
        *self.latency.lock() = ClockTime::ZERO;
        Ok(())
    }

    /// Calls `step`, and pushes the frames that it returns.
    fn process(
        &self,
        step: impl FnOnce(&mut Stream, SearchSettings) -> Result<Vec<gst::Buffer>, Error>,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let (settings, mut guard) = (self.properties.lock().settings, self.stream.lock());
        let stream = guard.as_mut().ok_or(gst::FlowError::Flushing)?;
        let (frames, latency) = (step(stream, settings), stream.schedule.latency);
        drop(guard);
        let frames = frames.map_err(|error| {
            self.post_error_message(error.to_message());
            gst::FlowError::Error
        })?;
        if std::mem::replace(&mut *self.latency.lock(), latency) != latency {
            gst::info!(CAT, imp = self, "The latency is now {latency}");
            let message = gst::message::Latency::builder().src(&*self.obj());
            self.post_message(message.build());
        }
        (frames.into_iter()).try_fold(gst::FlowSuccess::Ok, |_, frame| self.src_pad.push(frame))
    }

    fn chain(&self, buffer: gst::Buffer) -> Result<gst::FlowSuccess, gst::FlowError> {
        if !self.has_announced.swap(true, Ordering::Relaxed) {
            let stored = self.src_pad.store_sticky_event(&SearchMeta::announcement());
            stored.inspect_err(|_| self.has_announced.store(false, Ordering::Relaxed))?;
        }
        self.process(|stream, settings| stream.push(buffer, settings, || self.prepare_for_source()))
    }

    /// Returns whether the source is live. If so, its frames wait in the queue for their time.
    fn prepare_for_source(&self) -> bool {
        let mut query = gst::query::Latency::new();
        let is_live = self.sink_pad.peer_query(&mut query) && query.result().0;
        if let Some(queue) = self.src_pad.peer().and_then(|pad| pad.parent_element()) {
            queue.set_property(
                "max-size-buffers",
                if is_live { MAX_QUEUED_FRAMES } else { 1 },
            );
        }
        is_live
    }

    fn sink_event(&self, event: gst::Event) -> bool {
        // Flush-start comes on another thread, and must not wait for a search.
        let handle = |stream: &mut Stream, settings| stream.handle_event(&event, settings);
        if event.is_serialized() && self.process(handle) == Err(gst::FlowError::Error) {
            return false;
        }
        if event.type_() == gst::EventType::StreamStart {
            self.has_announced.store(false, Ordering::Relaxed);
        }
        gst::Pad::event_default(&self.sink_pad, Some(&*self.obj()), event)
    }

    fn src_query(&self, query: &mut gst::QueryRef) -> bool {
        let is_answered = gst::Pad::query_default(&self.src_pad, Some(&*self.obj()), query);
        if let (true, gst::QueryViewMut::Latency(query)) = (is_answered, query.view_mut()) {
            let ((is_live, min, max), own) = (query.result(), *self.latency.lock());
            query.set(
                is_live,
                min.saturating_add(own),
                max.opt_saturating_add(own),
            );
        }
        is_answered
    }
}

#[glib::object_subclass]
impl ObjectSubclass for Imp {
    const NAME: &'static str = "GstRustPostFxFaceDetector";
    type Type = DetectorElement;
    type ParentType = gst::Element;

    fn with_class(class: &Self::Class) -> Self {
        let pad = |name| {
            let template = class.pad_template(name).expect("it is declared");
            gst::Pad::builder_from_template(&template)
                .flags(gst::PadFlags::PROXY_CAPS | gst::PadFlags::PROXY_ALLOCATION)
        };
        Self {
            sink_pad: pad("sink")
                .chain_function(pad_function!(chain, Err(gst::FlowError::Error)))
                .event_function(pad_function!(sink_event, false))
                .build(),
            src_pad: pad("src")
                .query_function(pad_function!(src_query, false))
                .build(),
            properties: Mutex::new(Properties {
                model: None,
                settings: SearchSettings::DEFAULT,
            }),
            stream: Mutex::default(),
            latency: Mutex::default(),
            has_announced: AtomicBool::default(),
        }
    }
}

impl ObjectImpl for Imp {
    fn constructed(&self) {
        self.parent_constructed();
        for pad in [&self.sink_pad, &self.src_pad] {
            self.obj().add_pad(pad).expect("their names differ");
        }
    }
}

impl GstObjectImpl for Imp {}

impl ElementImpl for Imp {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: LazyLock<gst::subclass::ElementMetadata> = LazyLock::new(|| {
            gst::subclass::ElementMetadata::new(
                "Face detector for rustpostfx",
                "Filter/Analyzer/Video",
                "Finds faces, and attaches their boxes as regions of interest",
                "The rustpostfx maintainers",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: LazyLock<[gst::PadTemplate; 2]> =
            LazyLock::new(|| formats::pad_templates(formats::system_caps()));
        &*TEMPLATES
    }

    fn change_state(
        &self,
        transition: gst::StateChange,
    ) -> Result<gst::StateChangeSuccess, gst::StateChangeError> {
        if transition == gst::StateChange::ReadyToPaused {
            self.start().map_err(|error| {
                self.post_error_message(error.to_message());
                gst::StateChangeError
            })?;
        }
        let outcome = self.parent_change_state(transition);
        if transition == gst::StateChange::PausedToReady {
            *self.stream.lock() = None;
        }
        outcome
    }
}
