//! The pads, properties and state changes of `rustpostfxfaces`.

use std::path::PathBuf;
use std::sync::LazyLock;

use detect::{Detector, MIN_SIZES, SearchSettings, THRESHOLDS, YUNET};
use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::Mutex;

use super::CAT;
use super::pace::Pace;
use super::stream::Stream;
use crate::elements::error::Error;
use crate::elements::{detection, formats};

pub struct RustPostFxFaces {
    pub(super) sink_pad: gst::Pad,
    pub(super) src_pad: gst::Pad,
    model: Mutex<Option<PathBuf>>,
    pub(super) settings: Mutex<SearchSettings>,
    /// Held while upstream waits for room, so only its thread and state changes take it.
    pub(super) stream: Mutex<Option<Stream>>,
    pub(super) pace: Mutex<Pace>,
}

impl RustPostFxFaces {
    fn start(&self) -> Result<(), Error> {
        let path = detection::model_path(self.model.lock().clone(), &YUNET)?;
        gst::info!(CAT, imp = self, "Loading {path:?}");
        *self.stream.lock() = Some(Stream::new(Detector::open(&path, None)?));
        *self.pace.lock() = Pace::default();
        Ok(())
    }
}

#[glib::object_subclass]
impl ObjectSubclass for RustPostFxFaces {
    const NAME: &'static str = "GstRustPostFxFaces";
    type Type = super::RustPostFxFaces;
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
                .query_function(pad_function!(sink_query, false))
                .build(),
            src_pad: pad("src")
                .query_function(pad_function!(src_query, false))
                .build(),
            model: Mutex::default(),
            settings: Mutex::new(SearchSettings::DEFAULT),
            stream: Mutex::default(),
            pace: Mutex::default(),
        }
    }
}

impl ObjectImpl for RustPostFxFaces {
    fn properties() -> &'static [glib::ParamSpec] {
        static SPECS: LazyLock<[glib::ParamSpec; 3]> = LazyLock::new(|| {
            [
                glib::ParamSpecString::builder("model")
                    .nick("Model")
                    .blurb("A YuNet or CenterFace file in ONNX format; unset takes YuNet from the user's cache")
                    .mutable_ready()
                    .build(),
                glib::ParamSpecDouble::builder("threshold")
                    .nick("Threshold")
                    .blurb("The confidence that a face must reach, from 0.1; 0 takes the model's own, which rise with a face's size")
                    .minimum(0.0)
                    .maximum(*THRESHOLDS.end())
                    .mutable_playing()
                    .build(),
                glib::ParamSpecUInt::builder("min-size")
                    .nick("Minimum size")
                    .blurb("The height in pixels of the smallest face to find; larger searches a smaller image, and is faster")
                    .minimum(*MIN_SIZES.start())
                    .maximum(*MIN_SIZES.end())
                    .default_value(SearchSettings::DEFAULT.min_size)
                    .mutable_playing()
                    .build(),
            ]
        });
        &*SPECS
    }

    fn set_property(&self, _id: usize, value: &glib::Value, spec: &glib::ParamSpec) {
        const CHECKED: &str = "GObject checks the type";
        match spec.name() {
            "model" => *self.model.lock() = value.get().expect(CHECKED),
            "threshold" => {
                let threshold: f64 = value.get().expect(CHECKED);
                let given = (threshold > 0.0).then(|| threshold.max(*THRESHOLDS.start()));
                self.settings.lock().threshold = given;
            }
            _ => self.settings.lock().min_size = value.get().expect(CHECKED),
        }
    }

    fn property(&self, _id: usize, spec: &glib::ParamSpec) -> glib::Value {
        match spec.name() {
            "model" => self.model.lock().to_value(),
            "threshold" => self.settings.lock().threshold.unwrap_or(0.0).to_value(),
            _ => self.settings.lock().min_size.to_value(),
        }
    }

    fn constructed(&self) {
        self.parent_constructed();
        for pad in [&self.sink_pad, &self.src_pad] {
            self.obj().add_pad(pad).expect("their names differ");
        }
    }
}

impl GstObjectImpl for RustPostFxFaces {}

impl ElementImpl for RustPostFxFaces {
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
        if transition == gst::StateChange::PausedToReady
            && let Some(mut stream) = self.stream.lock().take()
        {
            // The pads are inactive by now, and discard the frames that were held.
            let _ = stream.finish();
        }
        outcome
    }
}
