//! Searches all frames of a file, before any is filtered.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use detect::{Detector, Face, LOOK_AROUND, SearchSettings, Sequence, TrackBuilder};
use frame::time::{Cut, SECOND, Time, exact_seconds};
use gst::prelude::*;
use gst_video::VideoFormat;
use image::RgbImage;

use super::found::Found;
use crate::monitor::Monitor;
use crate::pipeline;
use crate::transcode::video::{Target, Task, Transcoder};
use crate::transcode::{MediaFile, Videos, still, video};

/// Frames are searched in groups, which keep the threads busy. This bounds a group's memory.
const MAX_GROUP_PIXELS: usize = 64 << 20;
const MAX_GROUP_FRAMES: usize = 30;

/// Sees each detection of a face: its id, its frame and its place.
pub type OnFace<'a> = &'a dyn Fn(u32, &RgbImage, Face);

#[derive(Clone)]
pub struct Search {
    pub model: PathBuf,
    pub settings: SearchSettings,
    detector: Arc<Detector>,
}

impl Search {
    pub(super) fn new(model: PathBuf, settings: SearchSettings) -> Result<Self> {
        let detector = Arc::new(Detector::open(&model)?);
        // A model that loads may still fail to run.
        Sequence::new(&detector, settings, 1.0).detect(&[(0.0, &[0; 3])], [1, 1], &|| ())?;
        Ok(Self {
            model,
            settings,
            detector,
        })
    }

    /// Returns an element with the same model and settings.
    pub fn element(&self) -> Result<gst::Element> {
        let element = pipeline::make("rustpostfxfaces")?;
        element.set_properties(&[
            ("model", &self.model),
            ("threshold", &self.settings.threshold),
            ("min-size", &self.settings.min_size),
        ]);
        Ok(element)
    }

    /// Returns the faces of an image, or of each whole track of a video.
    pub fn in_file(&self, file: &MediaFile, observer: OnFace) -> Result<Vec<Found>> {
        if file.format.is_image() {
            let image = still::read(&file.aside())?.into_rgb8();
            return Ok(vec![self.in_image(image, &file.monitor, observer)?]);
        }
        let tracks = self.in_video(file, Cut::default(), false, observer)?;
        Ok(tracks.into_values().collect())
    }

    pub fn in_image(
        &self,
        upright: RgbImage,
        monitor: &Monitor,
        observer: OnFace,
    ) -> Result<Found> {
        self.in_frames([Ok((0, upright))].into_iter(), 1.0, 0, monitor, observer)
    }

    /// Returns the faces within `cut`, or only in its first frame, by the id of their video track.
    pub fn in_video(
        &self,
        file: &MediaFile,
        cut: Cut,
        is_one_frame: bool,
        observer: OnFace,
    ) -> Result<BTreeMap<u64, Found>> {
        let around = (LOOK_AROUND * SECOND as f64) as Time;
        let monitor = &*file.monitor;
        let start = cut
            .start
            .map(|start| start - around)
            .filter(|&start| start > 0);
        video::with_transcoders(file, &Task::decoding_from(start), |start_track| {
            let last = if is_one_frame {
                cut.start.or(Some(0))
            } else {
                cut.end
            };
            let input = Videos::open(file, last.map(|last| last + around))?;
            monitor.expect_search(input.frames_in(Cut {
                start,
                end: last.map(|last| last + around),
            }));
            let mut found = BTreeMap::new();
            let mut previous_id = 0;
            for track in input.tracks {
                let id = track.id;
                let mut end = cut.end;
                let full_size = track.full_size;
                let is_needed = |time: Time| {
                    // At a variable rate, the one frame may come long after the start.
                    if is_one_frame && cut.contains(time) {
                        end = Some(end.map_or(time, |end| end.min(time)));
                    }
                    end.is_none_or(|end| time <= end + around)
                };
                let frames = start_track(track, Target::Images(VideoFormat::Rgb))?;
                let ratio = frames.video_info().par();
                let pixel_aspect = ratio.numer() as f32 / ratio.denom() as f32;
                let mut faces = self.in_frames(
                    images(frames, is_needed),
                    pixel_aspect,
                    previous_id,
                    monitor,
                    observer,
                )?;
                faces.full_size = full_size;
                previous_id += faces.faces.len() as u32;
                found.insert(id, faces);
            }
            Ok(found)
        })
    }

    fn in_frames(
        &self,
        frames: impl Iterator<Item = Result<(Time, RgbImage)>>,
        pixel_aspect: f32,
        previous_id: u32,
        monitor: &Monitor,
        observer: OnFace,
    ) -> Result<Found> {
        let mut builder = TrackBuilder::default();
        let mut times = Vec::new();
        let mut size = [0; 2];
        let mut frames = frames.peekable();
        let mut sequence = Sequence::new(&self.detector, self.settings, pixel_aspect);
        while let Some(first) = frames.peek() {
            size = first
                .as_ref()
                .map_or([1; 2], |(_, image)| image.dimensions().into());
            let count =
                (MAX_GROUP_PIXELS / (size[0] * size[1]) as usize).clamp(1, MAX_GROUP_FRAMES);
            let group = frames.by_ref().take(count).collect::<Result<Vec<_>>>()?;
            let images = Vec::from_iter(
                group
                    .iter()
                    .map(|(time, image)| (exact_seconds(*time), &**image)),
            );
            let found = sequence.detect(&images, size, &|| monitor.heartbeat())?;
            for ((time, image), faces) in group.iter().zip(found) {
                // The box file has microseconds.
                let time = (time / 1000 * 1000).max(times.last().copied().unwrap_or(0));
                times.push(time);
                let ids = builder.add_frame(exact_seconds(time), &faces, self.settings.threshold);
                for (id, face) in ids.into_iter().zip(faces) {
                    id.inspect(|id| observer(previous_id + id, image, face));
                }
            }
        }
        Ok(Found::new(&builder.finish(), &times, size, previous_id))
    }
}

/// Returns the frames up to the first whose time is not needed.
fn images(
    mut frames: Transcoder,
    mut is_needed: impl FnMut(Time) -> bool,
) -> impl Iterator<Item = Result<(Time, RgbImage)>> {
    std::iter::from_fn(move || {
        let frame = frames.next_image().transpose()?;
        let frame = frame.map(|(times, image)| (times.start, image.into_rgb8()));
        (!frame.as_ref().is_ok_and(|(time, _)| !is_needed(*time))).then_some(frame)
    })
}
