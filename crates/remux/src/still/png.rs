//! Filters a PNG file, keeping its metadata.

use std::io::Cursor;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use frame::Orientation;
use image::ImageFormat;
use img_parts::png::{Png, PngChunk};

use super::pixels::{DAMAGED, Filter, decode};
use super::{exif, photoshop};
use crate::file::Source;
use crate::{hidden_images, location, zlib};

const END: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82";

pub fn rewrite(file: &Bytes, filter: &dyn Filter, source: &Source) -> Result<Bytes> {
    let observer = &*source.observer;
    let side = |at: usize| Some(u32::from_be_bytes(*file.get(at..)?.first_chunk()?));
    let size = side(16).zip(side(20)).context(DAMAGED)?.into();
    filter.check_size(size)?;
    let (file, old) = with_end_marker(file).context(DAMAGED)?;
    ensure!(
        old.chunk_by_type(*b"acTL").is_none(),
        "Animated PNG is not supported."
    );
    if old.len() < file.len() {
        hidden_images::report_dropped("data after the end of the image", observer);
    }
    let (mut kept, mut orientation) = (Vec::new(), None);
    for chunk in old.chunks() {
        let (kind, contents) = (chunk.kind(), chunk.contents());
        match &kind {
            b"IHDR" | b"PLTE" | b"tRNS" | b"IDAT" | b"IEND" | b"iDOT" => {}
            b"tIME" if source.strip_metadata => {}
            b"cHRM" | b"gAMA" | b"iCCP" | b"sRGB" | b"cICP" | b"mDCV" | b"cLLI" | b"mDCv"
            | b"cLLi" | b"pHYs" | b"oFFs" | b"sCAL" | b"tIME" => kept.push(chunk.clone()),
            b"eXIf" => {
                let (data, stated) = exif::sanitize(contents, source);
                orientation = Some(stated);
                kept.extend(data.map(|data| PngChunk::new(kind, data.into())));
            }
            b"tEXt" | b"iTXt" | b"zTXt" => {
                kept.extend(sanitize_text(chunk, &mut orientation, source))
            }
            _ => observer.still_dropped(format!("the metadata \"{}\"", kind.escape_ascii())),
        }
    }

    let image =
        decode(&file, ImageFormat::Png, size).map_err(|error| anyhow!("{DAMAGED}: {error}"))?;
    let mut encoded = Cursor::new(Vec::new());
    (filter.apply(image, orientation.unwrap_or_default(), observer)?)
        .write_to(&mut encoded, ImageFormat::Png)?;
    let mut new = Png::from_bytes(encoded.into_inner().into())?;
    let depth_and_color = |png: &Png| {
        png.chunks()
            .first()?
            .contents()
            .get(8..10)
            .map(<[u8]>::to_vec)
    };
    if depth_and_color(&old) != depth_and_color(&new) {
        observer.still_warn("The image now has a wider pixel format: a palette, a colour key or fewer than 8 bits cannot hold the result.");
    }
    new.chunks_mut().splice(1..1, kept);
    Ok(new.encoder().bytes())
}

pub fn has_text(file: &Bytes) -> bool {
    let is_text = |chunk: &PngChunk| matches!(&chunk.kind(), b"tEXt" | b"iTXt" | b"zTXt");
    Png::from_bytes(file.clone()).is_ok_and(|png| png.chunks().iter().any(is_text))
}

/// Completes a missing or partial IEND chunk, as viewers tolerate that. Missing pixels still fail
/// in the decoder.
fn with_end_marker(file: &Bytes) -> Option<(Bytes, Png)> {
    let is_ended = |png: &Png| png.chunk_by_type(*b"IEND").is_some();
    let read = |file: Bytes| Some((file.clone(), Png::from_bytes(file).ok().filter(is_ended)?));
    read(file.clone()).or_else(|| {
        let mut present = (0..END.len()).filter(|&length| file.ends_with(&END[..length]));
        present.find_map(|length| read([file, &END[length..]].concat().into()))
    })
}

/// Removes images from a text chunk. A chunk without any is returned unchanged.
fn sanitize_text(
    chunk: &PngChunk,
    orientation: &mut Option<Orientation>,
    source: &Source,
) -> Option<PngChunk> {
    let (keyword, observer) = (
        chunk.contents().split(|&byte| byte == 0).next()?,
        &*source.observer,
    );
    let is_exif = matches!(keyword, b"Raw profile type exif" | b"Raw profile type APP1");
    if source.strip_metadata && !is_exif
        || !location::may_keep(source, || location::is_tag(keyword))
    {
        return None;
    }
    let name = format!("the text \"{}\"", keyword.escape_ascii());
    let Some(text) = read_text(chunk, keyword.len() + 1) else {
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
                b"exif" | b"APP1" if profile.starts_with(exif::SIGNATURE) => {
                    let (data, stated) = exif::sanitize(&profile[exif::SIGNATURE.len()..], source);
                    orientation.get_or_insert(stated);
                    [exif::SIGNATURE, &data?].concat()
                }
                // Some writers leave out the signature.
                b"exif" => exif::sanitize(&profile, source).0?,
                _ if source.strip_metadata => return None,
                _ => sanitize(&profile)?.into(),
            };
            let digits = String::from_iter(kept.iter().map(|byte| format!("{byte:02x}")));
            format!("\n{}\n{:8}\n{digits}\n", kind.escape_ascii(), kept.len()).into()
        }
    };
    // The zeros end the keyword, and in `iTXt` also mean no compression and no language.
    let (kind, zeros) = match &chunk.kind() {
        b"iTXt" => (*b"iTXt", 5),
        _ => (*b"tEXt", 1),
    };
    Some(match new == text {
        true => chunk.clone(),
        false => PngChunk::new(kind, [keyword, &vec![0; zeros], &new].concat().into()),
    })
}

fn read_text(chunk: &PngChunk, after_keyword: usize) -> Option<Bytes> {
    let (is_compressed, text) = match (&chunk.kind(), chunk.contents().get(after_keyword..)?) {
        (b"tEXt", text) => (false, text),
        (b"zTXt", [_method, text @ ..]) => (true, text),
        // The language and the translated keyword come before the text.
        (b"iTXt", [flag, _method, rest @ ..]) => {
            (*flag == 1, rest.splitn(3, |&byte| byte == 0).nth(2)?)
        }
        _ => return None,
    };
    Some(match is_compressed {
        true => zlib::decompress_metadata(text).ok()?.into(),
        false => Bytes::copy_from_slice(text),
    })
}

/// Decodes ImageMagick's raw profile: an empty line, a name, a length, and then hexadecimal bytes.
fn from_hexadecimal(text: &[u8]) -> Bytes {
    let lines = text
        .splitn(4, |&byte| byte == b'\n')
        .nth(3)
        .unwrap_or_default();
    let digits = Vec::from_iter(
        lines
            .iter()
            .filter_map(|&digit| char::from(digit).to_digit(16)),
    );
    (digits
        .as_chunks()
        .0
        .iter()
        .map(|[high, low]| (high << 4 | low) as u8))
    .collect()
}
