//! A PNG file with new pixels and its old metadata.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use image::ImageFormat;
use img_parts::png::{Png, PngChunk};

use super::{DAMAGED, Filtered, exif};
use crate::monitor::Monitor;
use crate::orientation::Orientation;
use crate::thumbnail;

pub fn rewrite(file: &Bytes, filtered: impl Filtered, monitor: &Monitor) -> Result<Bytes> {
    let old = Png::from_bytes(file.clone()).context(DAMAGED)?;
    ensure!(
        old.chunk_by_type(*b"acTL").is_none(),
        "Animated PNG is not supported."
    );
    if old.len() < file.len() {
        thumbnail::report("data after the end of the picture", monitor);
    }
    let (mut kept, mut orientation) = (Vec::new(), Orientation::default());
    for chunk in old.chunks() {
        let (kind, contents) = (chunk.kind(), chunk.contents());
        let name = format!("the metadata \"{}\"", kind.escape_ascii());
        match &kind {
            b"IHDR" | b"PLTE" | b"tRNS" | b"IDAT" | b"IEND" | b"iDOT" => {}
            b"cHRM" | b"gAMA" | b"iCCP" | b"sRGB" | b"cICP" | b"mDCV" | b"cLLI" | b"pHYs"
            | b"oFFs" | b"tIME" => kept.push(chunk.clone()),
            b"eXIf" => {
                let data;
                (data, orientation) = exif::sift(contents, monitor);
                kept.extend(data.map(|data| PngChunk::new(kind, data.into())));
            }
            b"tEXt" | b"iTXt" | b"zTXt" if is_opaque_text(&kind, contents) => {
                thumbnail::report(name, monitor)
            }
            b"tEXt" | b"iTXt" | b"zTXt" => {
                kept.extend(thumbnail::is_free_of(contents, name, monitor).then(|| chunk.clone()))
            }
            _ => monitor.left_out(name),
        }
    }

    let mut encoded = Cursor::new(Vec::new());
    filtered(orientation)?.write_to(&mut encoded, ImageFormat::Png)?;
    let mut new = Png::from_bytes(encoded.into_inner().into())?;
    let depth_and_color = |png: &Png| {
        png.chunks()
            .first()?
            .contents()
            .get(8..10)
            .map(<[u8]>::to_vec)
    };
    if depth_and_color(&old) != depth_and_color(&new) {
        monitor.warn("The picture now has full samples: a palette, a colour key or fewer than 8 bits cannot hold the result.");
    }
    new.chunks_mut().splice(1..1, kept);
    Ok(new.encoder().bytes())
}

/// ImageMagick stores Exif in hexadecimal, and compression hides what XMP holds.
fn is_opaque_text(kind: &[u8; 4], contents: &[u8]) -> bool {
    let xmp = contents.strip_prefix(b"XML:com.adobe.xmp\0");
    contents.starts_with(b"Raw profile type")
        || xmp.is_some_and(|rest| kind == b"zTXt" || rest.starts_with(&[1]))
}
