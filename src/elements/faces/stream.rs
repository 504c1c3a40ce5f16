//! What the detector knows of a stream, and the frames that wait for the next search.

use std::mem;
use std::time::Instant;

use detect::{Detector, SearchSettings, Tracker};
use frame::Orientation;
use gst::EventView;

use super::CAT;
use super::input::{self, InputFormat};
use super::meta::{self, Faces};
use super::schedule::Schedule;
use crate::elements::error::Error;
use crate::elements::formats;

pub struct Stream {
    detector: Detector,
    format: Option<InputFormat>,
    /// From the tags of the whole file, and from those of the stream, which count if it has any.
    orientations: [Option<Orientation>; 2],
    is_live: Option<bool>,
    pub schedule: Schedule,
    tracker: Tracker,
    /// The time of the latest frame, in seconds.
    time: f64,
    /// The time and the faces of the last frame that was searched.
    searched: Option<(f64, Faces)>,
    /// The frames since then, with their times.
    waiting: Vec<(f64, gst::Buffer)>,
}

impl Stream {
    pub fn new(detector: Detector) -> Self {
        Self {
            detector,
            format: None,
            orientations: [None; 2],
            is_live: None,
            schedule: Schedule::default(),
            tracker: Tracker::default(),
            time: 0.0,
            searched: None,
            waiting: Vec::new(),
        }
    }

    /// Takes a frame, and returns those that now have their faces.
    pub fn push(
        &mut self,
        mut buffer: gst::Buffer,
        settings: SearchSettings,
        is_live: impl FnOnce() -> bool,
    ) -> Result<Vec<gst::Buffer>, Error> {
        let format = self
            .format
            .as_ref()
            .ok_or_else(|| Error::Caps(gst::Caps::new_empty()))?;
        let next = self.time + formats::frame_time(format.info()).seconds_f64();
        self.time = buffer.pts().map_or(next, gst::ClockTime::seconds_f64);
        let is_live = *self.is_live.get_or_insert_with(is_live);
        if is_live {
            // A camera has only a few buffers, and stalls while they wait here or in the queue.
            buffer = buffer.copy_deep().or(Err(Error::Unmappable))?;
        }
        let is_due =
            |&(time, _): &(f64, _)| self.schedule.is_due(self.time - time, self.waiting.len());
        let must_search = !is_live || self.searched.as_ref().is_none_or(is_due);
        self.waiting.push((self.time, buffer));
        match must_search {
            true => self.drain(settings),
            false => Ok(Vec::new()),
        }
    }

    /// Searches the last waiting frame, and returns them all. After an error they are gone.
    fn drain(&mut self, settings: SearchSettings) -> Result<Vec<gst::Buffer>, Error> {
        let mut frames = mem::take(&mut self.waiting);
        let Some(((now, mut last), format)) = frames.pop().zip(self.format.as_mut()) else {
            return Ok(Vec::new());
        };
        let [of_file, of_stream] = self.orientations;
        let (orientation, start) = (of_stream.or(of_file).unwrap_or_default(), Instant::now());
        let candidates = format.search(&last, orientation, &self.detector, settings)?;
        if self.is_live == Some(true) {
            self.schedule.record_search(start.elapsed().as_secs_f64());
        }
        let labels = self.tracker.update(now, &candidates, settings.threshold);
        let faces = Faces::from_iter(
            (labels.iter().zip(candidates)).filter_map(|(label, face)| Some((label.id?, face))),
        );
        gst::log!(
            CAT,
            "At {now:.3} s, after {} skipped frames: {faces:?}",
            frames.len()
        );

        let (then, before) = self.searched.take().unwrap_or_default();
        for (time, frame) in &mut frames {
            let share = ((*time - then) / (now - then).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
            meta::attach(
                frame,
                &meta::between(&before, &faces, share),
                format.layout.size,
            );
        }
        meta::attach(&mut last, &faces, format.layout.size);
        self.searched = Some((now, faces));
        Ok(frames
            .into_iter()
            .map(|(_, frame)| frame)
            .chain([last])
            .collect())
    }

    /// Takes a serialized event, and returns the frames that must go before it.
    pub fn handle_event(
        &mut self,
        event: &gst::Event,
        settings: SearchSettings,
    ) -> Result<Vec<gst::Buffer>, Error> {
        if event.type_() == gst::EventType::FlushStop {
            self.waiting.clear();
        }
        let frames = self.drain(settings)?;
        match event.view() {
            EventView::Caps(caps) => {
                // Frames must not be read with the old caps if the new ones are refused.
                self.format = None;
                self.format = Some(InputFormat::new(caps.caps())?);
            }
            EventView::StreamStart(_) => (self.orientations[1], self.is_live) = (None, None),
            EventView::Tag(tags) => {
                let of_scope = &mut self.orientations
                    [usize::from(tags.tag().scope() == gst::TagScope::Stream)];
                let tag = tags.tag().get::<gst::tags::ImageOrientation>();
                *of_scope = tag.map(|tag| input::orientation(tag.get())).or(*of_scope);
                return Ok(frames);
            }
            EventView::Segment(_) | EventView::FlushStop(_) => {}
            _ => return Ok(frames),
        }
        self.searched = None;
        self.tracker.end_tracks();
        Ok(frames)
    }
}
