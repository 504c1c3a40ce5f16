//! The contact sheet. Each id has a card with its times, and tiles from the start to the end of its
//! track, which show whether it stays one person.

use std::collections::BTreeMap;

use anyhow::Result;
use frame::Edges;
use frame::time::{Time, clock};
use gst_video::VideoFormat;
use image::imageops::FilterType;
use image::{Rgb, RgbImage, imageops};

use super::lettering;
use crate::detection::frames::{Frames, visit_tracks};
use crate::detection::{FaceBox, Found, Span};
use crate::transcode::MediaFile;

const SIDE: u32 = 112;
const GAP: u32 = 4;
const CARD_GAP: u32 = 16;
/// The pixels for one dot of an id, and of a time.
const ID_DOT: u32 = 4;
const TIME_DOT: u32 = 2;
const TILES_TOP: u32 = lettering::HEIGHT * ID_DOT + GAP;
const CARD_HEIGHT: u32 = TILES_TOP + SIDE + GAP + lettering::HEIGHT * TIME_DOT;
const MAX_TILES_PER_ID: usize = 4;
/// With very many ids, each gets fewer tiles.
const MAX_TILES: usize = 4000;

struct Tile {
    time: Time,
    image: RgbImage,
}

/// Decodes the `file` again, in whose tracks the faces were `found`.
pub fn draw(file: &MediaFile, found: &[Found]) -> Result<RgbImage> {
    let faces = Vec::from_iter(found.iter().flat_map(|track| &track.faces));
    let is_photo = file.format.is_image();
    let most = if is_photo { 1 } else { MAX_TILES_PER_ID };
    let per_id = (MAX_TILES / faces.len().max(1)).clamp(1, most);
    let cut_tiles = |frames: Frames, earlier: &[_]| tiles(frames, &found[earlier.len()], per_id);
    let tiles = BTreeMap::from_iter(
        visit_tracks(file, Span::default(), VideoFormat::Rgb, cut_tiles)?
            .into_iter()
            .flatten(),
    );

    let cell = [
        per_id as u32 * (SIDE + GAP) + CARD_GAP,
        CARD_HEIGHT + CARD_GAP,
    ];
    let count = faces.len().max(1) as u32;
    let columns = (1.5 * f64::from(count * cell[1]) / f64::from(cell[0])).sqrt();
    let columns = (columns.round() as u32).clamp(1, count);
    let width = columns * cell[0] + CARD_GAP;
    let height = count.div_ceil(columns) * cell[1] + CARD_GAP;
    let mut sheet = RgbImage::from_pixel(width, height, Rgb([255; 3]));
    for (index, (id, boxes)) in (0..).zip(faces) {
        let left = index % columns * cell[0] + CARD_GAP;
        let top = index / columns * cell[1] + CARD_GAP;
        let number = id.to_string();
        lettering::write(&mut sheet, &number, [left, top], ID_DOT);
        if !is_photo {
            let [first, last] = [0, boxes.len() - 1].map(|index| clock(boxes[index].time, 1));
            let x = left + (number.len() as u32 + 1) * lettering::ADVANCE * ID_DOT;
            let y = top + lettering::HEIGHT * (ID_DOT - TIME_DOT);
            lettering::write(&mut sheet, &format!("{first} - {last}"), [x, y], TIME_DOT);
        }
        for (place, tile) in (0..).zip(tiles.get(id).into_iter().flatten()) {
            let x = left + place * (SIDE + GAP);
            let y = top + TILES_TOP;
            imageops::replace(&mut sheet, &tile.image, x.into(), y.into());
            if !is_photo {
                lettering::write(
                    &mut sheet,
                    &clock(tile.time, 1),
                    [x, y + SIDE + GAP],
                    TIME_DOT,
                );
            }
        }
    }
    Ok(sheet)
}

/// Divides each id's detections into `per_id` parts, and takes the most confident of each.
fn tiles(frames: Frames, found: &Found, per_id: usize) -> Result<BTreeMap<u32, Vec<Tile>>> {
    let mut wanted = BTreeMap::<Time, Vec<(u32, Edges)>>::new();
    for (&id, boxes) in &found.faces {
        let detected = Vec::from_iter(boxes.iter().filter(|each| each.confidence.is_some()));
        let confidence = |each: &FaceBox| each.confidence.unwrap_or(0.0);
        for part in detected.chunks(detected.len().div_ceil(per_id).max(1)) {
            if let Some(best) = part
                .iter()
                .max_by(|a, b| confidence(a).total_cmp(&confidence(b)))
            {
                wanted.entry(best.time).or_default().push((id, best.edges));
            }
        }
    }
    let mut tiles = BTreeMap::<u32, Vec<Tile>>::new();
    for frame in frames.images {
        let (shown, frame) = frame?;
        let time = shown.start;
        let frame = frame.into_rgb8();
        for (id, edges) in wanted.remove(&time).unwrap_or_default() {
            let tile = crop(&frame, edges, frames.pixel_aspect).map(|image| Tile { time, image });
            tiles.entry(id).or_default().extend(tile);
        }
    }
    Ok(tiles)
}

fn crop(frame: &RgbImage, edges: Edges, pixel_aspect: f32) -> Option<RgbImage> {
    let (x, y, width, height) = edges.pixels_within(frame.dimensions().into())?.to_rect();
    let part = imageops::crop_imm(frame, x, y, width, height);
    let shown = [width as f32 * pixel_aspect, height as f32];
    let [width, height] =
        shown.map(|side| (SIDE as f32 * side / shown[0].max(shown[1])).ceil() as u32);
    Some(imageops::resize(
        &*part,
        width,
        height,
        FilterType::Triangle,
    ))
}
