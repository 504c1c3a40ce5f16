//! The properties of `rustpostfxfaces`, and the elements in its bin.

use std::path::PathBuf;
use std::sync::LazyLock;

use detect::{MIN_SIZES, SearchSettings, THRESHOLDS};
use gst::prelude::*;
use gst::subclass::prelude::*;

use super::detector::{self, DetectorElement};

pub struct RustPostFxFaces {
    detector: DetectorElement,
}

#[glib::object_subclass]
impl ObjectSubclass for RustPostFxFaces {
    const NAME: &'static str = "GstRustPostFxFaces";
    type Type = super::RustPostFxFaces;
    type ParentType = gst::Bin;

    fn new() -> Self {
        Self {
            detector: glib::Object::builder().property("name", "detector").build(),
        }
    }
}

impl RustPostFxFaces {
    fn add_children(&self) -> Result<(), glib::BoolError> {
        let (bin, detector) = (self.obj(), self.detector.upcast_ref::<gst::Element>());
        let queue = (gst::ElementFactory::make("queue").property("silent", true))
            .property("max-size-bytes", 0u32)
            .property("max-size-time", 0u64)
            .property("max-size-buffers", 1u32)
            .build()?;
        bin.add_many([detector, &queue])?;
        detector.link(&queue)?;
        for (name, child) in [("sink", detector), ("src", &queue)] {
            let (template, target) =
                (bin.pad_template(name).zip(child.static_pad(name))).expect("both are declared");
            bin.add_pad(&gst::GhostPad::from_template_with_target(
                &template, &target,
            )?)?;
        }
        Ok(())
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
                    .blurb("The confidence that a face must reach; lower finds more faces, and more false ones")
                    .minimum(*THRESHOLDS.start())
                    .maximum(*THRESHOLDS.end())
                    .default_value(SearchSettings::DEFAULT.threshold)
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
        let mut properties = self.detector.imp().properties.lock();
        match spec.name() {
            "model" => properties.model = value.get::<Option<PathBuf>>().expect(CHECKED),
            "threshold" => properties.settings.threshold = value.get().expect(CHECKED),
            _ => properties.settings.min_size = value.get().expect(CHECKED),
        }
    }

    fn property(&self, _id: usize, spec: &glib::ParamSpec) -> glib::Value {
        let properties = self.detector.imp().properties.lock();
        match spec.name() {
            "model" => properties.model.to_value(),
            "threshold" => properties.settings.threshold.to_value(),
            _ => properties.settings.min_size.to_value(),
        }
    }

    fn constructed(&self) {
        self.parent_constructed();
        // Without its pads the bin cannot be linked, which the application then reports.
        if let Err(error) = self.add_children() {
            gst::error!(
                super::CAT,
                imp = self,
                "GStreamer's core elements are missing: {error}"
            );
        }
    }
}

impl GstObjectImpl for RustPostFxFaces {}

impl ElementImpl for RustPostFxFaces {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        detector::Imp::metadata()
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        detector::Imp::pad_templates()
    }
}

impl BinImpl for RustPostFxFaces {}
