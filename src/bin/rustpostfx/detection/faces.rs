//! Searches all frames of a file for faces, before any is filtered.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{panic, thread};

use anyhow::Result;
use detect::{
    CENTERFACE, Detector, Findings, Schedule, SearchSettings, SearchedFrame, Tracker, YUNET,
};
use frame::Layout;
use frame::time::{Time, exact_seconds};
use gst::prelude::*;
use gst_video::VideoFormat;
use image::RgbImage;

use super::download;
use super::found::Found;
use super::frames::{Frames, Span, visit_tracks};
use crate::effect::Stack;
use crate::monitor::{FaceSummary, Monitor};
use crate::pipeline;
use crate::transcode::MediaFile;

/// Bounds the memory of the frames that are searched at once.
const MAX_PIXELS_AT_ONCE: usize = 64 << 20;

#[derive(Clone)]
pub struct Search {
    model: PathBuf,
    second_model: Option<PathBuf>,
    pub settings: SearchSettings,
    detector: Arc<Detector>,
}

impl Search {
    /// Loads the `chosen` model. Otherwise it takes YuNet, which is fetched if need be, and
    /// CenterFace if the user has saved it.
    pub fn open(chosen: Option<PathBuf>, settings: SearchSettings) -> Result<Self> {
        let second_model = Some(CENTERFACE.path()).filter(|path| chosen.is_none() && path.exists());
        let model = chosen.map_or_else(|| download::fetched(&YUNET), Ok)?;
        let detector = Arc::new(Detector::open(&model, second_model.as_deref())?);
        Ok(Self {
            model,
            second_model,
            settings,
            detector,
        })
    }

    pub fn model_files(&self) -> impl Iterator<Item = &Path> {
        [&self.model]
            .into_iter()
            .chain(&self.second_model)
            .map(PathBuf::as_path)
    }

    /// Returns an element with the same settings, for a live source.
    pub fn element(&self) -> Result<gst::Element> {
        let element = pipeline::make("rustpostfxfaces")?;
        element.set_properties(&[
            ("model", &self.model),
            ("threshold", &self.settings.threshold.unwrap_or(0.0)),
            ("min-size", &self.settings.min_size),
        ]);
        Ok(element)
    }

    /// Returns the faces of an image, or of each track of a video.
    pub fn in_file(&self, file: &MediaFile, span: Span) -> Result<Vec<Found>> {
        visit_tracks(file, span, VideoFormat::Rgb, |frames, earlier: &[Found]| {
            let previous_id = earlier.iter().map(|found| found.faces.len() as u32).sum();
            self.in_frames(frames, previous_id, &file.monitor)
        })
    }

    pub fn in_image(&self, upright: RgbImage, monitor: &Monitor) -> Result<Found> {
        self.in_frames(Frames::of_photo(upright), 0, monitor)
    }

    fn in_frames(&self, frames: Frames, previous_id: u32, monitor: &Monitor) -> Result<Found> {
        let detector = &*self.detector;
        let mut collector = Collector {
            found: Found {
                track: frames.track,
                full_size: frames.full_size,
                models: detector.models().map(|model| model.name.into()).collect(),
                ..Found::default()
            },
            previous_id,
            tracker: Tracker::default(),
            times: VecDeque::new(),
        };
        let mut schedule = Schedule::default();
        thread::scope(|scope| {
            let mut searches = VecDeque::new();
            for frame in frames.images {
                let (shown, image) = frame?;
                let time = shown.start;
                let image = image.into_rgb8();
                collector.times.push_back(time);
                collector.found.size = image.dimensions().into();
                let at_once = (MAX_PIXELS_AT_ONCE / (image.len() / 3)).min(detector.threads());

                let frame = RgbFrame::new(image, frames.pixel_aspect);
                let plan = schedule.plan(&frame.searched(), exact_seconds(time));
                let search = move || {
                    detector.search(&frame.searched(), plan, self.settings, &|| {
                        monitor.heartbeat()
                    })
                };
                searches.push_back(thread::Builder::new().spawn_scoped(scope, search)?);
                collector.collect(searches.drain(..searches.len().saturating_sub(at_once)))?;
            }
            collector.collect(searches.into_iter())
        })?;
        collector.tracker.end_shot();
        collector.take_settled();
        Ok(collector.found)
    }
}

/// Tells `monitor` what was `found` in a file, after checking the ids that `stack` is to keep.
pub fn report(found: &[Found], stack: &Stack, monitor: &Monitor) -> Result<FaceSummary> {
    for effect in stack.keeping_found_faces() {
        effect.check_kept_faces(|id| found.iter().any(|track| track.faces.contains_key(&id)))?;
    }
    let summary = FaceSummary {
        count: found.iter().map(|track| track.faces.len()).sum(),
        models: found
            .first()
            .map_or(Vec::new(), |track| track.models.clone()),
    };
    monitor.found_faces(summary.clone());
    Ok(summary)
}

struct RgbFrame {
    image: RgbImage,
    layout: Layout,
    pixel_aspect: f32,
}

impl RgbFrame {
    fn new(image: RgbImage, pixel_aspect: f32) -> Self {
        let mut layout = Layout::named("RGB", image.dimensions().into());
        layout.planes[0].stride = 3 * image.width() as isize;
        Self {
            image,
            layout,
            pixel_aspect,
        }
    }

    fn searched(&self) -> SearchedFrame<'_> {
        SearchedFrame {
            pixel_aspect: self.pixel_aspect,
            ..SearchedFrame::upright(&self.layout, &self.image)
        }
    }
}

type RunningSearch<'scope> = thread::ScopedJoinHandle<'scope, Result<Findings, detect::Error>>;

/// Turns the findings of one video track into boxes.
struct Collector {
    found: Found,
    /// The last id of the tracks before.
    previous_id: u32,
    tracker: Tracker,
    /// Of the frames that have no boxes yet.
    times: VecDeque<Time>,
}

impl Collector {
    fn collect<'scope>(
        &mut self,
        searches: impl Iterator<Item = RunningSearch<'scope>>,
    ) -> Result<()> {
        for search in searches {
            let findings = search
                .join()
                .unwrap_or_else(|panic| panic::resume_unwind(panic));
            self.tracker.push(findings?);
            self.take_settled();
        }
        Ok(())
    }

    fn take_settled(&mut self) {
        while self.tracker.is_settled()
            && let Some((time, faces)) = self.times.pop_front().zip(self.tracker.pop())
        {
            for face in faces {
                self.found.add(self.previous_id + face.id, time, &face);
            }
        }
    }
}
