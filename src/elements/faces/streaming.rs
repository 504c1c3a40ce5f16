//! What the element does with buffers, events and queries.

use gst::prelude::*;
use gst::subclass::prelude::*;
use gst::{EventType, FlowError};

use super::imp::RustPostFxFaces;

impl RustPostFxFaces {
    pub(super) fn chain(&self, buffer: gst::Buffer) -> Result<gst::FlowSuccess, FlowError> {
        let mut stream = self.stream.lock();
        let stream = stream.as_mut().ok_or(FlowError::Flushing)?;
        let pushed = stream.push(self, buffer);
        pushed.map_err(|error| error.report(self))?;
        Ok(gst::FlowSuccess::Ok)
    }

    pub(super) fn sink_event(&self, event: gst::Event) -> bool {
        // Flush-start comes on another thread, and must not wait for a search.
        if event.is_serialized()
            && let Some(stream) = &mut *self.stream.lock()
        {
            let ends_shot = matches!(
                event.type_(),
                EventType::StreamStart
                    | EventType::Caps
                    | EventType::Segment
                    | EventType::SegmentDone
                    | EventType::StreamGroupDone
                    | EventType::FlushStop
                    | EventType::Eos
            );
            let flow = if ends_shot { stream.finish() } else { Ok(()) };
            let outcome = match flow {
                Err(FlowError::Error) if event.type_() != EventType::FlushStop => return false,
                // No later frame may come to take this upstream.
                Err(flow @ FlowError::NotNegotiated) => Err(flow.into()),
                Err(flow @ FlowError::NotLinked) if event.type_() == EventType::Eos => {
                    Err(flow.into())
                }
                _ => stream.input.handle_event(&event),
            };
            if let Err(error) = outcome {
                self.post_error_message(error.to_message());
                return false;
            }
            if stream.queue_behind_frames(&event) {
                return true;
            }
        }
        gst::Pad::event_default(&self.sink_pad, Some(&*self.obj()), event)
    }

    pub(super) fn sink_query(&self, query: &mut gst::QueryRef) -> bool {
        if let gst::QueryView::Drain(_) = query.view()
            && let Some(stream) = &mut *self.stream.lock()
            && stream.finish().is_err()
        {
            return false;
        }
        gst::Pad::query_default(&self.sink_pad, Some(&*self.obj()), query)
    }

    pub(super) fn src_query(&self, query: &mut gst::QueryRef) -> bool {
        let is_answered = gst::Pad::query_default(&self.src_pad, Some(&*self.obj()), query);
        if is_answered && let gst::QueryViewMut::Latency(query) = query.view_mut() {
            let (is_live, min, _) = query.result();
            let own = self.pace.lock().latency.reported;
            // It copies the frames and queues seconds of them, so upstream's limit does not matter.
            query.set(is_live, min.saturating_add(own), gst::ClockTime::NONE);
        }
        is_answered
    }

    pub(super) fn is_live(&self) -> bool {
        let mut query = gst::query::Latency::new();
        self.sink_pad.peer_query(&mut query) && query.result().0
    }
}
