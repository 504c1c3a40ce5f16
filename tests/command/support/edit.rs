//! Changes to files that FFmpeg cannot make.

pub fn mp4_box(kind: &str, body: &[u8]) -> Vec<u8> {
    [
        &(body.len() as u32 + 8).to_be_bytes(),
        kind.as_bytes(),
        body,
    ]
    .concat()
}

pub fn words(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|word| word.to_be_bytes()).collect()
}

/// Replaces the body of each box at `path`. `moov` must come after `mdat`.
pub fn edit_mp4(mut boxes: &[u8], path: &str, change: &dyn Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let (wanted, rest) = path.split_once('/').unwrap_or((path, ""));
    let fields = match wanted {
        "stsd" => 8,
        "avc1" => 78,
        "fLaC" => 28,
        _ => 0,
    };
    let mut new = Vec::new();
    while let Some(size) = boxes.first_chunk() {
        let whole = boxes
            .split_off(..u32::from_be_bytes(*size) as usize)
            .unwrap();
        let body = &whole[8..];
        new.extend(match rest {
            _ if &whole[4..8] != wanted.as_bytes() => whole.to_vec(),
            "" => mp4_box(wanted, &change(body)),
            _ => mp4_box(
                wanted,
                &[&body[..fields], &edit_mp4(&body[fields..], rest, change)].concat(),
            ),
        });
    }
    new
}

pub const STBL: &str = "moov/trak/mdia/minf/stbl";

pub const SEGMENT: u32 = 0x1853_8067;
pub const TRACK: [u32; 3] = [SEGMENT, 0x1654_ae6b, 0xae];
pub const TRACK_VIDEO: [u32; 4] = [SEGMENT, TRACK[1], TRACK[2], 0xe0];

pub fn element(id: u32, body: &[u8]) -> Vec<u8> {
    let id = &id.to_be_bytes()[id.leading_zeros() as usize / 8..];
    [id, &(body.len() as u64 | 1 << 56).to_be_bytes(), body].concat()
}

/// Replaces the body of each element at `path`, and removes SeekHead, Cues and CRC-32 elements.
pub fn edit_matroska(
    mut elements: &[u8],
    path: &[u32],
    change: &dyn Fn(&[u8]) -> Vec<u8>,
) -> Vec<u8> {
    const OUTDATED: [u32; 3] = [0x114d_9b74, 0x1c53_bb6b, 0xbf];
    let take_number = |bytes: &mut &[u8]| {
        let digits = bytes
            .split_off(..=bytes[0].leading_zeros() as usize)
            .unwrap();
        let number = digits
            .iter()
            .fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        (number, number ^ 1 << (7 * digits.len()))
    };
    let mut new = Vec::new();
    while !elements.is_empty() {
        let (id, size) = (
            take_number(&mut elements).0 as u32,
            take_number(&mut elements).1,
        );
        let body = elements.split_off(..size as usize).unwrap();
        match path {
            _ if OUTDATED.contains(&id) => {}
            [last] if *last == id => new.extend(element(id, &change(body))),
            [next, rest @ ..] if *next == id => {
                new.extend(element(id, &edit_matroska(body, rest, change)))
            }
            _ => new.extend(element(id, body)),
        }
    }
    new
}

pub fn followed_by(more: Vec<u8>) -> impl Fn(&[u8]) -> Vec<u8> {
    move |body| [body, &more].concat()
}

pub fn jpeg_segment(marker: u8, contents: &[u8]) -> Vec<u8> {
    [
        &[0xff, marker],
        &(contents.len() as u16 + 2).to_be_bytes()[..],
        contents,
    ]
    .concat()
}

/// Puts a unit with one SEI message before each IDR picture of an H.264 or H.265 byte stream.
pub fn with_sei(stream: &[u8], is_h265: bool, kind: u8, message: &[u8]) -> Vec<u8> {
    let mut unit = [&[0, 0, 1][..], if is_h265 { &[78, 1] } else { &[6] }].concat();
    for &byte in [&[kind, message.len() as u8], message, &[0x80]]
        .concat()
        .iter()
    {
        unit.extend((byte <= 3 && unit.ends_with(&[0, 0])).then_some(3));
        unit.push(byte);
    }
    let mut new = Vec::new();
    for (at, &byte) in stream.iter().enumerate() {
        let is_idr = match stream[at..] {
            [0, 0, 1, header, ..] if is_h265 => matches!(header >> 1, 19 | 20),
            [0, 0, 1, header, ..] => header & 0x1f == 5,
            _ => false,
        };
        new.extend(unit.iter().filter(|_| is_idr).chain([&byte]));
    }
    new
}
