//! Filters a PNG file, keeping its metadata.

use std::io::Cursor;
use std::ops::Range;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use frame::ColorTags;
use image::ImageFormat;
use img_parts::png::{Png, PngChunk};

use super::pixels::{DAMAGED, Filter, decode, report};
use super::{exif, photoshop};
use crate::file::Source;
use crate::{StillLoss, hidden_images, location, zlib};

const END: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82";
/// Where a file states its depth and its colour type.
const DEPTH_AND_COLOR: Range<usize> = 24..26;
/// The keywords under which ImageMagick keeps Exif data as text.
const EXIF_KEYWORDS: [&[u8]; 2] = [b"Raw profile type exif", b"Raw profile type APP1"];

pub fn rewrite(file: &Bytes, filter: &dyn Filter, source: &Source) -> Result<Bytes> {
    let observer = &*source.observer;
    let side = |at: usize| Some(u32::from_be_bytes(*file.get(at..)?.first_chunk()?));
    let size = side(16).zip(side(20)).context(DAMAGED)?.into();
    filter.check_size(size)?;
    let file = with_end_marker(file).context(DAMAGED)?;
    let old = Png::from_bytes(file.clone())?;
    ensure!(
        old.chunk_by_type(*b"acTL").is_none(),
        "Animated PNG is not supported."
    );
    if old.len() < file.len() {
        hidden_images::report_dropped("data after the end of the image", observer);
    }
    let mut kept = Vec::new();
    for chunk in old.chunks() {
        let kind = chunk.kind();
        match &kind {
            b"IHDR" | b"PLTE" | b"tRNS" | b"IDAT" | b"IEND" | b"iDOT" => {}
            b"tIME" if source.strip_metadata => {}
            b"cHRM" | b"gAMA" | b"iCCP" | b"sRGB" | b"cICP" | b"mDCV" | b"cLLI" | b"mDCv"
            | b"cLLi" | b"pHYs" | b"oFFs" | b"sCAL" | b"tIME" => kept.push(chunk.clone()),
            b"eXIf" => {
                let data = exif::sanitize(chunk.contents(), None, source);
                kept.extend(data.map(|data| PngChunk::new(kind, data.into())));
            }
            _ if is_text(chunk) => kept.extend(sanitize_text(chunk, source)),
            _ => report(StillLoss::Metadata(kind.escape_ascii().to_string()), source),
        }
    }

    let image =
        decode(&file, ImageFormat::Png, size).map_err(|error| anyhow!("{DAMAGED}: {error}"))?;
    let image = filter.apply(image, exif::orientation(exif_of(&file).as_ref()))?;
    let mut encoded = Cursor::new(Vec::new());
    image.write_to(&mut encoded, ImageFormat::Png)?;
    let encoded = Bytes::from(encoded.into_inner());
    if file.get(DEPTH_AND_COLOR) != encoded.get(DEPTH_AND_COLOR) {
        report(StillLoss::PixelFormat, source);
    }
    let mut new = Png::from_bytes(encoded)?;
    new.chunks_mut().splice(1..1, kept);
    Ok(new.encoder().bytes())
}

fn is_text(chunk: &PngChunk) -> bool {
    matches!(&chunk.kind(), b"tEXt" | b"iTXt" | b"zTXt")
}

pub fn has_text(file: &Bytes) -> bool {
    Png::from_bytes(file.clone()).is_ok_and(|png| png.chunks().iter().any(is_text))
}

pub fn color_tags(file: &Bytes) -> Option<ColorTags> {
    let png = Png::from_bytes(file.clone()).ok()?;
    let codes = png.chunk_by_type(*b"cICP")?.contents().first_chunk()?;
    Some(ColorTags::from_codes(*codes))
}

/// Returns the Exif data from its own chunk, or else from a text chunk.
pub fn exif_of(file: &Bytes) -> Option<Bytes> {
    let png = Png::from_bytes(with_end_marker(file)?).ok()?;
    if let Some(chunk) = png.chunk_by_type(*b"eXIf") {
        return Some(chunk.contents().clone());
    }
    png.chunks().iter().find_map(|chunk| {
        let keyword = keyword_of(chunk).filter(|keyword| EXIF_KEYWORDS.contains(keyword))?;
        Some(from_hexadecimal(&read_text(chunk, keyword)?)).filter(|profile| is_exif(profile))
    })
}

/// An APP1 profile may also be XMP, and some writers leave out the signature of Exif data.
fn is_exif(profile: &[u8]) -> bool {
    let starts = [exif::SIGNATURE, b"II*\0", b"MM\0*"];
    starts.iter().any(|start| profile.starts_with(start))
}

/// Completes a missing or partial IEND chunk, as viewers tolerate that. Missing pixels still fail
/// in the decoder.
pub fn with_end_marker(file: &Bytes) -> Option<Bytes> {
    let is_ended = |file: &Bytes| {
        Png::from_bytes(file.clone()).is_ok_and(|png| png.chunk_by_type(*b"IEND").is_some())
    };
    if is_ended(file) {
        return Some(file.clone());
    }
    (0..END.len())
        .filter(|&length| file.ends_with(&END[..length]))
        .map(|length| [file, &END[length..]].concat().into())
        .find(is_ended)
}

fn keyword_of(chunk: &PngChunk) -> Option<&[u8]> {
    chunk.contents().split(|&byte| byte == 0).next()
}

/// Removes images from a text chunk. A chunk without any is returned unchanged.
fn sanitize_text(chunk: &PngChunk, source: &Source) -> Option<PngChunk> {
    let observer = &*source.observer;
    let keyword = keyword_of(chunk)?;
    if source.strip_metadata && !EXIF_KEYWORDS.contains(&keyword)
        || !location::may_keep(source, || location::is_tag(keyword))
    {
        return None;
    }
    let name = format!("the text \"{}\"", keyword.escape_ascii());
    let Some(text) = read_text(chunk, keyword) else {
        hidden_images::report_dropped(name, observer);
        return None;
    };
    let sanitize =
        |data: &Bytes| location::strip(hidden_images::strip_images(data, &name, observer)?, source);
    let new = match keyword.strip_prefix(b"Raw profile type ") {
        None => sanitize(&text)?,
        Some(kind) => {
            let profile = from_hexadecimal(&text);
            let kept = match kind {
                b"8bim" | b"iptc" => photoshop::sanitize(&profile, source),
                _ if kind == b"exif" || kind == b"APP1" && is_exif(&profile) => {
                    [exif::SIGNATURE, &exif::sanitize(&profile, None, source)?].concat()
                }
                _ if source.strip_metadata => return None,
                _ => sanitize(&profile)?.into(),
            };
            let digits = String::from_iter(kept.iter().map(|byte| format!("{byte:02x}")));
            format!("\n{}\n{:8}\n{digits}\n", kind.escape_ascii(), kept.len()).into()
        }
    };
    if new == text {
        return Some(chunk.clone());
    }
    // The zeros end the keyword, and in `iTXt` also mean no compression and no language.
    let (kind, zeros) = match &chunk.kind() {
        b"iTXt" => (*b"iTXt", 5),
        _ => (*b"tEXt", 1),
    };
    let contents = [keyword, &vec![0; zeros], &new].concat();
    Some(PngChunk::new(kind, contents.into()))
}

fn read_text(chunk: &PngChunk, keyword: &[u8]) -> Option<Bytes> {
    let (is_compressed, text) = match (&chunk.kind(), chunk.contents().get(keyword.len() + 1..)?) {
        (b"tEXt", text) => (false, text),
        (b"zTXt", [_method, text @ ..]) => (true, text),
        // The language and the translated keyword come before the text.
        (b"iTXt", [flag, _method, rest @ ..]) => {
            (*flag == 1, rest.splitn(3, |&byte| byte == 0).nth(2)?)
        }
        _ => return None,
    };
    if is_compressed {
        Some(zlib::decompress_metadata(text).ok()?.into())
    } else {
        Some(Bytes::copy_from_slice(text))
    }
}

/// Decodes ImageMagick's raw profile: an empty line, a name, a length, and then hexadecimal bytes.
fn from_hexadecimal(text: &[u8]) -> Bytes {
    let lines = text
        .splitn(4, |&byte| byte == b'\n')
        .nth(3)
        .unwrap_or_default();
    let digits: Vec<u32> = lines
        .iter()
        .filter_map(|&digit| char::from(digit).to_digit(16))
        .collect();
    let pairs = digits.as_chunks().0.iter();
    pairs.map(|[high, low]| (high << 4 | low) as u8).collect()
}
