//! The element's answers to GObject, GStreamer and `BaseTransform`.

mod fallback;
mod frames;
#[cfg(test)]
mod tests;

use std::mem;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use gst::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::prelude::*;
use parking_lot::Mutex;

use super::cue::Cue;
use super::device::{Choice, Device};
use super::error::Error;
use super::outlet::Outlet;
use super::pools::Allocation;
use super::properties::{PROPERTIES, Property, Settings, warnings};
use super::roi::Boxes;
use super::stats::Stats;
use super::stream::Stream;
use super::timing::Timing;
use super::{CAT, caps, formats, metas};
use crate::plan::Bounds;
use frames::Held;

/// Exists from `start` to `stop`.
struct State {
    stream: Option<Stream>,
    /// Caps that are refused come again with every event, but deserve only one error.
    refused: Option<gst::Caps>,
    allocation: Allocation,
    choice: Choice,
    device: Device,
}

#[derive(Default)]
pub struct RustPostFx {
    settings: Mutex<Settings>,
    state: Mutex<Option<State>>,
    boxes: Mutex<Boxes>,
    warnings: Mutex<warnings::Standing>,
    timing: Mutex<Timing>,
    outlet: Outlet<Held>,
    stats: Mutex<Stats>,
    awaits_first_buffer: AtomicBool,
    has_dropped: AtomicBool,
}

impl RustPostFx {
    fn warn(&self, complaints: impl IntoIterator<Item = String>) {
        for complaint in complaints {
            gst::warning!(CAT, imp = self, "{complaint}");
            gst::element_imp_warning!(self, gst::LibraryError::Settings, ("{complaint}"));
        }
    }

    fn report(&self, error: &Error) -> gst::FlowError {
        self.post_error_message(error.to_message());
        gst::FlowError::Error
    }

    fn with_state<T>(
        &self,
        work: impl FnOnce(&mut State) -> Result<T, glib::BoolError>,
    ) -> Result<T, gst::LoggableError> {
        match &mut *self.state.lock() {
            Some(state) => Ok(work(state)?),
            None => Err(gst::loggable_error!(CAT, "Not started")),
        }
    }

    /// The source pad is deactivated first, and the sink pad only once the task has ended.
    /// Meanwhile a buffer or a query would make the base class negotiate, and warn of its failure.
    fn is_stopping(&self) -> bool {
        !self.obj().src_pad().is_active()
    }

    /// Runs the source pad's task while the pad is active.
    fn activate_src(&self, mode: gst::PadMode, active: bool) -> Result<(), glib::BoolError> {
        let element = self.obj().clone();
        let pad = element.src_pad().clone();
        if mode != gst::PadMode::Push {
            return Err(glib::bool_error!("Frames cannot be pulled"));
        }
        if !active {
            self.outlet.close();
            return pad.stop_task();
        }
        self.outlet.open();
        pad.start_task(move || {
            let imp = element.imp();
            let panicked = || Err(gst::FlowError::Error);
            (imp.outlet).serve(|held| imp.catch_panic(panicked, |imp| imp.deliver(held)));
        })
    }

    /// Upstream ends a stream that is refused with an error, but it can hear of none after EOS.
    fn report_refusal_of_last_frames(&self) {
        use gst::FlowError::{Eos, Error as Reported, Flushing, NotLinked};
        match self.outlet.finish(self.obj().src_pad()) {
            Ok(()) | Err(Eos | Reported | Flushing | NotLinked) => {}
            Err(flow) => _ = self.report(&Error::Refused(flow)),
        }
    }

    fn add_latency(&self, query: &mut gst::query::Latency) {
        let (is_live, min, max) = query.result();
        let requested = self.settings.lock().frames_in_flight;
        let mut timing = self.timing.lock();
        timing.is_live = Some(is_live);
        let own = timing.announce_latency(requested);
        gst::debug!(CAT, imp = self, "Adding a latency of {own}");
        query.set(
            is_live,
            min.saturating_add(own),
            max.opt_saturating_add(own),
        );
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
        let choice = Choice::new(&self.settings.lock());
        *self.stats.lock() = Stats::default();
        let device = self.open(&choice).map_err(|error| error.to_message())?;
        self.awaits_first_buffer.store(true, Ordering::Relaxed);
        self.has_dropped.store(false, Ordering::Relaxed);
        *self.boxes.lock() = Boxes::default();
        *self.warnings.lock() = warnings::Standing::default();
        *self.timing.lock() = Timing::default();
        *self.state.lock() = Some(State {
            stream: None,
            refused: None,
            allocation: Allocation::default(),
            choice,
            device,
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
        // Downstream may have asked for other caps just now.
        self.outlet.drain(self.obj().src_pad());
        let begin_stream = || {
            if let Some(state) = &mut *self.state.lock() {
                state.allocation.forget_upstream();
                state.stream = None;
                state.stream = Some(Stream::new(&state.device, incaps, outcaps)?);
            }
            Ok(())
        };
        let outcome =
            begin_stream().or_else(|cause| self.fall_back(cause).and_then(|()| begin_stream()));
        let refused = outcome.is_err().then(|| incaps.clone());
        let before = self.with_state(|state| Ok(mem::replace(&mut state.refused, refused)))?;
        outcome.map_err(|error| {
            if before.as_ref() != Some(incaps) {
                self.post_error_message(error.to_message());
            }
            gst::loggable_error!(CAT, "{error}")
        })
    }

    fn propose_allocation(
        &self,
        _decide_query: Option<&gst::query::Allocation>,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        self.learn_if_live();
        let settings = self.settings.lock().clone();
        let held = self.timing.lock().greatest_depth(settings.frames_in_flight) - 1;
        // No frame is more likely to pass than one in which nothing is detected.
        let size = self.boxes.lock().frame_size();
        let whole = Bounds::new([0; 2], size.map(i64::from));
        let cue = Cue::new(&settings, Some(&[]), size, whole).ok();
        self.with_state(|state| {
            let stream_and_cue = state.stream.as_ref().zip(cue);
            let may_pass = stream_and_cue.is_some_and(|(stream, cue)| stream.may_pass(&cue));
            state.allocation.propose(query, held, may_pass)
        })
    }

    fn decide_allocation(
        &self,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        self.with_state(|state| state.allocation.decide(query))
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
        let obj = self.obj();
        if event.is_serialized() {
            self.outlet.drain(obj.src_pad());
        }
        match event.view() {
            gst::EventView::Caps(event) => {
                if let Ok(info) = formats::video_info(event.caps()) {
                    self.boxes.lock().adapt_to(&info);
                    (self.timing.lock()).set_frame_time(formats::frame_time(&info));
                }
            }
            gst::EventView::Segment(event) => {
                self.outlet.forget_end();
                self.timing.lock().start_segment(event.segment().rate());
            }
            gst::EventView::FlushStop(_) => {
                // What became of the frames before a flush is of no interest after it.
                let _ = self.outlet.finish(obj.src_pad());
                self.has_dropped.store(false, Ordering::Relaxed);
                self.boxes.lock().forget();
                self.timing.lock().flush();
            }
            gst::EventView::Eos(_) => {
                self.report_refusal_of_last_frames();
                let warning = self.boxes.lock().none_found_warning();
                self.warn(warning);
            }
            _ => {}
        }
        // Upstream takes a sticky event that is refused for an error, where its next buffer would
        // be told of the flush.
        self.parent_sink_event(event) || self.is_stopping()
    }

    fn src_event(&self, event: gst::Event) -> bool {
        let gst::EventView::Qos(qos) = event.view() else {
            return self.parent_src_event(event);
        };
        // It is kept from the base class, which would drop frames by a rule of its own.
        if self.obj().is_qos() {
            self.timing.lock().hear(qos);
        }
        self.obj().sink_pad().push_event(event)
    }

    fn query(&self, direction: gst::PadDirection, query: &mut gst::QueryRef) -> bool {
        if direction == gst::PadDirection::Sink && query.is_serialized() {
            self.outlet.drain(self.obj().src_pad());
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
            gst::QueryViewMut::Position(query) if query.format() == gst::Format::Time => {
                if let Some(position) = self.timing.lock().position {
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
            self.outlet.drain(obj.src_pad());
        }
        // This negotiates if need be, and queues the buffer.
        self.parent_submit_input_buffer(is_discont, buffer)?;
        if let Some(buffer) = self.take_queued_buffer() {
            self.receive(buffer)?;
        }
        Ok(gst::FlowSuccess::Ok)
    }
}
