//! A stack as a part of a pipeline: any detectors, and then a stage for each effect.

use std::path::Path;

use anyhow::{Result, ensure};
use detect::MARGIN;
use frame::{DisplayTransform, Edges, Orientation};
use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;

use super::boxes::Position;
use super::notes::{self, Face, FrameNotes, PersonMask};
use super::stack::{FaceSource, Stack};
use super::stage::Stage;
use crate::pipeline;

pub const OBLIQUE: &str = "The frame is displayed tilted, or at an angle that is no multiple of 90°, so regions cannot be placed.";

/// Where boxes or a mask limit an effect, it fails on a frame that has no [`FrameNotes`].
pub struct FilterBin {
    pub bin: gst::Bin,
    pub stages: Vec<Stage>,
}

impl FilterBin {
    /// The frames are displayed through `transform`.
    pub fn new(stack: &Stack, transform: DisplayTransform) -> Result<Self> {
        ensure!(
            !transform.orientation.is_oblique || !stack.has_regions(),
            OBLIQUE
        );
        // The detectors come first, since an effect could hide from them what they look for.
        let mut elements = Vec::new();
        if let Some(model) = stack
            .effects
            .iter()
            .find_map(|each| each.person_model.as_ref())
        {
            elements.push(segmenter(model, transform.orientation)?);
        }
        if let Some(FaceSource::Detector(detector)) = &stack.faces {
            notes::withhold_boxes_and_masks(
                &pipeline::pad(detector, "src")?,
                |_, buffer, notes| {
                    notes.faces = buffer.iter_meta().map(face_of).collect();
                },
            );
            elements.push(detector.clone());
        }
        let mut stages = Vec::new();
        for index in 0..stack.effects.len() {
            let stage = Stage::new(stack, index, transform)?;
            elements.push(stage.bin.clone().upcast());
            stages.push(stage);
        }
        let bin = pipeline::bin_of(&elements)?;
        Ok(Self { bin, stages })
    }

    /// Returns a bin that gives frames their notes. `locate` says where each is shown.
    pub fn locating(
        stack: &Stack,
        transform: DisplayTransform,
        locate: impl Fn(&gst::BufferRef) -> Vec<Position> + Send + Sync + 'static,
    ) -> Result<gst::Element> {
        let bin = Self::new(stack, transform)?.bin;
        // Writing to a frame that its decoder still holds would keep it from returning to its pool.
        if stack.has_regions() {
            pipeline::pad(&bin, "sink")?.add_probe(gst::PadProbeType::BUFFER, move |_, info| {
                if let Some(buffer) = info.buffer_mut() {
                    FrameNotes::at(locate(buffer)).attach(buffer.make_mut());
                }
                gst::PadProbeReturn::Ok
            });
        }
        Ok(bin.upcast())
    }
}

/// The filter's `roi-margin` would apply to the boxes of `--region` too, so the margin is added here.
fn face_of(meta: gst::MetaRef<VideoRegionOfInterestMeta>) -> Face {
    let (x, y, width, height) = meta.rect();
    let corner = [x, y].map(|edge| edge.cast_signed().into());
    let edges = Edges::new(corner, [width, height].map(f64::from));
    let side = |name| meta.param("subject")?.get::<f64>(name).ok();
    let subject_size = side("width").zip(side("height"));
    Face {
        edges: edges.grown(MARGIN),
        size: subject_size.map_or(edges.size(), Into::into),
    }
}

/// Returns an element that notes a mask of the people in frames that are shown with `orientation`.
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
    notes::withhold_boxes_and_masks(&pipeline::pad(&element, "src")?, |pad, buffer, notes| {
        let announcement = pad.sticky_event::<gst::event::CustomDownstreamSticky>(0);
        let sent = announcement.zip(notes::mask_meta(buffer));
        notes.people = sent.map(|(announcement, meta)| PersonMask {
            announcement: announcement.into(),
            meta,
        });
    });
    Ok(element)
}
