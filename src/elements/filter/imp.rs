//! The virtual functions of GObject, `GstElement` and `GstBaseTransform`.

use std::mem;
use std::sync::{Arc, LazyLock};

use glib::subclass::Signal;
use gst::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::prelude::*;
use parking_lot::Mutex;

use super::CAT;
use super::backend::{Backend, InFlightFrame, Stats};
use super::negotiation::pools::Allocation;
use super::negotiation::{self, Formats, caps};
use super::params::FrameParams;
use super::properties::{BackendType, PROPERTIES, Property, Settings, Warnings};
use super::regions::{self, DetectedBoxes, FrameMask, Upstream};
use super::schedule::{FrameTimes, OutputQueue, Timing};
use crate::effects::Subjects;
use crate::effects::nick;
use crate::elements::formats;
use crate::plan::Bounds;

/// What the element knows about the current stream. `start` resets it.
#[derive(Default)]
pub struct State {
    formats: Option<Arc<Formats>>,
    /// Refused caps are sent again with every event, but should give only one error.
    refused_caps: Option<gst::Caps>,
    pub allocation: Allocation,
    pub boxes: DetectedBoxes,
    pub upstream: Upstream,
    /// What the last frame had to hide.
    pub subjects: Subjects,
    pub warnings: Warnings,
    pub timing: Timing,
    pub stats: Stats,
    /// Whether no frame has come yet, so that `backend=auto` has not chosen.
    pub awaits_device: bool,
    /// Whether QoS has dropped a frame since the last one that was submitted.
    pub has_dropped: bool,
}

/// No thread holds two of these locks at once, or any while it pushes a buffer.
#[derive(Default)]
pub struct RustPostFx {
    pub(super) settings: Mutex<Settings>,
    pub(super) state: Mutex<State>,
    /// The only lock that is held while a frame is filtered.
    pub(super) backend: Mutex<Option<Backend>>,
    pub(super) queue: OutputQueue<InFlightFrame>,
}

impl RustPostFx {
    pub(super) fn warn(&self, warnings: impl IntoIterator<Item = String>) {
        for warning in warnings {
            gst::warning!(CAT, imp = self, "{warning}");
            gst::element_imp_warning!(self, gst::LibraryError::Settings, ("{warning}"));
        }
    }

    /// The source pad is deactivated first, and the sink pad only once the task has ended.
    /// Meanwhile a buffer or a query would make the base class negotiate, and warn of its failure.
    fn is_stopping(&self) -> bool {
        !self.obj().src_pad().is_active()
    }

    fn add_latency(&self, query: &mut gst::query::Latency) {
        let (is_live, min, max) = query.result();
        let frames_in_flight = self.settings.lock().frames_in_flight;
        let timing = &mut self.state.lock().timing;
        (timing.is_live, timing.is_live_for_certain) = (Some(is_live), is_live);
        let own = timing.report_latency(frames_in_flight);
        gst::debug!(CAT, imp = self, "Adding a latency of {own}");
        query.set(
            is_live,
            min.saturating_add(own),
            max.opt_saturating_add(own),
        );
    }

    /// Whether these settings could send an input buffer downstream as it is.
    fn may_pass_through(&self, settings: &Settings) -> Option<bool> {
        let formats = self.state.lock().formats.clone()?;
        let size = formats.layout.size;
        // A frame in which nothing is detected is the most likely to pass.
        let mask = regions::mask(
            settings,
            Some(&[]),
            FrameMask::Unused,
            size,
            Bounds::new([0; 2], size.map(i64::from)),
        );
        let params = FrameParams::new(settings, FrameTimes::default(), mask.ok()?).ok()?;
        Some(params.allow_passthrough(&formats.layout) && !formats.output_differs())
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

    fn signals() -> &'static [Signal] {
        static SIGNALS: LazyLock<[Signal; 1]> = LazyLock::new(|| {
            let list_adapters = Signal::builder("list-adapters")
                .action()
                .return_type::<gst::Array>()
                .class_handler(|_| Some(super::device_choice::list_adapters().into()));
            [list_adapters.build()]
        });
        &*SIGNALS
    }

    fn set_property(&self, id: usize, value: &glib::Value, spec: &glib::ParamSpec) {
        gst::debug!(CAT, imp = self, "Setting {} to {value:?}", spec.name());
        Property::with_id(id).set(&mut self.settings.lock(), value);
    }

    fn property(&self, id: usize, _spec: &glib::ParamSpec) -> glib::Value {
        let setting = Property::with_id(id).get(&mut self.settings.lock());
        setting.map_or_else(|| self.stats().to_value(), Into::into)
    }

    fn constructed(&self) {
        self.parent_constructed();
        let obj = self.obj();
        obj.set_qos(true);
        // SAFETY: no other thread has the pad yet.
        unsafe {
            obj.src_pad()
                .set_activatemode_function(|_, parent, mode, active| {
                    // Even after a panic, the task must be stopped.
                    let element =
                        parent.and_then(|parent| parent.downcast_ref::<super::RustPostFx>());
                    Ok(element
                        .map_or(Ok(()), |element| element.imp().activate_src(mode, active))?)
                });
        }
    }
}

impl GstObjectImpl for RustPostFx {}

impl ElementImpl for RustPostFx {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: LazyLock<gst::subclass::ElementMetadata> = LazyLock::new(|| {
            gst::subclass::ElementMetadata::new(
                "Blur and edge filter",
                "Filter/Effect/Video",
                "Blurs video or finds its edges, on the GPU or the CPU",
                "The rustpostfx maintainers",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: LazyLock<[gst::PadTemplate; 2]> =
            LazyLock::new(|| formats::pad_templates(caps::template()));
        &*TEMPLATES
    }
}

impl BaseTransformImpl for RustPostFx {
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        *self.state.lock() = State::default();
        let settings = self.settings.lock().clone();
        let (requested, adapter) = (settings.backend, settings.adapter_name());
        gst::info!(
            CAT,
            imp = self,
            "Opening backend={}, adapter {adapter:?}",
            nick(requested)
        );
        if requested == BackendType::Cpu && adapter.is_some() {
            self.warn(["backend=cpu ignores adapter.".into()]);
        }
        let backend = Backend::open(&settings).map_err(|error| error.to_message())?;
        self.record_device(&backend.device, None);
        *self.backend.lock() = Some(backend);
        self.state.lock().awaits_device = true;
        Ok(())
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        *self.backend.lock() = None;
        gst::info!(CAT, imp = self, "{}", self.stats());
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
        // Frames in flight have the old output caps.
        self.queue.drain(self.obj().src_pad());
        let formats = Formats::new(incaps, outcaps).map(Arc::new);
        let outcome =
            self.with_backend(|backend| backend.set_formats(formats.as_ref().ok().cloned()));
        let outcome = outcome.and(formats);

        let mut state = self.state.lock();
        state.allocation.forget_upstream();
        state.formats = outcome.as_ref().ok().cloned();
        let refused_before = mem::replace(
            &mut state.refused_caps,
            outcome.is_err().then(|| incaps.clone()),
        );
        drop(state);
        outcome.map(drop).map_err(|error| {
            let logged = gst::loggable_error!(CAT, "{error}");
            if refused_before.as_ref() != Some(incaps) {
                let _ = error.report(self);
            }
            logged
        })
    }

    fn propose_allocation(
        &self,
        _decide_query: Option<&gst::query::Allocation>,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        self.query_liveness();
        let settings = self.settings.lock().clone();
        let may_pass_through = self.may_pass_through(&settings) == Some(true);
        let mut state = self.state.lock();
        let held = state.timing.max_depth(settings.frames_in_flight) - 1;
        state.allocation.propose(query, held, may_pass_through)?;
        gst::debug!(CAT, imp = self, "Proposed to upstream: {query:?}");
        Ok(())
    }

    fn decide_allocation(
        &self,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        let allocation = &mut self.state.lock().allocation;
        allocation.decide(query)?;
        gst::debug!(
            CAT,
            imp = self,
            "Using the element's own output pool, with {allocation:?}"
        );
        Ok(())
    }

    fn copy_metadata(
        &self,
        input: &gst::BufferRef,
        output: &mut gst::BufferRef,
    ) -> Result<(), gst::LoggableError> {
        negotiation::copy_metadata(input, output);
        Ok(())
    }

    fn sink_event(&self, event: gst::Event) -> bool {
        let obj = self.obj();
        if event.is_serialized() {
            self.queue.drain(obj.src_pad());
        }
        self.state.lock().upstream.handle_event(&event);
        match event.view() {
            gst::EventView::Caps(event) => {
                if let Ok(info) = formats::video_info(event.caps()) {
                    let mut state = self.state.lock();
                    state.boxes.adapt_to(&info);
                    state.timing.reset_for_caps(formats::frame_time(&info));
                }
            }
            gst::EventView::Segment(event) => {
                self.queue.clear_eos();
                self.state
                    .lock()
                    .timing
                    .start_segment(event.segment().rate());
            }
            gst::EventView::FlushStop(_) => {
                // Flow errors from before a flush do not apply after it.
                let _ = self.queue.finish(obj.src_pad());
                let mut state = self.state.lock();
                state.has_dropped = false;
                state.boxes.flush();
                state.timing.flush();
            }
            gst::EventView::Eos(_) => self.finish_stream(),
            _ => {}
        }
        // While the element stops, upstream would treat a refused sticky event as an error. This
        // way its next buffer returns `Flushing` instead.
        self.parent_sink_event(event) || self.is_stopping()
    }

    fn src_event(&self, event: gst::Event) -> bool {
        let gst::EventView::Qos(qos) = event.view() else {
            return self.parent_src_event(event);
        };
        // The base class does not get the event, because it would drop frames by a rule of its own.
        let drops_frames = self.obj().is_qos();
        self.state.lock().timing.handle_qos_event(qos, drops_frames);
        self.obj().sink_pad().push_event(event)
    }

    fn query(&self, direction: gst::PadDirection, query: &mut gst::QueryRef) -> bool {
        if direction == gst::PadDirection::Sink && query.is_serialized() {
            self.queue.drain(self.obj().src_pad());
            if self.is_stopping() {
                return false;
            }
        }
        if !BaseTransformImplExt::parent_query(self, direction, query) {
            return false;
        }
        match query.view_mut() {
            gst::QueryViewMut::Latency(query) if direction == gst::PadDirection::Src => {
                self.add_latency(query);
            }
            gst::QueryViewMut::Caps(query) if direction == gst::PadDirection::Sink => {
                caps::prefer_system_memory(query, self.obj().src_pad());
            }
            gst::QueryViewMut::Position(query) if query.format() == gst::Format::Time => {
                if let Some(position) = self.state.lock().timing.position {
                    query.set(position);
                }
            }
            _ => {}
        }
        true
    }

    fn submit_input_buffer(
        &self,
        is_discont: bool,
        buffer: gst::Buffer,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let obj = self.obj();
        if self.is_stopping() {
            return Err(gst::FlowError::Flushing);
        }
        if obj.src_pad().needs_reconfigure() {
            self.queue.drain(obj.src_pad());
        }
        // This negotiates if need be, and queues the buffer.
        self.parent_submit_input_buffer(is_discont, buffer)?;
        if let Some(buffer) = self.take_queued_buffer() {
            self.chain(buffer)?;
        }
        Ok(gst::FlowSuccess::Ok)
    }
}
