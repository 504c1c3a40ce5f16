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
const SITINGS: [[u64; 2]; 4] = [[1, 2], [2, 2], [1, 1], [2, 1]];

fn child_or_empty(parent: &Element, id: u32) -> Result<Element> {
    Ok(parent.find(&[id])?.unwrap_or(Element::parent(id, &[])))
}

pub fn of(entry: &Element) -> Result<Element> {
    child_or_empty(entry, id::VIDEO)
}

/// Reads two numbers. A missing one is 0.
fn pair(parent: &Element, ids: [u32; 2]) -> Result<[u32; 2]> {
    let [x, y] = ids.map(|id| parent.number(&[id]));
    Ok([x?, y?].map(|number| number.unwrap_or(0) as u32))
}

pub fn size(video: &Element) -> Result<[u32; 2]> {
    pair(video, [id::PIXEL_WIDTH, id::PIXEL_HEIGHT])
}

pub fn read(video: &Element) -> Result<Description> {
    let [before, after] = id::PIXEL_CROP.map(|ids| pair(video, ids));
    let is_interlaced = video.number(&[id::FLAG_INTERLACED])? == Some(INTERLACED);
    let order = video.number(&[id::FIELD_ORDER])?.filter(|_| is_interlaced);
    Ok(Description {
        transform: DisplayTransform {
            crop: [before?, after?],
            orientation: orientation(&child_or_empty(video, id::PROJECTION)?)?,
        },
        color: read_color(&child_or_empty(video, id::COLOUR)?)?,
        field_order: order.and_then(FieldOrder::from_code),
        ..Description::default()
    })
}

fn orientation(projection: &Element) -> Result<Orientation> {
    // In spherical video the angles say where the viewer looks.
    if projection.number(&[id::PROJECTION_TYPE])?.unwrap_or(0) != 0 {
        return Ok(Orientation::default());
    }
    let [yaw, pitch, roll] =
        [id::POSE_YAW, id::POSE_PITCH, id::POSE_ROLL].map(|id| projection.float(&[id]));
    let (yaw, pitch) = (yaw?, pitch?);
    let mut orientation = Orientation::from_flips_and_angle([yaw.abs() > 90.0, false], roll?);
    orientation.is_oblique |= pitch != 0.0 || yaw % 180.0 != 0.0;
    Ok(orientation)
}

fn read_color(colour: &Element) -> Result<ColorTags> {
    let mut codes = ColorTags::default().codes();
    for (code, id) in codes.iter_mut().zip(id::COLOUR_CODES) {
        *code = colour.number(&[id])?.map_or(*code, |stated| stated as u8);
    }
    let range = colour.number(&[id::RANGE])?;
    let siting = pair(colour, id::CHROMA_SITING)?.map(u64::from);
    Ok(ColorTags {
        is_full_range: (range.filter(|range| [LIMITED_RANGE, FULL_RANGE].contains(range)))
            .map(|range| range == FULL_RANGE),
        chroma_location: SITINGS
            .iter()
            .position(|&at| at == siting)
            .map(|at| at as u8),
        ..ColorTags::from_codes(codes)
    })
}

/// Returns the Video element for the re-encoded track.
pub fn replaced(old: &Element, parameters: &CodecParameters) -> Result<Element> {
    let mut colour = child_or_empty(old, id::COLOUR)?;
    if !parameters.keeps_pixel_format {
        colour =
            colour.rewrite(|tag| Ok((!id::DEPTH_AND_CHROMA.contains(&tag.id)).then_some(tag)))?;
    }
    if let Some(tags) = parameters.color {
        let codes = (id::COLOUR_CODES.into_iter()).zip(tags.codes().map(u64::from));
        let range =
            (tags.is_full_range).map(|is_full| if is_full { FULL_RANGE } else { LIMITED_RANGE });
        let siting = (tags.chroma_location).and_then(|at| SITINGS.get(usize::from(at)));
        let siting = (id::CHROMA_SITING.into_iter()).zip(siting.into_iter().flatten().copied());
        colour = colour.with(&numbers(
            codes.chain([(id::RANGE, range.unwrap_or(0))]).chain(siting),
        ))?;
    }

    let mut new = Vec::from_iter((!colour.body.is_empty()).then_some(colour));
    if let Some(order) = parameters.field_order {
        new.extend(numbers([
            (id::FLAG_INTERLACED, INTERLACED),
            (id::FIELD_ORDER, order.code().into()),
        ]));
    }
    if let Some(new_size) = parameters.size {
        let (old_size, shown) = (
            size(old)?,
            pair(old, [id::DISPLAY_WIDTH, id::DISPLAY_HEIGHT])?,
        );
        let ids = [
            [id::PIXEL_WIDTH, id::DISPLAY_WIDTH],
            [id::PIXEL_HEIGHT, id::DISPLAY_HEIGHT],
        ];
        for (axis, [stored_id, shown_id]) in ids.into_iter().enumerate() {
            let side = u64::from(new_size[axis]);
            let shown = u64::from(shown[axis]) * side / u64::from(old_size[axis].max(1));
            new.extend(numbers([(stored_id, side)]));
            if shown > 0 {
                new.extend(numbers([(shown_id, shown)]));
            }
        }
    }
    let outdated = [id::ALPHA_MODE, id::UNCOMPRESSED_FOURCC, id::COLOUR];
    (old.rewrite(|field| Ok((!outdated.contains(&field.id)).then_some(field)))?).with(&new)
}

fn numbers(values: impl IntoIterator<Item = (u32, u64)>) -> Vec<Element> {
    Vec::from_iter(
        values
            .into_iter()
            .map(|(id, number)| Element::from_number(id, number)),
    )
}
