//! Filters frames for the window and the virtual camera.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use gst::MessageView;
use gst::prelude::*;
use gst_video::{NavigationEvent, NavigationEventMessage};

use super::playback::SourceFrame;
use super::window::{RESIZED, Window};
use crate::effect::{FilterBin, FrameNotes};
use crate::pipeline::{self, Pipeline};

pub struct Output {
    pipeline: Pipeline,
    source: gst_app::AppSrc,
    pub window: Option<Window>,
    /// Until it has been sent. Video sinks show it before the program's name.
    title: Option<gst::TagList>,
    frames_filtered: Arc<AtomicU64>,
}

/// What the user has done to the window, or what a filter has to say.
pub enum OutputEvent {
    Input(NavigationEvent),
    Resized,
    Closed,
    Warning(String),
}

impl Output {
    /// The window gets its own copy of each frame, so nothing that it shows reaches `loopback`.
    pub fn start(
        filter: &FilterBin,
        window: Option<Window>,
        loopback: Option<gst::Bin>,
        title: &str,
    ) -> Result<Self> {
        let source = pipeline::live_app_src()?;
        let tee = pipeline::make("tee")?;
        let pipeline = Pipeline::of(&[
            source.clone().upcast(),
            filter.bin.clone().upcast(),
            tee.clone(),
        ])?;
        for sink in window.iter().map(|window| &window.bin).chain(&loopback) {
            // A sink that is slow must not hold up the other.
            let queue = pipeline::short_queue()?;
            queue.set_property_from_str("leaky", "downstream");
            pipeline::chain(&*pipeline, &[queue.clone(), sink.clone().upcast()])?;
            tee.link(&queue)?;
        }
        for stage in &filter.stages {
            // The source drops what the filter has no time for, and a paused frame must get through.
            stage.element.set_property("qos", false);
        }
        let frames_filtered = Arc::<AtomicU64>::default();
        let count = frames_filtered.clone();
        pipeline::pad(&tee, "sink")?.add_probe(gst::PadProbeType::BUFFER, move |_, _| {
            count.fetch_add(1, Relaxed);
            gst::PadProbeReturn::Ok
        });
        pipeline.start(gst::State::Playing)?;

        let mut tags = gst::TagList::new();
        let mode = gst::TagMergeMode::Replace;
        tags.make_mut().add::<gst::tags::Title>(&title, mode);
        Ok(Self {
            pipeline,
            source,
            window,
            title: Some(tags),
            frames_filtered,
        })
    }

    pub fn send(&mut self, frame: &SourceFrame) {
        let mut buffer = frame.buffer.copy();
        let contents = buffer.make_mut();
        // Here time runs on, also while the source stands still or jumps.
        contents.set_pts(self.pipeline.current_running_time());
        contents.set_dts(None);
        FrameNotes::at(vec![frame.position.clone()]).attach(contents);
        let sample = gst::Sample::builder().buffer(&buffer).caps(&frame.caps);
        let sample = sample.build();
        // It fails only after an error, which the bus brings.
        let _ = self.source.push_sample(&sample);
        // Tags must come after the caps, which the first sample brings.
        if let Some(title) = self.title.take() {
            self.source.send_event(gst::event::Tag::new(title));
        }
        if let Some(window) = &self.window {
            window.offer_original(&sample);
        }
    }

    pub fn frames_filtered(&self) -> u64 {
        self.frames_filtered.load(Relaxed)
    }

    /// Handles the pipeline's messages up to the next event. It waits for each for up to `timeout`.
    pub fn next_event(&self, timeout: gst::ClockTime) -> Result<Option<OutputEvent>> {
        let was_closed = |error: &_| self.window.iter().any(|window| window.was_closed(error));
        while let Some(message) = self.pipeline.next_message(timeout) {
            if let Ok(input) = NavigationEventMessage::parse(&message)
                && let Ok(event) = NavigationEvent::parse(&input.event)
            {
                return Ok(Some(OutputEvent::Input(event)));
            }
            match message.view() {
                MessageView::Error(error) if was_closed(error) => {
                    return Ok(Some(OutputEvent::Closed));
                }
                MessageView::Error(error) => return Err(pipeline::error_in(error)),
                MessageView::Application(_) if message.has_name(RESIZED) => {
                    return Ok(Some(OutputEvent::Resized));
                }
                MessageView::Warning(warning) => {
                    return Ok(Some(OutputEvent::Warning(warning.error().to_string())));
                }
                _ => {}
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use frame::Edges;

    use super::super::scene::{Patch, Scene};
    use super::*;
    use crate::effect::Stack;
    use crate::effect::boxes::Position;

    fn first_bytes(sink: &gst_app::AppSink) -> Vec<u8> {
        let sample = sink.try_pull_sample(gst::ClockTime::from_seconds(60));
        let sample = sample.expect("no frame came");
        sample.buffer().unwrap().map_readable().unwrap().to_vec()
    }

    #[test]
    fn neither_the_original_nor_the_drawing_reaches_the_virtual_camera() {
        pipeline::init_for_tests();
        let caps = "video/x-raw,format=BGRx,width=640,height=360,pixel-aspect-ratio=1/1";
        let frame = SourceFrame {
            buffer: gst::Buffer::from_mut_slice(vec![200; 640 * 360 * 4]),
            caps: caps.parse().unwrap(),
            position: Position::new(0, 0, 1),
            uncertainty: 0,
            size: [640, 360],
            aspect: 16.0 / 9.0,
        };
        let screen = pipeline::app_sink().unwrap();
        let camera = pipeline::app_sink().unwrap();
        camera.set_property("async", false);
        let window = Window::around(screen.clone().upcast()).unwrap();
        let loopback = pipeline::bin_of(&[camera.clone().upcast()]).unwrap();
        let filter = FilterBin::new(&Stack::on_cpu("fill"), Default::default()).unwrap();
        let mut output = Output::start(&filter, Some(window), Some(loopback), "").unwrap();

        for (shows_original, background) in [(false, 0), (true, 200), (false, 0)] {
            let corner = Patch {
                edges: Edges::of_frame([1, 1]),
                color: 0xffff_ffff,
            };
            let scene = Scene {
                text: "Text".into(),
                font_pixels: 12,
                patches: vec![corner],
                shows_original,
            };
            output.window.as_ref().unwrap().draw(&scene).unwrap();
            output.send(&frame);
            let shown = first_bytes(&screen);
            assert_eq!([shown[0], shown[4]], [255, background]);
            assert!(
                first_bytes(&camera)
                    .chunks(4)
                    .all(|pixel| pixel[..3] == [0; 3])
            );
            assert!(
                frame
                    .buffer
                    .map_readable()
                    .unwrap()
                    .iter()
                    .all(|&byte| byte == 200)
            );
        }
    }
}
