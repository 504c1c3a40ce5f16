//! Where the effect applies.

use frame::Size;

use crate::plan::{Bounds, Mask};

// The numbers are public interface, like the nicks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstRustPostFxRegionShape")]
pub enum Shape {
    #[enum_value(name = "The whole box", nick = "rectangle")]
    Rectangle,
    #[enum_value(name = "The ellipse inside the box", nick = "ellipse")]
    Ellipse,
}

/// How boxes become a mask.
#[derive(Clone, Copy, Debug)]
pub struct RegionStyle {
    pub shape: Shape,
    pub feather: f64,
    pub invert: bool,
    /// The fraction of its size by which a detected box grows on each side.
    pub margin: f64,
}

impl Default for RegionStyle {
    fn default() -> Self {
        Self {
            shape: Shape::Rectangle,
            feather: 0.0,
            invert: false,
            margin: 0.1,
        }
    }
}

impl RegionStyle {
    /// The mask for a frame of this `size`, without the shapes that cannot affect it.
    pub fn mask(&self, listed: &[Bounds], detected: &[Bounds], size: Size) -> Mask {
        let feather = self.feather.ceil() as i64;
        let area = Bounds::new(
            [-feather; 2],
            size.map(|side| i64::from(side) + 2 * feather),
        );
        let grown = detected.iter().map(|&bounds| self.with_margin(bounds));
        let shapes = listed.iter().copied().chain(grown);
        Mask {
            shapes: shapes.filter(|shape| shape.overlaps(&area)).collect(),
            elliptical: self.shape == Shape::Ellipse,
            feather: self.feather,
            image: None,
            inverted: self.invert,
        }
    }

    fn with_margin(&self, mut bounds: Bounds) -> Bounds {
        for (start, end) in bounds.start.iter_mut().zip(&mut bounds.end) {
            // In binary, 0.07 · 100 comes out a little above 7, and must not round up to 8.
            let margin = (self.margin * (*end - *start) as f64 * (1.0 - 1e-12)).ceil() as i64;
            *start -= margin;
            *end += margin;
        }
        bounds
    }
}
