//! Sends each frame's mask to a `rustpostfxmask`, just before the frame.

use std::iter::Peekable;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use frame::time::{MILLISECOND, SECOND, Time};
use frame::{DisplayTransform, Size};
use gst::prelude::*;
use gst_video::{VideoFormat, VideoInfo};
use image::imageops::FilterType;
use image::{GrayImage, imageops};

use super::boxes::Position;
use crate::monitor::EffectWarning;
use crate::pipeline::{self, raw};

/// Masks in the order of their times.
pub type MaskFrames = Box<dyn Iterator<Item = Result<(Time, GrayImage)>> + Send>;

/// The file of `--mask`.
pub trait MaskSource: Send + Sync {
    /// The times of the frames that have a mask, or `None` for a still one.
    fn times(&self) -> Option<Range<Time>>;

    /// Returns the masks from the one that applies at `time`, or from an earlier one.
    fn frames_from(&self, time: Time) -> Result<MaskFrames>;
}

/// Reads the masks in step with the video.
pub struct MaskFeed {
    source: Arc<dyn MaskSource>,
    frames: Option<Peekable<MaskFrames>>,
    /// The time of the last video frame.
    now: Time,
    pad: gst::Pad,
    /// Whether all masks so far were black, once there has been one.
    is_black: Option<bool>,
    has_warned_of_absence: bool,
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
            pad,
            is_black: None,
            has_warned_of_absence: false,
        })
    }

    /// Sends the mask for a frame that is shown at `positions`, if it has changed. A frame that has
    /// no mask, or several, is filtered whole. Returns any new warning.
    pub fn advance(
        &mut self,
        positions: &[Position],
        stored_size: Size,
        transform: DisplayTransform,
        is_inverted: bool,
    ) -> Result<Option<EffectWarning>> {
        let times = self.source.times();
        let time = match (positions, &times) {
            (_, None) => 0,
            ([position], Some(times)) if times.contains(&position.time) => position.time,
            _ => {
                self.frames = None;
                let code = if is_inverted { 0 } else { 255 };
                self.push(&GrayImage::from_pixel(1, 1, [code].into()))?;
                let is_news =
                    positions.len() == 1 && !mem::replace(&mut self.has_warned_of_absence, true);
                return Ok(is_news.then_some(EffectWarning::MaskAbsent));
            }
        };
        if let Some(image) = self.new_mask_at(time)? {
            let is_black = self.is_black != Some(false) && image.iter().all(|&code| code == 0);
            self.is_black = Some(is_black);
            self.push(&to_stored(image, stored_size, transform))?;
        }
        // A still mask need not be seen to its end.
        Ok(times.is_none().then(|| self.black_warning()).flatten())
    }

    /// The mask that applies at `time`, unless it applied to the last frame too.
    fn new_mask_at(&mut self, time: Time) -> Result<Option<GrayImage>> {
        let has_seeked = !(self.now..self.now + 10 * SECOND).contains(&time);
        self.now = time;
        let mut latest = None;
        let frames = match &mut self.frames {
            Some(frames) if !has_seeked => frames,
            frames => {
                let frames = frames.insert(self.source.frames_from(time)?.peekable());
                let first = frames.next();
                let (_, image) = first.context("The mask has no frame at this time.")??;
                latest = Some(image);
                frames
            }
        };
        let is_later = |(start, _): &(Time, _)| *start > time + MILLISECOND;
        while let Some(mask) = frames.next_if(|mask| !mask.as_ref().is_ok_and(is_later)) {
            let (_, image) = mask?;
            latest = Some(image);
        }
        Ok(latest)
    }

    /// A warning if all masks since the last such warning were black.
    pub fn black_warning(&mut self) -> Option<EffectWarning> {
        self.is_black.take_if(|is_black| *is_black)?;
        Some(EffectWarning::MaskBlack)
    }

    /// A mask without a timestamp applies from the next frame on.
    fn push(&self, image: &GrayImage) -> Result<()> {
        let info = VideoInfo::builder(VideoFormat::Gray8, image.width(), image.height()).build()?;
        let caps = info.to_caps()?;
        let old_caps = self.pad.current_caps();
        if old_caps.is_none() {
            self.pad.push_event(gst::event::StreamStart::new("mask"));
        }
        if old_caps.as_ref() != Some(&caps) {
            let segment = gst::FormattedSegment::<gst::ClockTime>::new();
            self.pad.push_event(gst::event::Caps::new(&caps));
            self.pad.push_event(gst::event::Segment::new(&segment));
        }
        match self.pad.push(raw::buffer_from_rows(&info, image)) {
            Ok(_) | Err(gst::FlowError::Flushing) => Ok(()),
            Err(error) => Err(error).context("The mask was refused"),
        }
    }
}

/// Turns a mask for the displayed frame into one for the stored frame.
fn to_stored(mask: GrayImage, size: Size, transform: DisplayTransform) -> GrayImage {
    let mask = remux::still::upright(mask.into(), transform.orientation.inverse()).into_luma8();
    if !transform.is_cropped() {
        return mask;
    }
    let [width, height] = transform.cropped_size(size);
    let [left, top] = transform.crop[0];
    let mask = imageops::resize(&mask, width, height, FilterType::Triangle);
    // The mask's edges extend over what the crop hides.
    GrayImage::from_fn(size[0], size[1], |x, y| {
        let x = x.saturating_sub(left).min(width - 1);
        let y = y.saturating_sub(top).min(height - 1);
        mask[(x, y)]
    })
}
