//! What upstream's thread knows of a stream. It starts the search of each frame.

use std::sync::Arc;
use std::time::Instant;
use std::{mem, thread};

use detect::{Detector, Schedule};
use gst::ClockTime;
use gst::prelude::*;
use gst::subclass::prelude::*;

use super::imp::RustPostFxFaces;
use super::output::{Carryover, Flow, Frame, Item, Output};
use crate::elements::detection::DetectorInput;
use crate::elements::error::Error;
use crate::elements::metas::{FrameMeta, SearchMeta};

/// Searched frames of a live source wait here until the sink's latency has passed.
const LIVE_CAPACITY: usize = 90;

pub struct Stream {
    detector: Arc<Detector>,
    pub input: DetectorInput,
    /// Seconds that only rise, whichever way the timestamps run.
    time: f64,
    last_pts: Option<ClockTime>,
    run: Option<Run>,
    /// It belongs to the output while that runs.
    carryover: Carryover,
    searched: u64,
    dropped: u64,
}

/// The frames between two events that end all tracks, such as a segment or new caps.
struct Run {
    output: Output,
    schedule: Schedule,
    is_live: bool,
    has_frames: bool,
    has_just_dropped: bool,
}

impl Stream {
    pub fn new(detector: Detector) -> Self {
        Self {
            detector: Arc::new(detector),
            input: DetectorInput::default(),
            time: 0.0,
            last_pts: None,
            run: None,
            carryover: Carryover::default(),
            searched: 0,
            dropped: 0,
        }
    }

    pub fn push(&mut self, imp: &RustPostFxFaces, buffer: gst::Buffer) -> Result<(), Error> {
        let run = match self.run.take() {
            Some(run) => run,
            None => self.start_run(imp)?,
        };
        let run = self.run.insert(run);
        let last_pts = mem::replace(&mut self.last_pts, buffer.pts());
        let step = last_pts
            .zip(buffer.pts())
            .map(|(last, pts)| pts.absdiff(last));
        let step = step.filter(|step| !step.is_zero());
        self.time += step.unwrap_or(self.input.frame_time()?).seconds_f64();

        let start = Instant::now();
        let is_live = run.is_live;
        if is_live && !imp.pace.lock().start_search(self.time) {
            run.has_just_dropped = true;
            self.report_drop(imp, &buffer);
            return Ok(());
        }
        // Cameras and decoders have only a few buffers, and stall while those wait here.
        let mut buffer = buffer.copy_deep().or(Err(Error::Unmappable))?;
        if mem::take(&mut run.has_just_dropped) {
            buffer.make_mut().set_flags(gst::BufferFlags::DISCONT);
        }
        let pixels = self.input.read(&buffer)?;
        let plan = run.schedule.plan(&pixels.frame(), self.time);
        let meta = SearchMeta {
            frame_size: pixels.layout.size,
            follows_cut: mem::replace(&mut run.has_frames, true) && plan.starts_shot,
        };

        let detector = self.detector.clone();
        let settings = *imp.settings.lock();
        let element = imp.obj().clone();
        let search = thread::Builder::new().spawn(move || {
            let findings = detector.search(&pixels.frame(), plan, settings, &|| ());
            if is_live && element.imp().pace.lock().end_search(start, Instant::now()) {
                let _ =
                    element.post_message(gst::message::Latency::builder().src(&element).build());
            }
            findings
        })?;
        self.searched += 1;
        let time = self.time;
        if !run
            .output
            .send(Item::Frame(Frame { buffer, time, meta }, search))
        {
            self.finish()?;
        }
        Ok(())
    }

    fn start_run(&mut self, imp: &RustPostFxFaces) -> Result<Run, Error> {
        imp.src_pad
            .store_sticky_event(&SearchMeta::announcement())?;
        let is_live = imp.is_live();
        let capacity = if is_live {
            LIVE_CAPACITY
        } else {
            self.detector.threads()
        };
        let carryover = mem::take(&mut self.carryover);
        Ok(Run {
            output: Output::start(imp.obj().clone(), carryover, capacity, is_live)?,
            schedule: Schedule::default(),
            is_live,
            has_frames: false,
            has_just_dropped: false,
        })
    }

    fn report_drop(&mut self, imp: &RustPostFxFaces, buffer: &gst::Buffer) {
        if self.dropped == 0 {
            gst::element_imp_warning!(
                imp,
                gst::CoreError::Clock,
                ("The face detector cannot keep up, and drops the frames that it cannot search. A larger min-size or a smaller frame is faster.")
            );
        }
        self.dropped += 1;
        let [searched, dropped] = [self.searched, self.dropped].map(gst::format::Buffers::from_u64);
        let report = gst::message::Qos::builder(true)
            .timestamp(buffer.pts())
            .duration(buffer.duration())
            .stats(searched, dropped);
        imp.post_message(report.src(&*imp.obj()).build());
    }

    /// Ends the tracks, and pushes the frames that are held.
    pub fn finish(&mut self) -> Flow {
        let Some(run) = self.run.take() else {
            return Ok(());
        };
        let (carryover, flow) = run.output.finish();
        self.carryover = carryover;
        flow
    }

    /// Returns `false` if no frames are on their way, and the caller must forward the event.
    pub fn queue_behind_frames(&self, event: &gst::Event) -> bool {
        let send = |run: &Run| run.output.send(Item::Event(event.clone()));
        self.run.as_ref().is_some_and(send)
    }
}
