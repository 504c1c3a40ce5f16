//! Sends each frame's mask to a `rustpostfxmask`, just before the frame.

use std::iter::Peekable;
use std::sync::Arc;

use anyhow::{Context, Result};
use gst::prelude::*;
use gst_video::{VideoFormat, VideoInfo};
use image::GrayImage;
use image::imageops::{self, FilterType};

use crate::display::DisplayTransform;
use crate::pipeline;
use crate::raw;
use crate::time::{MILLISECOND, SECOND, Time};

/// Masks in the order of their times.
pub type MaskFrames = Box<dyn Iterator<Item = Result<(Time, GrayImage)>> + Send>;

pub trait MaskSource: Send + Sync {
    /// Returns the masks from the one that applies at `time`, or from an earlier one.
    fn frames_from(&self, time: Time) -> Result<MaskFrames>;
}

pub struct MaskFeed {
    source: Arc<dyn MaskSource>,
    frames: Option<Peekable<MaskFrames>>,
    /// The time of the last video frame.
    now: Time,
    /// The times of the last two masks.
    mask_times: [Option<Time>; 2],
    pad: gst::Pad,
    warnings: Vec<&'static str>,
}

impl MaskFeed {
    pub fn new(source: Arc<dyn MaskSource>, element: &gst::Element) -> Result<Self> {
        let pad = gst::Pad::new(gst::PadDirection::Src);
        pad.set_active(true)?;
        pad.link(&pipeline::pad(element, "mask")?)?;
        Ok(Self {
            source,
            frames: None,
            now: 0,
            mask_times: [None; 2],
            pad,
            warnings: Vec::new(),
        })
    }

    /// Sends the mask for the frame at `time`, if it has changed. Returns any new warning.
    pub fn advance(
        &mut self,
        time: Time,
        stored_size: [u32; 2],
        transform: DisplayTransform,
    ) -> Result<Option<&'static str>> {
        let has_seeked = !(self.now..self.now + 10 * SECOND).contains(&time);
        let frames = match &mut self.frames {
            Some(frames) if !has_seeked => frames,
            frames => {
                self.mask_times = [None; 2];
                frames.insert(self.source.frames_from(time)?.peekable())
            }
        };
        self.now = time;
        let (mut latest, mut is_first) = (None, self.mask_times[1].is_none());
        while let Some(mask) = frames.next_if(|mask| {
            let is_later = |(start, _): &(Time, _)| *start > time + MILLISECOND;
            std::mem::take(&mut is_first) || !mask.as_ref().is_ok_and(is_later)
        }) {
            let (start, image) = mask?;
            (self.mask_times, latest) = ([self.mask_times[1], Some(start)], Some(image));
        }
        let last = self.mask_times[1].context("The mask has no frame at this time.")?;
        let has_ended = frames.peek().is_none();
        let warning = match (self.mask_times[0], &latest) {
            (Some(before), _) if has_ended && time > 2 * last - before + MILLISECOND => {
                Some("The mask ends before the video, so its last frame stays.")
            }
            (None, Some(image)) if has_ended && image.iter().all(|&code| code == 0) => Some(
                "The mask is black or transparent all over. It must be white where it applies.",
            ),
            _ => None,
        };
        if let Some(image) = latest {
            self.push(&to_stored(image, stored_size, transform))?;
        }
        let warning = warning.filter(|warning| !self.warnings.contains(warning));
        self.warnings.extend(warning);
        Ok(warning)
    }

    /// Gives the next frame one value all over.
    pub fn fill(&mut self, code: u8) -> Result<()> {
        self.frames = None;
        self.push(&GrayImage::from_pixel(1, 1, [code].into()))
    }

    /// A mask without a timestamp applies from the next frame on.
    fn push(&self, image: &GrayImage) -> Result<()> {
        let info = VideoInfo::builder(VideoFormat::Gray8, image.width(), image.height()).build()?;
        let (caps, old_caps) = (info.to_caps()?, self.pad.current_caps());
        if old_caps.is_none() {
            self.pad.push_event(gst::event::StreamStart::new("mask"));
        }
        if old_caps.as_ref() != Some(&caps) {
            let segment = gst::FormattedSegment::<gst::ClockTime>::new();
            self.pad.push_event(gst::event::Caps::new(&caps));
            self.pad.push_event(gst::event::Segment::new(&segment));
        }
        let outcome = self.pad.push(raw::buffer_from_rows(&info, image));
        match outcome {
            Ok(_) | Err(gst::FlowError::Flushing) => Ok(()),
            Err(error) => Err(error).context("The mask was refused"),
        }
    }
}

/// Turns a mask for the displayed frame into one for the stored frame.
fn to_stored(mask: GrayImage, size: [u32; 2], transform: DisplayTransform) -> GrayImage {
    let mask = (transform.orientation.inverse().apply(mask.into())).into_luma8();
    if !transform.is_cropped() {
        return mask;
    }
    let ([width, height], [left, top]) = (transform.cropped_size(size), transform.crop[0]);
    let mask = imageops::resize(&mask, width, height, FilterType::Triangle);
    // The mask's edges extend over what the crop hides.
    GrayImage::from_fn(size[0], size[1], |x, y| {
        mask[(
            x.saturating_sub(left).min(width - 1),
            y.saturating_sub(top).min(height - 1),
        )]
    })
}
