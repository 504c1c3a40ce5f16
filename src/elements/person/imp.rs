use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use detect::{SELFIE_SEGMENTER, Segmenter};
use gst::EventType;
use gst::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::prelude::*;
use parking_lot::Mutex;

use crate::elements::detection::{self, DetectorInput, Latency};
use crate::elements::error::Error;
use crate::elements::formats;
use crate::elements::metas::{FrameMeta, MaskMeta};
use crate::plan::MaskImage;

#[derive(Default)]
pub struct RustPostFxPerson {
    model: Mutex<Option<PathBuf>>,
    stream: Mutex<Option<Stream>>,
    latency: Mutex<Latency>,
}

struct Stream {
    segmenter: Segmenter,
    input: DetectorInput,
    is_announced: bool,
}

impl RustPostFxPerson {
    fn open(&self) -> Result<Stream, Error> {
        let path = detection::model_path(self.model.lock().clone(), &SELFIE_SEGMENTER)?;
        Ok(Stream {
            segmenter: Segmenter::open(&path)?,
            input: DetectorInput::default(),
            is_announced: false,
        })
    }

    fn attach_mask(&self, buffer: &mut gst::BufferRef) -> Result<(), Error> {
        let mut stream = self.stream.lock();
        let stream = stream.as_mut().ok_or(gst::FlowError::Flushing)?;
        if !stream.is_announced {
            let announcement = MaskMeta::announcement_of_people();
            self.obj().src_pad().store_sticky_event(&announcement)?;
            stream.is_announced = true;
        }
        let pixels = stream.input.read(&buffer.copy())?;
        let (size, codes) = stream.segmenter.mask(&pixels.frame())?;
        let meta = MaskMeta {
            image: Some(Arc::new(MaskImage { size, codes })),
            frame_size: Some(pixels.layout.size),
        };
        meta.attach(buffer);
        Ok(())
    }
}

#[glib::object_subclass]
impl ObjectSubclass for RustPostFxPerson {
    const NAME: &'static str = "GstRustPostFxPerson";
    type Type = super::RustPostFxPerson;
    type ParentType = gst_base::BaseTransform;
}

impl ObjectImpl for RustPostFxPerson {
    fn properties() -> &'static [glib::ParamSpec] {
        static SPECS: LazyLock<[glib::ParamSpec; 1]> = LazyLock::new(|| {
            [glib::ParamSpecString::builder("model")
                .nick("Model")
                .blurb("An ONNX file that takes one RGB image and gives one mask; unset takes MediaPipe's segmenter from the user's cache")
                .mutable_ready()
                .build()]
        });
        &*SPECS
    }

    fn set_property(&self, _id: usize, value: &glib::Value, _: &glib::ParamSpec) {
        *self.model.lock() = value.get().expect("GObject checks the type");
    }

    fn property(&self, _id: usize, _: &glib::ParamSpec) -> glib::Value {
        self.model.lock().to_value()
    }

    fn constructed(&self) {
        self.parent_constructed();
        // With a slow model, late frames are dropped before it runs, and a live stream catches up.
        self.obj().set_qos(true);
    }
}

impl GstObjectImpl for RustPostFxPerson {}

impl ElementImpl for RustPostFxPerson {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: LazyLock<gst::subclass::ElementMetadata> = LazyLock::new(|| {
            gst::subclass::ElementMetadata::new(
                "Person segmenter for rustpostfx",
                "Filter/Analyzer/Video",
                "Attaches a mask that is white on people",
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
}

impl BaseTransformImpl for RustPostFxPerson {
    const MODE: BaseTransformMode = BaseTransformMode::AlwaysInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        *self.stream.lock() = Some(self.open().map_err(|error| error.to_message())?);
        *self.latency.lock() = Latency::default();
        Ok(())
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        *self.stream.lock() = None;
        Ok(())
    }

    fn sink_event(&self, event: gst::Event) -> bool {
        // Flush-start comes on another thread, and must not wait for the model.
        if event.is_serialized()
            && let Some(stream) = &mut *self.stream.lock()
        {
            if let EventType::StreamStart | EventType::Caps | EventType::FlushStop = event.type_() {
                stream.segmenter.forget();
                stream.is_announced = false;
            }
            if let Err(error) = stream.input.handle_event(&event) {
                self.post_error_message(error.to_message());
                return false;
            }
        }
        self.parent_sink_event(event)
    }

    fn query(&self, direction: gst::PadDirection, query: &mut gst::QueryRef) -> bool {
        let is_answered = BaseTransformImplExt::parent_query(self, direction, query);
        if is_answered && let gst::QueryViewMut::Latency(query) = query.view_mut() {
            let (is_live, min, max) = query.result();
            let own = self.latency.lock().reported;
            query.set(
                is_live,
                min.saturating_add(own),
                max.opt_saturating_add(own),
            );
        }
        is_answered
    }

    fn transform_ip(
        &self,
        buffer: &mut gst::BufferRef,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let start = Instant::now();
        self.attach_mask(buffer)
            .map_err(|error| error.report(self))?;
        if self.latency.lock().add(start.elapsed()) {
            self.post_message(gst::message::Latency::builder().src(&*self.obj()).build());
        }
        Ok(gst::FlowSuccess::Ok)
    }
}
