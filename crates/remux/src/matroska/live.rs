//! Writes video as Matroska for a pipe: with no sizes and no index, and with times in nanoseconds.

use std::ops::Range;

use anyhow::Result;
use frame::time::Time;

use super::ebml::{self, Element};
use super::{id, track};
use crate::codec::{Codec, THEORA};
use crate::{CodecParameters, Frame, lacing};

const UNKNOWN_SIZE: u8 = 0xff;

/// Players of files rarely take Theora in Matroska, so only a pipe gets it.
static PIPED_THEORA: Codec = Codec {
    matroska: Some("V_THEORA"),
    ..THEORA
};

/// The headers of a video track.
pub struct LiveTrack {
    /// Its `size` must be set.
    pub parameters: CodecParameters,
    /// The header packets of Theora, or the FourCC of ProRes.
    pub headers: Vec<Vec<u8>>,
    /// Only the ratio of these sides matters.
    pub display_size: [u64; 2],
    pub frame_duration: Time,
    pub viewing: Viewing,
}

/// What a player needs to show 3D, 360° and HDR video.
#[derive(Default)]
pub struct Viewing {
    /// Matroska's StereoMode.
    pub stereo_mode: u64,
    pub projection: Option<Projection>,
    /// The x and y of red, green, blue and white, and the highest and the lowest luminance.
    pub mastering_display: Option<[f64; 10]>,
    /// MaxCLL and MaxFALL.
    pub light_levels: Option<[u64; 2]>,
}

/// How the frames of a 360° video lie on a sphere.
pub struct Projection {
    /// Matroska's ProjectionType.
    pub kind: u64,
    /// The 32-bit fields of the `equi` or `cbmp` box of Spherical Video V2.
    pub fields: Vec<u32>,
    /// Yaw, pitch and roll, in degrees.
    pub pose: [f64; 3],
}

pub struct Chapter {
    pub times: Range<Time>,
    pub title: String,
}

/// Returns all that comes before the first frame.
pub fn start(tracks: Vec<LiveTrack>, chapters: &[Chapter]) -> Result<Vec<u8>> {
    const DOC_TYPE: u32 = 0x4282;
    let entries = (1..)
        .zip(tracks)
        .map(|(number, track)| entry(number, track));
    let chapters = Vec::from_iter((1..).zip(chapters).map(|(uid, each)| chapter(uid, each)));
    let parts = [
        Element::parent(id::EBML, &[Element::new(DOC_TYPE, "matroska")]).to_bytes(),
        ebml::encode_id(id::SEGMENT),
        vec![UNKNOWN_SIZE],
        Element::parent(id::INFO, &[Element::from_number(id::TIMESTAMP_SCALE, 1)]).to_bytes(),
        Element::parent(id::TRACKS, &entries.collect::<Result<Vec<_>>>()?).to_bytes(),
        Element::parent(id::CHAPTERS, &[Element::parent(id::EDITION, &chapters)]).to_bytes(),
    ];
    Ok(parts.concat())
}

/// Returns a cluster with one frame of the track at this `index`.
pub fn cluster(index: usize, frame: &Frame) -> Vec<u8> {
    let number = ebml::encode_vint(index as u64 + 1);
    let mut group = vec![
        Element::new(id::BLOCK, [&number[..], &[0; 3], &frame.data].concat()),
        Element::from_number(id::BLOCK_DURATION, frame.timing.duration.unwrap_or(0)),
    ];
    if !frame.is_key {
        group.push(Element::from_number(id::REFERENCE_BLOCK, 1));
    }
    let time = Element::from_number(id::TIMESTAMP, frame.timing.time.max(0) as u64);
    Element::parent(
        id::CLUSTER,
        &[time, Element::parent(id::BLOCK_GROUP, &group)],
    )
    .to_bytes()
}

fn entry(number: u64, mut new: LiveTrack) -> Result<Element> {
    const DEFAULT_DURATION: u32 = 0x23_e383;
    if *new.parameters.codec == THEORA {
        let sizes = new.headers.iter().take(2).map(Vec::len);
        let laced = [2].into_iter().chain(sizes.flat_map(lacing::encode));
        new.parameters.config = laced.chain(new.headers.concat()).collect();
        new.parameters.codec = &PIPED_THEORA;
    }
    let [width, height] = new.parameters.size.take().unwrap_or_default();
    // FFmpeg takes the displayed size for that of one eye's view.
    let [across, down] = new.display_size;
    let display_size = match new.viewing.stereo_mode {
        1 | 8 | 9 | 11 => [across, 2 * down],
        2 | 3 | 6 | 7 => [2 * across, down],
        _ => [across, down],
    };
    let mut video = viewing(&new.viewing);
    video.extend([
        Element::from_number(id::PIXEL_WIDTH, width.into()),
        Element::from_number(id::PIXEL_HEIGHT, height.into()),
        Element::from_number(id::DISPLAY_WIDTH, display_size[0]),
        Element::from_number(id::DISPLAY_HEIGHT, display_size[1]),
    ]);
    let fields = [
        Element::from_number(id::TRACK_NUMBER, number),
        Element::from_number(id::TRACK_TYPE, track::VIDEO),
        Element::from_number(DEFAULT_DURATION, new.frame_duration as u64),
        Element::new(id::CODEC_ID, ""),
        Element::new(id::CODEC_PRIVATE, new.headers.concat()),
        Element::parent(id::VIDEO, &video),
    ];
    new.parameters.keeps_codec = true;
    track::describe(
        &Element::parent(id::TRACK_ENTRY, &fields),
        &new.parameters,
        &(),
    )
}

fn viewing(viewing: &Viewing) -> Vec<Element> {
    const STEREO_MODE: u32 = 0x53b8;
    const PROJECTION_PRIVATE: u32 = 0x7672;
    const MAX_CLL: u32 = 0x55bc;
    const MASTERING: u32 = 0x55d0;
    let float = |(id, value): (u32, f64)| Element::new(id, value.to_be_bytes().to_vec());
    let mut video = Vec::new();
    if viewing.stereo_mode != 0 {
        video.push(Element::from_number(STEREO_MODE, viewing.stereo_mode));
    }
    if let Some(projection) = &viewing.projection {
        // The box starts with its version and flags.
        let words = [0].iter().chain(&projection.fields);
        let private = Vec::from_iter(words.flat_map(|word| word.to_be_bytes()));
        let mut fields = Vec::from_iter((id::POSE_YAW..).zip(projection.pose).map(float));
        fields.push(Element::from_number(id::PROJECTION_TYPE, projection.kind));
        fields.push(Element::new(PROJECTION_PRIVATE, private));
        video.push(Element::parent(id::PROJECTION, &fields));
    }
    let levels = (MAX_CLL..).zip(viewing.light_levels.into_iter().flatten());
    let mut colour = Vec::from_iter(levels.map(|(id, level)| Element::from_number(id, level)));
    if let Some(values) = viewing.mastering_display {
        let fields = Vec::from_iter((MASTERING + 1..).zip(values).map(float));
        colour.push(Element::parent(MASTERING, &fields));
    }
    video.push(Element::parent(id::COLOUR, &colour));
    video
}

fn chapter(uid: u64, chapter: &Chapter) -> Element {
    const UID: u32 = 0x73c4;
    const START: u32 = 0x91;
    const END: u32 = 0x92;
    const TITLE: u32 = 0x85;
    let fields = [
        Element::from_number(UID, uid),
        Element::from_number(START, chapter.times.start as u64),
        Element::from_number(END, chapter.times.end as u64),
        Element::parent(
            id::CHAPTER_DISPLAY,
            &[Element::new(TITLE, chapter.title.clone())],
        ),
    ];
    Element::parent(id::CHAPTER, &fields)
}
