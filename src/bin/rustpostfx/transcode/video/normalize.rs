//! Gives decoded frames the caps, flags and times that the filter and the encoder need.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use frame::ColorTags;
use gst::prelude::*;
use gst_video::prelude::*;
use gst_video::{VideoBufferFlags, VideoFieldOrder, VideoInfo};
use parking_lot::Mutex;
use remux::FieldOrder;
use remux::bitstream::Headers;

use super::colors;
use super::rate::Rate;
use super::setup::Setup;
use super::timeline::Timeline;
use super::traits::FormatTraits;
use crate::monitor::VideoLoss;
use crate::pipeline;

/// Makes all decoded frames match the first, since a track has only one description.
pub struct Normalizer {
    setup: Arc<Setup>,
    timeline: Arc<Mutex<Timeline>>,
    /// The caps of the first frame, with a constant frame rate.
    base_caps: gst::Caps,
    pub first: VideoInfo,
    /// The stream's own frame rate, which may be too unusual for an encoder.
    pub stated_rate: Rate,
    pub first_headers: Headers,
    /// The colour tags that the stream itself signals for the first frame.
    pub first_tags: ColorTags,
    /// The size of the output frames.
    pub size: [u32; 2],
    /// The columns that the stream crops at the left, but the decoder does not.
    pub left_crop: u32,
    /// The largest size seen, once a frame exceeds `size`. From then on frames are only measured.
    pub larger_size: Option<[u32; 2]>,
    pub field_order: Option<FieldOrder>,
    pub keeps_captions: bool,
    /// Whether the container says interlaced while the stream says progressive.
    is_interlaced_by_container: bool,
    latest_caps: gst::Caps,
    latest_tags: Option<ColorTags>,
}

enum Outcome {
    /// With the caps that must precede the frame, if they have changed.
    Kept(Option<gst::Caps>),
    Dropped,
}

fn info_of(caps: &gst::CapsRef) -> Result<VideoInfo> {
    VideoInfo::from_caps(caps).context("The decoder's pixel format is unknown to GStreamer")
}

impl Normalizer {
    /// `caps` are the decoder's first caps.
    pub fn new(caps: gst::Caps, setup: Arc<Setup>, timeline: Arc<Mutex<Timeline>>) -> Result<Self> {
        let info = info_of(&caps)?;
        let mut base_caps = caps.clone();
        let first_headers = timeline.lock().first_headers();
        let is_interlaced_by_container =
            !info.is_interlaced() && setup.description.field_order.is_some();
        let order = match info.field_order() {
            _ if !info.is_interlaced() => setup.description.field_order,
            VideoFieldOrder::TopFieldFirst => Some(FieldOrder::TopFirst),
            VideoFieldOrder::BottomFieldFirst => Some(FieldOrder::BottomFirst),
            _ => first_headers.field_order,
        };
        for fields in base_caps.make_mut().iter_mut() {
            fields.set("framerate", Rate::constant(info.fps()).0);
            // The encoder must not write these: the stream's HDR metadata is copied, and the
            // container keeps its own.
            fields.remove_fields(["mastering-display-info", "content-light-level"]);
            fields.set_if("interlace-mode", "interleaved", is_interlaced_by_container);
            fields.set_if_some(
                "field-order",
                order.map(|order| match order {
                    FieldOrder::TopFirst => "top-field-first",
                    FieldOrder::BottomFirst => "bottom-field-first",
                }),
            );
        }
        let width = first_headers
            .cropped_width
            .map_or(info.width(), |width| width.clamp(1, info.width()));
        Ok(Self {
            left_crop: info.width() - width,
            first: info_of(&base_caps)?,
            stated_rate: match info.fps().numer() {
                1.. => Rate(info.fps()),
                _ => Rate::constant(info.fps()),
            },
            first_tags: (first_headers.color).unwrap_or_else(|| colors::tags_in(&caps, &setup)),
            size: setup.largest_size.unwrap_or([width, info.height()]),
            larger_size: None,
            field_order: order,
            keeps_captions: false,
            is_interlaced_by_container,
            latest_caps: caps,
            latest_tags: first_headers.color,
            first_headers,
            base_caps,
            setup,
            timeline,
        })
    }

    /// Installs a probe on the decoder's source `pad` that rewrites its caps and buffers.
    pub fn attach(self, pad: &gst::Pad) -> Arc<Mutex<Self>> {
        let shared = Arc::new(Mutex::new(self));
        let normalizer = shared.clone();
        let kinds = gst::PadProbeType::DATA_DOWNSTREAM;
        pad.add_probe(kinds, move |pad, info| {
            let passes = match &mut info.data {
                Some(gst::PadProbeData::Event(event)) => {
                    normalizer.lock().event(event).map(|()| true)
                }
                Some(gst::PadProbeData::Buffer(buffer)) => {
                    let outcome = normalizer.lock().frame(buffer.make_mut());
                    outcome.map(|outcome| {
                        let Outcome::Kept(new_caps) = outcome else {
                            return false;
                        };
                        // A decoder may not notice that only the colours have changed.
                        if let Some((caps, peer)) = new_caps.zip(pad.peer()) {
                            peer.send_event(gst::event::Caps::new(&caps));
                        }
                        true
                    })
                }
                _ => Ok(true),
            };
            match (passes, pad.parent_element()) {
                (Ok(true), _) => return gst::PadProbeReturn::Ok,
                (Err(error), Some(element)) => pipeline::fail(&element, error),
                _ => {}
            }
            // GStreamer 1.22 prints a critical for `Drop`.
            gst::PadProbeReturn::Handled
        });
        shared
    }

    /// Returns the caps for the current frames.
    fn caps(&self) -> Result<gst::Caps> {
        let now = info_of(&self.latest_caps)?;
        let mut caps = self.base_caps.clone();
        let own = self
            .latest_tags
            .unwrap_or_else(|| colors::tags_in(&self.latest_caps, &self.setup));
        let [first, mut tags] =
            [self.first_tags, own].map(|own| own.or(self.setup.description.color));
        let differ = |a: Option<u8>, b: Option<u8>| a.zip(b).is_some_and(|(a, b)| a != b);
        if differ(tags.primaries, first.primaries) || differ(tags.transfer, first.transfer) {
            self.setup.warn(VideoLoss::ColorsChange);
        }
        (tags.primaries, tags.transfer) = (first.primaries, first.transfer);
        if self.setup.description.is_alpha {
            tags = tags.with_range(true);
        }
        let colorimetry =
            colors::colorimetry(tags, FormatTraits::of(now.format()), self.first.height());
        let fields = caps.make_mut();
        fields.set("format", now.format().to_str());
        fields.set("width", now.width() as i32);
        fields.set("height", now.height() as i32);
        fields.set(colors::COLORIMETRY, colorimetry.to_string());
        Ok(caps)
    }

    fn event(&mut self, event: &mut gst::Event) -> Result<()> {
        let gst::EventView::Caps(new) = event.view() else {
            return Ok(());
        };
        self.latest_caps = new.caps_owned();
        let now = info_of(&self.latest_caps)?;
        let size = [now.width().saturating_sub(self.left_crop), now.height()];
        let [width, height] = self.size;
        let area = |size: [u32; 2]| size.map(u64::from).iter().product::<u64>();
        if area(size) > area(self.larger_size.unwrap_or(self.size)) {
            ensure!(
                !self.setup.description.transform.is_cropped(),
                "The video is cropped and grows midway, which is not supported."
            );
            self.larger_size = Some(size);
        } else if size != self.size {
            self.setup.warn(VideoLoss::SizeChanges { width, height });
        }
        if FormatTraits::of(now.format()) != FormatTraits::of(self.first.format()) {
            self.setup.warn(VideoLoss::PixelFormatChanges);
        }
        if now.par() != self.first.par() {
            self.setup.warn(VideoLoss::PixelAspectChanges);
        }
        if now.is_interlaced() != self.first.is_interlaced() && !self.is_interlaced_by_container {
            self.setup.warn(VideoLoss::InterlacingChanges);
        }
        *event = gst::event::Caps::new(&self.caps()?);
        Ok(())
    }

    /// Retimes a frame.
    fn frame(&mut self, buffer: &mut gst::BufferRef) -> Result<Outcome> {
        let setup = &self.setup;
        setup.file.monitor.heartbeat();
        if self.larger_size.is_some() {
            return Ok(Outcome::Dropped);
        }
        let decoded = self
            .timeline
            .lock()
            .decoded(buffer.pts(), self.stated_rate.frame_duration())?;
        let Some((number, headers)) = decoded else {
            return Ok(Outcome::Dropped);
        };
        ensure!(
            headers.orientation == self.first_headers.orientation
                || setup.target.is_original() && !setup.task.stack.has_regions(),
            "The video changes its rotation midway, so that regions cannot be placed, nor the container changed."
        );
        if headers.is_key == Some(false) && self.timeline.lock().is_at_first_frame() {
            self.setup.warn(VideoLoss::IncompleteStart);
        }
        if buffer.flags().contains(gst::BufferFlags::CORRUPTED) {
            self.setup.warn(VideoLoss::Damage);
        }
        if buffer.meta::<gst_video::VideoCaptionMeta>().is_some() && !self.keeps_captions {
            self.setup.warn(VideoLoss::Captions);
        }
        let rate = Rate(self.first.fps());
        buffer.set_pts(rate.time_of(number));
        buffer.set_dts(None);
        buffer.set_duration(rate.time_of(number + 1) - rate.time_of(number));
        self.apply_field_order(buffer);
        let has_changed = std::mem::replace(&mut self.latest_tags, headers.color) != headers.color;
        has_changed
            .then(|| self.caps())
            .transpose()
            .map(Outcome::Kept)
    }

    /// Keeps the buffer's field order flag in line with the caps, since encoders read one or the
    /// other.
    fn apply_field_order(&self, buffer: &mut gst::BufferRef) {
        let flags = buffer.video_flags();
        let is_top_first = self.field_order == Some(FieldOrder::TopFirst);
        if self.is_interlaced_by_container && is_top_first {
            buffer.set_video_flags(VideoBufferFlags::TFF);
        } else if flags.contains(VideoBufferFlags::INTERLACED)
            && flags.contains(VideoBufferFlags::TFF) != is_top_first
        {
            self.setup.warn(VideoLoss::FieldOrderChanges);
        }
    }
}
