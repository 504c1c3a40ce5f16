//! Finds the tracks that may be a smaller copy of another, so that a box covers the same in both.

use super::track::CodedTrack;

/// How much two shapes may differ. A copy's sides are often rounded to multiples of 16.
const TOLERANCE: f64 = 0.03;

#[derive(Clone, Copy)]
struct Shape {
    /// In stored pixels, after any crop and rotation.
    size: [u32; 2],
    pixel_aspect: f64,
}

impl Shape {
    fn of(track: &CodedTrack) -> Option<Self> {
        let fields = track.caps.structure(0)?;
        let side = |name| u32::try_from(fields.get::<i32>(name).ok()?).ok();
        let stored = [side("width")?, side("height")?];
        let transform = track.description.transform.within(stored);
        let ratio = fields
            .get("pixel-aspect-ratio")
            .unwrap_or(gst::Fraction::new(1, 1));
        let [across, down] = transform
            .orientation
            .transpose([ratio.numer(), ratio.denom()]);
        Some(Self {
            size: transform.displayed_size(stored),
            pixel_aspect: f64::from(across) / f64::from(down),
        })
    }

    fn is_like(self, other: Self) -> bool {
        let aspect = |shape: Self| f64::from(shape.size[0]) / f64::from(shape.size[1]);
        let stored = aspect(self) / aspect(other);
        let displayed = stored * self.pixel_aspect / other.pixel_aspect;
        (stored - 1.0).abs() < TOLERANCE || (displayed - 1.0).abs() < TOLERANCE
    }

    fn area(self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }
}

/// Sets the `full_size` of each track that has a larger one of the same shape.
pub fn mark_proxies(tracks: &mut [CodedTrack]) {
    let shapes = Vec::from_iter(tracks.iter().filter_map(Shape::of));
    for track in tracks {
        let Some(own) = Shape::of(track) else {
            continue;
        };
        let larger = shapes
            .iter()
            .filter(|other| other.area() > own.area() && own.is_like(**other));
        track.full_size = larger
            .max_by_key(|shape| shape.area())
            .map(|shape| shape.size);
    }
}
