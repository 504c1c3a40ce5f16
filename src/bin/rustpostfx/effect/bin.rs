//! The element in a bin that gives each frame its boxes and its mask.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use frame::{DisplayTransform, Orientation};
use gst::prelude::*;
use gst_video::VideoInfo;
use parking_lot::Mutex;

use super::boxes::{Position, Region};
use super::mask::MaskFeed;
use super::regions::{ROI_TYPES, RegionFeed};
use super::settings::Effect;
use crate::monitor::EffectWarning;
use crate::pipeline;

pub const OBLIQUE: &str = "The frame is displayed tilted, or at an angle that is no multiple of 90°, so regions cannot be placed.";

/// An [`Effect`] as a part of a pipeline.
pub struct FilterBin {
    pub bin: gst::Bin,
    pub element: gst::Element,
    feeds: Arc<Mutex<Feeds>>,
}

/// What the streaming thread needs to prepare a frame.
struct Feeds {
    element: gst::Element,
    transform: DisplayTransform,
    regions: RegionFeed,
    mask: Option<MaskFeed>,
}

impl FilterBin {
    /// The frames are displayed through `transform`. `locate` returns each position at which a frame
    /// is shown: an edit list may repeat a frame, or hide it and leave it to [`super::cover_unseen`].
    pub fn new(
        effect: &Effect,
        transform: DisplayTransform,
        locate: impl Fn(&gst::Pad, &gst::BufferRef) -> Vec<Position> + Send + Sync + 'static,
    ) -> Result<Self> {
        ensure!(
            !transform.orientation.is_oblique || !effect.has_regions(),
            OBLIQUE
        );
        let element = effect.element()?;
        orient(&element, effect, transform.orientation);
        element.set_properties(&[("roi-hold", &0u32), ("roi-margin", &0.0)]);

        let bin = gst::Bin::new();
        bin.add(&element)?;
        let mut first_pad = pipeline::pad(&element, "sink")?;
        let mut mask = None;
        if let Some(source) = &effect.mask {
            let combiner = pipeline::make("rustpostfxmask")?;
            bin.add(&combiner)?;
            combiner.link(&element)?;
            first_pad = pipeline::pad(&combiner, "video")?;
            mask = Some(MaskFeed::new(source.clone(), &combiner)?);
        }
        if let Some(model) = &effect.person_model {
            let segmenter = segmenter(model, transform.orientation)?;
            bin.add(&segmenter)?;
            segmenter.link(&element)?;
            first_pad = pipeline::pad(&segmenter, "sink")?;
        }
        let sink_pad = gst::GhostPad::builder_with_target(&first_pad)?
            .name("sink")
            .build();
        let src_pad = gst::GhostPad::with_target(&pipeline::pad(&element, "src")?)?;
        bin.add_pad(&sink_pad)?;
        bin.add_pad(&src_pad)?;

        let feeds = Arc::new(Mutex::new(Feeds {
            element: element.clone(),
            transform,
            regions: RegionFeed::new(effect),
            mask,
        }));
        let shared = feeds.clone();
        sink_pad.add_probe(gst::PadProbeType::DATA_DOWNSTREAM, move |pad, info| {
            let mut feeds = shared.lock();
            match &mut info.data {
                Some(gst::PadProbeData::Buffer(buffer)) => {
                    let positions = locate(pad.upcast_ref(), buffer);
                    if let Err(error) = feeds.prepare(pad.upcast_ref(), buffer, &positions) {
                        pipeline::fail(&feeds.element, error);
                        info.flow_res = Err(gst::FlowError::Error);
                        return gst::PadProbeReturn::Handled;
                    }
                }
                Some(gst::PadProbeData::Event(event)) if event.type_() == gst::EventType::Eos => {
                    feeds.warn(feeds.regions.warnings_at_end());
                    let warning = feeds.mask.as_mut().and_then(MaskFeed::black_warning);
                    feeds.warn(warning);
                }
                _ => {}
            }
            gst::PadProbeReturn::Ok
        });
        Ok(Self {
            bin,
            element,
            feeds,
        })
    }

    /// Replaces the regions, from the next frame on.
    pub fn set_regions(&self, regions: Vec<Region>) {
        self.feeds.lock().regions.regions = regions;
    }
}

impl Feeds {
    /// Without `roi-type`, a frame that has no boxes is filtered whole.
    fn update_roi_type(&self) {
        let wanted = self.regions.is_used().then_some(ROI_TYPES);
        let current: Option<String> = self.element.property("roi-type");
        if current.as_deref() != wanted {
            self.element.set_property("roi-type", wanted);
        }
    }

    fn prepare(
        &mut self,
        pad: &gst::Pad,
        buffer: &mut gst::Buffer,
        positions: &[Position],
    ) -> Result<()> {
        self.update_roi_type();
        if !self.regions.is_used() && self.mask.is_none() {
            return Ok(());
        }
        let caps = pad.current_caps().context("A frame has no caps.")?;
        let stored_size = VideoInfo::from_caps(&caps).map(|info| [info.width(), info.height()])?;
        let transform = self.transform.within(stored_size);
        let size = transform.displayed_size(stored_size);
        if self.regions.is_used() {
            let warnings = self.regions.warnings_at_start(size);
            self.warn(warnings);
            self.regions
                .attach(buffer.make_mut(), positions, size, transform)?;
        }
        if let Some(mask) = &mut self.mask {
            let is_inverted = self.element.property("invert-regions");
            let warning = mask.advance(positions, stored_size, transform, is_inverted)?;
            self.warn(warning);
        }
        Ok(())
    }

    fn warn(&self, warnings: impl IntoIterator<Item = EffectWarning>) {
        for warning in warnings {
            pipeline::warn(&self.element, warning.into());
        }
    }
}

/// Returns an element that attaches a mask of the people in frames that are shown with `orientation`.
fn segmenter(model: &Path, orientation: Orientation) -> Result<gst::Element> {
    let element = pipeline::make("rustpostfxperson")?;
    element.set_property("model", model);
    let mut tags = gst::TagList::new();
    let mode = gst::TagMergeMode::Replace;
    tags.make_mut()
        .add::<gst::tags::ImageOrientation>(&orientation.to_tag(), mode);
    let own_tags = gst::event::Tag::new(tags);
    let pad = pipeline::pad(&element, "sink")?;
    // Upstream's tags may name a turn that has been applied since.
    pad.add_probe(gst::PadProbeType::DATA_DOWNSTREAM, move |pad, info| {
        match info.event() {
            Some(event)
                if event.type_() == gst::EventType::Tag && event.seqnum() != own_tags.seqnum() =>
            {
                return gst::PadProbeReturn::Handled;
            }
            None if pad.sticky_event::<gst::event::Tag>(0).is_none() => {
                pad.send_event(own_tags.clone());
            }
            _ => {}
        }
        gst::PadProbeReturn::Ok
    });
    Ok(element)
}

/// Turns the settings that have a direction from the displayed frame to the stored one. It leaves
/// alone those that stay the same, since the element warns of a property that its mode ignores.
fn orient(element: &gst::Element, effect: &Effect, orientation: Orientation) {
    let get = |name: &str| element.property::<f64>(name);
    let set = |name: &str, value: f64| {
        if value != get(name) {
            element.set_property(name, value);
        }
    };
    let spread = [get("spread-x"), get("spread-y")];
    let [spread_x, spread_y] = orientation.transpose(spread);
    set("spread-x", spread_x);
    set("spread-y", spread_y);

    let mut centre = [get("center-x"), get("center-y")];
    for axis in (0..2).filter(|&axis| orientation.mirrors[axis]) {
        centre[axis] = 1.0 - centre[axis];
    }
    let [centre_x, centre_y] = orientation.transpose(centre);
    set("center-x", centre_x);
    set("center-y", centre_y);

    if effect.choice("mode") == Some("motion") {
        let mut angle = get("angle");
        if orientation.mirrors[0] != orientation.mirrors[1] {
            angle = -angle;
        }
        if orientation.swaps_axes {
            angle = (90.0 - angle) % 180.0;
        }
        set("angle", angle);
    }
}
