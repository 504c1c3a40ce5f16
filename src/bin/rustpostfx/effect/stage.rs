//! One effect's element, in a bin that gives each frame its boxes and its mask.

use std::sync::Arc;

use anyhow::{Context, Result};
use frame::{DisplayTransform, Orientation, Size};
use gst::meta::CustomMeta;
use gst::prelude::*;
use gst_video::VideoInfo;
use parking_lot::Mutex;

use super::mask::MaskFeed;
use super::notes::{self, FrameNotes, PersonMask};
use super::properties;
use super::regions::{ROI_TYPES, RegionFeed};
use super::settings::Effect;
use super::stack::Stack;
use crate::monitor::EffectWarning;
use crate::pipeline;

pub struct Stage {
    pub(super) bin: gst::Bin,
    pub element: gst::Element,
    feeds: Arc<Mutex<Feeds>>,
}

/// What the streaming thread needs to prepare a frame.
struct Feeds {
    element: gst::Element,
    transform: DisplayTransform,
    regions: RegionFeed,
    mask: Option<MaskFeed>,
    /// The last announcement of masks of people that the element has got.
    announced: Option<gst::Seqnum>,
}

impl Stage {
    /// For the effect at `index`. The frames are displayed through `transform`.
    pub(super) fn new(stack: &Stack, index: usize, transform: DisplayTransform) -> Result<Self> {
        let effect = &stack.effects[index];
        let element = stack.element(index)?;
        orient(&element, transform.orientation);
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
        let sink_pad = gst::GhostPad::builder_with_target(&first_pad)?
            .name("sink")
            .build();
        let last_pad = pipeline::pad(&element, "src")?;
        notes::withhold_boxes_and_masks(&last_pad, |_, _, _| ());
        bin.add_pad(&sink_pad)?;
        bin.add_pad(&gst::GhostPad::with_target(&last_pad)?)?;

        let has_ellipses = properties::nick_of(&element, "region-shape") == "ellipse";
        let feeds = Arc::new(Mutex::new(Feeds {
            element: element.clone(),
            transform,
            regions: RegionFeed::new(stack, effect, has_ellipses)?,
            mask,
            announced: None,
        }));
        let shared = feeds.clone();
        sink_pad.add_probe(gst::PadProbeType::DATA_DOWNSTREAM, move |pad, info| {
            let mut feeds = shared.lock();
            match &mut info.data {
                Some(gst::PadProbeData::Buffer(buffer)) => {
                    if let Err(error) = feeds.prepare(pad.upcast_ref(), buffer) {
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

    /// Takes the boxes of `effect`, from the next frame on.
    pub fn set_boxes(&self, effect: &Effect) {
        self.feeds.lock().regions.effect.clone_from(effect);
    }
}

impl Feeds {
    fn prepare(&mut self, pad: &gst::Pad, buffer: &mut gst::Buffer) -> Result<()> {
        self.update_roi_type();
        if !self.regions.effect.has_regions() {
            return Ok(());
        }
        let notes = FrameNotes::of(buffer).context("A frame has lost its time on the way.")?;
        let caps = pad.current_caps().context("A frame has no caps.")?;
        let stored_size = VideoInfo::from_caps(&caps).map(|info| [info.width(), info.height()])?;
        let transform = self.transform.within(stored_size);
        let size = transform.displayed_size(stored_size);
        self.update_reference_height(stored_size, size);
        if self.regions.effect.has_boxes() {
            let warnings = self.regions.warnings_at_start(size);
            self.warn(warnings);
            self.regions
                .attach(buffer.make_mut(), &notes, size, transform)?;
        }
        if let Some(mask) = &mut self.mask {
            let is_inverted = self.element.property("invert-regions");
            let warning = mask.advance(&notes.positions, stored_size, transform, is_inverted)?;
            self.warn(warning);
        }
        if self.regions.effect.person_model.is_some() {
            let people = notes
                .people
                .context("A frame has lost its mask on the way.")?;
            self.attach_people(buffer.make_mut(), people)?;
        }
        Ok(())
    }

    /// Without `roi-type`, a frame that has no boxes is filtered whole.
    fn update_roi_type(&self) {
        let wanted = self.regions.effect.has_boxes().then_some(ROI_TYPES);
        let current: Option<String> = self.element.property("roi-type");
        if current.as_deref() != wanted {
            self.element.set_property("roi-type", wanted);
        }
    }

    /// A preset's feather scales with the displayed frame, while that of `--feather` is in pixels.
    fn update_reference_height(&self, [_, stored]: Size, [_, displayed]: Size) {
        let effect = &self.regions.effect;
        if let Some(preset) = &effect.preset {
            let mut height = preset.reference_height_for(stored, displayed);
            if effect.properties.contains_key("feather") {
                height = 0;
            }
            self.element.set_property("reference-height", height);
        }
    }

    fn attach_people(&mut self, buffer: &mut gst::BufferRef, people: PersonMask) -> Result<()> {
        let seqnum = people.announcement.seqnum();
        if self.announced.replace(seqnum) != Some(seqnum) {
            pipeline::pad(&self.element, "sink")?.send_event(people.announcement);
        }
        let mut meta = CustomMeta::add(buffer, people.meta.name())?;
        for (name, value) in people.meta.iter() {
            meta.mut_structure().set_value(name, value.clone());
        }
        Ok(())
    }

    fn warn(&self, warnings: impl IntoIterator<Item = EffectWarning>) {
        for warning in warnings {
            pipeline::warn(&self.element, warning.into());
        }
    }
}

/// Turns the settings that have a direction from the displayed frame to the stored one. It leaves
/// alone those that stay the same, since the element warns of a property that its mode ignores.
fn orient(element: &gst::Element, orientation: Orientation) {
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

    if properties::nick_of(element, "mode") == "motion" {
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
