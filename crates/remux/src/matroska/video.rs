//! The Video element of a TrackEntry: size, crop, orientation, colour and interlacing.

use anyhow::Result;
use frame::{ColorTags, DisplayTransform, Orientation};

use super::ebml::Element;
use super::id;
use crate::{CodecParameters, Description, FieldOrder};

const INTERLACED: u64 = 1;
const LIMITED_RANGE: u64 = 1;
const FULL_RANGE: u64 = 2;
/// ChromaSitingHorz and ChromaSitingVert for each H.273 chroma location that Matroska supports.
const SITINGS: [[u32; 2]; 4] = [[1, 2], [2, 2], [1, 1], [2, 1]];
const PIXEL_SIZE: [u32; 2] = [id::PIXEL_WIDTH, id::PIXEL_HEIGHT];
const DISPLAY_SIZE: [u32; 2] = [id::DISPLAY_WIDTH, id::DISPLAY_HEIGHT];

/// Reads two numbers. A missing one is 0.
fn pair(parent: &Element, [x, y]: [u32; 2]) -> Result<[u32; 2]> {
    Ok([parent.child(x)?, parent.child(y)?].map(|child| child.as_number() as u32))
}

pub fn size(video: &Element) -> Result<[u32; 2]> {
    pair(video, PIXEL_SIZE)
}

pub fn read(video: &Element) -> Result<Description> {
    let [before, after] = id::PIXEL_CROP;
    let is_interlaced = video.number(&[id::FLAG_INTERLACED])? == Some(INTERLACED);
    let order = video.number(&[id::FIELD_ORDER])?.filter(|_| is_interlaced);
    Ok(Description {
        transform: DisplayTransform {
            crop: [pair(video, before)?, pair(video, after)?],
            orientation: read_orientation(&video.child(id::PROJECTION)?)?,
        },
        color: read_color(&video.child(id::COLOUR)?)?,
        field_order: order.and_then(FieldOrder::from_code),
        ..Description::default()
    })
}

fn read_orientation(projection: &Element) -> Result<Orientation> {
    // In spherical video the angles say where the viewer looks.
    if projection.child(id::PROJECTION_TYPE)?.as_number() != 0 {
        return Ok(Orientation::default());
    }
    let yaw = projection.float(id::POSE_YAW)?;
    let pitch = projection.float(id::POSE_PITCH)?;
    let roll = projection.float(id::POSE_ROLL)?;
    let mut orientation = Orientation::from_flips_and_angle([yaw.abs() > 90.0, false], roll);
    orientation.is_oblique |= pitch != 0.0 || yaw % 180.0 != 0.0;
    Ok(orientation)
}

fn read_color(colour: &Element) -> Result<ColorTags> {
    let mut codes = ColorTags::default().codes();
    for (code, id) in codes.iter_mut().zip(id::COLOUR_CODES) {
        *code = colour.number(&[id])?.map_or(*code, |stated| stated as u8);
    }
    let range = colour.child(id::RANGE)?.as_number();
    let siting = pair(colour, id::CHROMA_SITING)?;
    let location = SITINGS.iter().position(|&known| known == siting);
    Ok(ColorTags {
        is_full_range: matches!(range, LIMITED_RANGE | FULL_RANGE).then_some(range == FULL_RANGE),
        chroma_location: location.map(|location| location as u8),
        ..ColorTags::from_codes(codes)
    })
}

/// Returns the Video element for the re-encoded track.
pub fn replaced(old: &Element, new: &CodecParameters) -> Result<Element> {
    let mut colour = old.child(id::COLOUR)?;
    if !new.keeps_pixel_format {
        colour = colour.filtered(|tag| Ok(!id::DEPTH_AND_CHROMA.contains(&tag.id)))?;
    }
    if let Some(tags) = new.color {
        colour = colour.with(&color_elements(tags))?;
    }
    let mut fields = Vec::from_iter((!colour.body.is_empty()).then_some(colour));
    if let Some(order) = new.field_order {
        fields.push(Element::from_number(id::FLAG_INTERLACED, INTERLACED));
        fields.push(Element::from_number(id::FIELD_ORDER, order.code().into()));
    }
    if let Some(new_size) = new.size {
        let old_size = size(old)?;
        let display_size = pair(old, DISPLAY_SIZE)?;
        for axis in 0..2 {
            let side = u64::from(new_size[axis]);
            let shown = u64::from(display_size[axis]) * side / u64::from(old_size[axis].max(1));
            fields.push(Element::from_number(PIXEL_SIZE[axis], side));
            if shown > 0 {
                fields.push(Element::from_number(DISPLAY_SIZE[axis], shown));
            }
        }
    }
    let outdated = [id::ALPHA_MODE, id::UNCOMPRESSED_FOURCC, id::COLOUR];
    let kept = old.filtered(|field| Ok(!outdated.contains(&field.id)))?;
    kept.with(&fields)
}

fn color_elements(tags: ColorTags) -> Vec<Element> {
    let mut elements = Vec::new();
    for (id, code) in id::COLOUR_CODES.into_iter().zip(tags.codes()) {
        elements.push(Element::from_number(id, code.into()));
    }
    let range = match tags.is_full_range {
        None => 0,
        Some(false) => LIMITED_RANGE,
        Some(true) => FULL_RANGE,
    };
    elements.push(Element::from_number(id::RANGE, range));
    if let Some(location) = tags.chroma_location
        && let Some(&siting) = SITINGS.get(usize::from(location))
    {
        for (id, place) in id::CHROMA_SITING.into_iter().zip(siting) {
            elements.push(Element::from_number(id, place.into()));
        }
    }
    elements
}
