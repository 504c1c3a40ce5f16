//! The flags of one effect: what it does, and where.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use gst::prelude::*;

use super::face_flags::HideFlags;
use super::person_flags::PersonFlags;
use super::property_flags::{EFFECT_HEADING, PixelFlags};
use crate::effect::boxes::{Anchor, BoxLog, Region};
use crate::effect::{Effect, Preset};
use crate::transcode;

const HEADING: &str = "Where";

/// What was typed. [`Self::open`] makes an [`Effect`] of it.
#[derive(clap::Args)]
pub struct EffectFlags {
    /// A box to filter, in pixels or percentages of the frame as it is displayed, also as WxH+X+Y.
    /// May be repeated. With no boxes and no mask, the whole frame is filtered
    #[arg(long, value_name = "X,Y,W,H[@START-END]", help_heading = HEADING)]
    #[arg(allow_hyphen_values = true, value_parser = Region::parse)]
    region: Vec<Region>,

    /// Boxes that move: CSV with the columns time or frame, x, y, width, height and id, or a MOT
    /// Challenge file. For batch, also a folder with a file for each input
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    boxes: Option<PathBuf>,

    /// A box at one time, whose subject is covered before and after that time too. It suits rigid
    /// things, such as a number plate or a line of text. May be repeated
    #[arg(long, value_name = "X,Y,W,H@TIME", help_heading = HEADING)]
    #[arg(allow_hyphen_values = true, value_parser = Anchor::parse)]
    follow: Vec<Anchor>,

    /// An image, or a video as long as the input, that is white where the frame is to be filtered
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    mask: Option<PathBuf>,

    /// Also write every box of this effect to a file, with which --boxes gives the same result
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    save_boxes: Option<PathBuf>,

    #[command(flatten)]
    pub faces: HideFlags,

    #[command(flatten)]
    person: PersonFlags,

    #[arg(long, value_name = "NAME", help_heading = EFFECT_HEADING, value_parser = Preset::open,
        help = format!(
            "Start from a built-in or saved preset, whose values the other flags override [presets: {}]",
            Preset::names().join(", ")))]
    preset: Option<Preset>,

    #[command(flatten)]
    properties: PixelFlags,
}

impl EffectFlags {
    /// Without a box file, only a search can give the ids to keep.
    pub fn hides_faces(&self) -> bool {
        self.faces.faces || !self.faces.keep_face.is_empty() && self.boxes.is_none()
    }

    /// Opens the mask, or the model that makes one. The box file is left to the caller, since each input may have its own.
    pub fn open(self) -> Result<Effect> {
        let mut effect = Effect {
            hides_faces: self.hides_faces(),
            preset: self.preset,
            properties: self.properties.given,
            regions: self.region,
            anchors: self.follow,
            kept_faces: self.faces.keep_face,
            box_path: self.boxes,
            mask: self.mask.as_deref().map(transcode::open_mask).transpose()?,
            mask_path: self.mask,
            box_log: self.save_boxes.map(BoxLog::new).map(Arc::new),
            ..Effect::default()
        };
        self.person.apply(&mut effect)?;
        if let Some(preset) = &effect.preset
            && (effect.hides_faces || !effect.anchors.is_empty())
            && !effect.properties.contains_key("invert-regions")
        {
            ensure!(
                !effect.element()?.property::<bool>("invert-regions"),
                "The preset {} keeps boxes sharp, so --faces and --follow would hide nothing. If that is meant, add --invert-regions. To hide them, give them after --then.",
                preset.name
            );
        }
        Ok(effect)
    }
}
