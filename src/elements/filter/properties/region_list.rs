//! The value of `regions`.

use std::sync::Arc;

use gst::prelude::*;

use crate::elements::error::Error;
use crate::plan::Bounds;

const MAX_REGIONS: usize = 1024;

/// A bad list is kept, to stop the stream. If GObject refused it, the stream would go on with
/// the previous list, and show what the new one should hide.
#[derive(Clone)]
pub struct RegionList {
    pub as_set: Arc<gst::Array>,
    parsed: Result<Arc<[Bounds]>, String>,
}

impl RegionList {
    pub fn new(array: gst::Array) -> Self {
        Self {
            parsed: match array.len() {
                0..=MAX_REGIONS => (1..).zip(array.iter()).map(parse).collect(),
                count => Err(format!(
                    "regions has {count} entries, which is past the limit of {MAX_REGIONS}."
                )),
            },
            as_set: Arc::new(array),
        }
    }

    /// The boxes in pixels of the frame. As set, they count from the corner of its `visible` part,
    /// and are yet to be multiplied by `scale`.
    pub fn in_frame(&self, visible: Bounds, scale: f64) -> Result<Vec<Bounds>, Error> {
        let shift = |edges: [i64; 2], round: fn(f64) -> f64| {
            [0, 1].map(|axis| round(edges[axis] as f64 * scale) as i64 + visible.start[axis])
        };
        // Edges are rounded outwards, but not for an error in their last digits.
        let shift = |bounds: &Bounds| Bounds {
            start: shift(bounds.start, |edge| (edge + 1e-6).floor()),
            end: shift(bounds.end, |edge| (edge - 1e-6).ceil()),
        };
        Ok(self
            .parsed
            .clone()
            .map_err(Error::Settings)?
            .iter()
            .map(shift)
            .collect())
    }
}

impl Default for RegionList {
    fn default() -> Self {
        Self::new(gst::Array::default())
    }
}

fn parse((number, entry): (usize, &glib::SendValue)) -> Result<Bounds, String> {
    let numbers: Option<Vec<i64>> =
        (entry.get::<gst::ArrayRef>().ok()).and_then(|values| values.iter().map(integer).collect());
    let problem = match numbers.as_deref() {
        Some(&[x, y, width, height]) if width > 0 && height > 0 => {
            return Ok(Bounds::new([x, y], [width, height]));
        }
        Some([_, _, _, _]) => "has no positive size",
        _ => "is not four 32-bit integers",
    };
    Err(format!(
        "Entry {number} of regions, {}, {problem}. \
         Write regions=\"<<x,y,width,height>,<x,y,width,height>>\".",
        as_typed(entry)
    ))
}

/// Programs have their numbers in whatever integer type they happen to use.
fn integer(value: &glib::SendValue) -> Option<i64> {
    let number: i128 = (value.get::<i32>().map(i128::from))
        .or_else(|_| value.get::<u32>().map(i128::from))
        .or_else(|_| value.get::<i64>().map(i128::from))
        .or_else(|_| value.get::<u64>().map(i128::from))
        .ok()?;
    i32::try_from(number).ok().map(i64::from)
}

/// GStreamer's own text puts a type before each number of an array, and shows 1.0 as 1.
fn as_typed(value: &glib::SendValue) -> String {
    if let Ok(real) = value.get::<f64>() {
        return format!("{real:?}");
    }
    match value.get::<gst::ArrayRef>() {
        Ok(values) => format!(
            "<{}>",
            Vec::from_iter(values.iter().map(as_typed)).join(",")
        ),
        Err(_) => (value.serialize()).map_or_else(|_| format!("{value:?}"), String::from),
    }
}
