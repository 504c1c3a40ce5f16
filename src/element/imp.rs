//! The element's answers to GObject, GStreamer and `BaseTransform`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use gst::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::base_transform::{
    GenerateOutputSuccess, InputBuffer, PrepareOutputBufferSuccess,
};
use gst_base::subclass::prelude::*;
use parking_lot::Mutex;

use super::cue::{self, Cue};
use super::error::Error;
use super::properties::{self, PROPERTIES, Property, Settings};
use super::roi::Boxes;
use super::stats::Stats;
use super::stream::Stream;
use super::{CAT, caps, formats, metas, pools};
use crate::gpu::Gpu;

/// Exists from `start` to `stop`.
struct State {
    stream: Option<Stream>,
    /// Caps that are refused come again with every event, but deserve only one error.
    refused: Option<gst::Caps>,
    downstream_takes_video_meta: bool,
    gpu: Arc<Gpu>,
}

#[derive(Default)]
pub struct RustPostFx {
    settings: Mutex<Settings>,
    state: Mutex<Option<State>>,
    boxes: Mutex<Boxes>,
    /// For the buffer that the base class has queued.
    cue: Mutex<Option<Cue>>,
    stats: Mutex<Stats>,
    awaits_first_buffer: AtomicBool,
}

/// Why a buffer gave no output.
enum Failure {
    Error(Error),
    Flow(gst::FlowError),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl RustPostFx {
    /// Passing a buffer through is decided here, from the same settings that would filter it.
    /// The base class's own switch could lag a frame behind, and let that frame out unfiltered.
    fn process(&self, buffer: gst::Buffer, cue: Cue) -> Result<gst::Buffer, Failure> {
        let mut state = self.state.lock();
        let Some(State {
            stream: Some(stream),
            downstream_takes_video_meta,
            ..
        }) = &mut *state
        else {
            return Err(Failure::Flow(gst::FlowError::NotNegotiated));
        };

        let frame = stream.accept(buffer)?;
        if stream.prepare(&frame, &cue)? {
            let target = self.output_buffer(&frame.buffer)?;
            let (output, journey) = stream.filter(frame, target, cue)?;
            self.stats.lock().count(journey);
            Ok(output)
        } else if stream.suits_downstream(&frame, *downstream_takes_video_meta) {
            Ok(frame.buffer)
        } else {
            let mut output = self.output_buffer(&frame.buffer)?;
            stream.convert(&frame, &mut output)?;
            Ok(output)
        }
    }

    fn cue_for(&self, buffer: &gst::BufferRef) -> Result<Cue, Error> {
        let stream_time = cue::stream_time(&self.obj().segment(), buffer);
        if let Some(time) = stream_time {
            // It fails where a control source has no value yet, and the property keeps its own.
            let _ = self.obj().sync_values(time);
        }
        let settings = self.settings.lock().clone();
        if self.awaits_first_buffer.swap(false, Ordering::Relaxed) {
            self.warn(properties::ignored(&settings));
        }
        let mut boxes = self.boxes.lock();
        let cue = Cue::new(settings, &mut boxes, buffer, stream_time);
        let warning = boxes.take_overflow_warning();
        drop(boxes);
        self.warn(warning);
        cue
    }

    fn warn(&self, complaint: Option<String>) {
        if let Some(complaint) = complaint {
            gst::warning!(CAT, imp = self, "{complaint}");
            gst::element_imp_warning!(self, gst::LibraryError::Settings, ("{complaint}"));
        }
    }

    fn report(&self, failure: Failure) -> gst::FlowError {
        match failure {
            Failure::Flow(flow) => flow,
            Failure::Error(error) => {
                self.post_error_message(error.to_message());
                gst::FlowError::Error
            }
        }
    }

    /// A buffer from the pool, with the times, flags and metas of `input`.
    fn output_buffer(&self, input: &gst::BufferRef) -> Result<gst::Buffer, Failure> {
        match self.parent_prepare_output_buffer(InputBuffer::Readable(input)) {
            Ok(PrepareOutputBufferSuccess::Buffer(buffer)) => Ok(buffer),
            Ok(PrepareOutputBufferSuccess::InputBuffer) => unreachable!("never in place"),
            Err(flow) => Err(Failure::Flow(flow)),
        }
    }
}

#[glib::object_subclass]
impl ObjectSubclass for RustPostFx {
    const NAME: &'static str = "GstRustPostFx";
    type Type = super::RustPostFx;
    type ParentType = gst_base::BaseTransform;
}

impl ObjectImpl for RustPostFx {
    fn properties() -> &'static [glib::ParamSpec] {
        static SPECS: LazyLock<Vec<glib::ParamSpec>> =
            LazyLock::new(|| PROPERTIES.iter().map(Property::spec).collect());
        &SPECS
    }

    fn set_property(&self, id: usize, value: &glib::Value, spec: &glib::ParamSpec) {
        gst::debug!(CAT, imp = self, "Setting {} to {value:?}", spec.name());
        Property::with_id(id).set(&mut self.settings.lock(), value);
    }

    fn property(&self, id: usize, _spec: &glib::ParamSpec) -> glib::Value {
        let stats = || self.stats.lock().to_structure();
        Property::with_id(id).get(&mut self.settings.lock(), stats)
    }

    fn constructed(&self) {
        self.parent_constructed();
        self.obj().set_qos(true);
    }
}

impl GstObjectImpl for RustPostFx {}

impl ElementImpl for RustPostFx {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: LazyLock<gst::subclass::ElementMetadata> = LazyLock::new(|| {
            gst::subclass::ElementMetadata::new(
                "GPU blur and edge filter",
                "Filter/Effect/Video",
                "Blurs video or finds its edges, on the GPU",
                "The rustpostfx maintainers",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: LazyLock<[gst::PadTemplate; 2]> = LazyLock::new(|| {
            use gst::PadDirection::{Sink, Src};
            let caps = caps::template();
            [("sink", Sink), ("src", Src)].map(|(name, direction)| {
                gst::PadTemplate::new(name, direction, gst::PadPresence::Always, &caps)
                    .expect("the template is valid")
            })
        });
        &*TEMPLATES
    }
}

impl BaseTransformImpl for RustPostFx {
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        let adapter = self.settings.lock().adapter.clone().unwrap_or_default();
        let gpu = Gpu::shared(&adapter).map_err(|error| Error::from(error).to_message())?;
        gst::info!(CAT, imp = self, "Running on {}", gpu.name());
        self.awaits_first_buffer.store(true, Ordering::Relaxed);
        *self.boxes.lock() = Boxes::default();
        *self.stats.lock() = Stats::new(gpu.name());
        *self.state.lock() = Some(State {
            stream: None,
            refused: None,
            downstream_takes_video_meta: false,
            gpu,
        });
        Ok(())
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        *self.state.lock() = None;
        gst::info!(CAT, imp = self, "{}", self.stats.lock().to_structure());
        Ok(())
    }

    fn transform_caps(
        &self,
        _direction: gst::PadDirection,
        caps: &gst::Caps,
        filter: Option<&gst::Caps>,
    ) -> Option<gst::Caps> {
        let other = caps::transform(caps, &self.obj().src_pad().pad_template_caps());
        Some(match filter {
            Some(filter) => filter.intersect_with_mode(&other, gst::CapsIntersectMode::First),
            None => other,
        })
    }

    fn fixate_caps(
        &self,
        direction: gst::PadDirection,
        caps: &gst::Caps,
        othercaps: gst::Caps,
    ) -> gst::Caps {
        caps::fixate(caps, &othercaps)
            .unwrap_or_else(|| self.parent_fixate_caps(direction, caps, othercaps))
    }

    fn set_caps(&self, incaps: &gst::Caps, outcaps: &gst::Caps) -> Result<(), gst::LoggableError> {
        gst::info!(CAT, imp = self, "Filtering {incaps} into {outcaps}");
        let mut guard = self.state.lock();
        let state = (guard.as_mut()).ok_or_else(|| gst::loggable_error!(CAT, "Not started"))?;
        state.stream = None;
        let refused_before = state.refused.take().as_ref() == Some(incaps);
        match Stream::new(&state.gpu, incaps, outcaps) {
            Ok(stream) => {
                state.stream = Some(stream);
                Ok(())
            }
            Err(error) => {
                state.refused = Some(incaps.clone());
                drop(guard);
                if !refused_before {
                    self.post_error_message(error.to_message());
                }
                Err(gst::loggable_error!(CAT, "{error}"))
            }
        }
    }

    fn propose_allocation(
        &self,
        _decide_query: Option<&gst::query::Allocation>,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        Ok(pools::propose(query)?)
    }

    fn decide_allocation(
        &self,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        if let Some(state) = &mut *self.state.lock() {
            state.downstream_takes_video_meta = pools::takes_video_meta(query);
        }
        Ok(pools::decide(query)?)
    }

    fn transform_meta<'a>(
        &self,
        _outbuf: &mut gst::BufferRef,
        meta: gst::MetaRef<'a, gst::Meta>,
        _inbuf: &'a gst::BufferRef,
    ) -> bool {
        metas::still_holds(&meta)
    }

    fn sink_event(&self, event: gst::Event) -> bool {
        match event.view() {
            gst::EventView::Caps(event) => {
                if let Ok(info) = formats::video_info(event.caps()) {
                    self.boxes.lock().adapt_to(&info);
                }
            }
            gst::EventView::FlushStop(_) => self.boxes.lock().forget(),
            gst::EventView::Eos(_) => {
                let warning = self.boxes.lock().none_found_warning();
                self.warn(warning);
            }
            _ => {}
        }
        self.parent_sink_event(event)
    }

    /// The base class drops late buffers here, but their boxes must be held all the same.
    fn submit_input_buffer(
        &self,
        is_discont: bool,
        buffer: gst::Buffer,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let cue = (self.cue_for(&buffer)).map_err(|error| self.report(error.into()))?;
        *self.cue.lock() = Some(cue);
        self.parent_submit_input_buffer(is_discont, buffer)
    }

    fn generate_output(&self) -> Result<GenerateOutputSuccess, gst::FlowError> {
        let Some((input, cue)) = self.take_queued_buffer().zip(self.cue.lock().take()) else {
            return Ok(GenerateOutputSuccess::NoOutput);
        };
        let output = self.process(input, cue);
        (output.map(GenerateOutputSuccess::Buffer)).map_err(|failure| self.report(failure))
    }
}
