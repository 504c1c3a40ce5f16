//! The part of a frame that is filtered.

use std::sync::Arc;

use frame::{Size, check_size};

use super::Error;
use crate::effects::{RegionStyle, Settings, Shape, Subjects, ranges};
use crate::plan::{Bounds, MAX_SHAPES, Mask, MaskImage};

/// Boxes and a mask, which add up to the part of a frame that [`apply_within`](super::Filter::apply_within) filters.
///
/// A new one selects nothing.
///
/// ```
/// use gstrustpostfx::{Filter, Format, FrameInfo, Mode, Selection, Settings};
///
/// let mut settings = Settings::default();
/// settings.mode = Mode::Fill;
/// let mut filter = Filter::on_cpu(&FrameInfo::new(Format::Gray8, 4, 1)?, settings)?;
///
/// let mut selection = Selection::default();
/// selection.add_box(1, 0, 2, 1);
/// let mut covered = [0; 4];
/// filter.apply_within(&[200; 4], &mut covered, &selection)?;
/// assert_eq!(covered, [200, 0, 0, 200]);
/// # Ok::<(), gstrustpostfx::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Selects everything but the boxes and the white part of the mask.
    pub invert: bool,
    /// Takes the ellipse inside each box, instead of the whole box.
    pub ellipses: bool,
    /// The pixels over which the effect fades out around each box, up to 1024.
    pub feather: f64,
    /// Keeps the strength of the settings, even if it is too weak to hide what is selected.
    ///
    /// Otherwise `Gaussian`, `Box` and `Pixelate` raise it until a viewer cannot read text that
    /// fills a box, or recognize a face under the mask. With `invert`, they never raise it.
    pub keep_strength: bool,
    boxes: Vec<Bounds>,
    image: Option<Arc<MaskImage>>,
}

impl Selection {
    /// Adds a box, which may reach past the frame. A filter takes up to 4096.
    pub fn add_box(&mut self, left: i32, top: i32, width: u32, height: u32) {
        if width > 0 && height > 0 {
            let corner = [left.into(), top.into()];
            let size = [width.into(), height.into()];
            self.boxes.push(Bounds::new(corner, size));
        }
    }

    /// Sets a mask of any size, which is stretched over the frame. It has one byte for each
    /// pixel, row by row: 255 for the whole effect, and 0 for none.
    pub fn set_mask(&mut self, width: u32, height: u32, pixels: Vec<u8>) -> Result<(), Error> {
        let size = [width, height];
        check_size(size).map_err(|error| Error::Frame(error.to_string()))?;
        if pixels.is_empty() || pixels.len() != (width * height) as usize {
            let length = pixels.len();
            let cause = format!("A mask of {width}×{height} cannot have {length} bytes.");
            return Err(Error::Frame(cause));
        }
        let codes = pixels;
        self.image = Some(Arc::new(MaskImage { size, codes }));
        Ok(())
    }

    /// Returns the mask for a frame of this `size`, and makes `settings` strong enough for it.
    pub(super) fn prepare(&self, size: Size, settings: &mut Settings) -> Result<Mask, Error> {
        ranges::check("feather", self.feather, ranges::FEATHER).map_err(Error::Settings)?;
        ranges::check("boxes", self.boxes.len(), 0..=MAX_SHAPES).map_err(Error::Settings)?;
        let style = RegionStyle {
            shape: if self.ellipses {
                Shape::Ellipse
            } else {
                Shape::Rectangle
            },
            feather: self.feather,
            invert: self.invert,
            margin: 0.0,
        };
        let mask = Mask {
            image: self.image.clone(),
            ..style.mask(&self.boxes, &[], size)
        };
        if !self.keep_strength && !self.invert {
            settings.strengthen_for(Subjects::under(&mask, &self.boxes, size));
        }
        Ok(mask)
    }
}
