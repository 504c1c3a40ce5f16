//! Reads a file's structure, and decides what may stay of it.

use anyhow::{Context, Result, ensure};

use super::riff::{self, Chunk, ChunkReader};
use super::stream::{AviStream, is_exif};
use crate::file::Source;
use crate::privacy::tracks;
use crate::track::bitmap_header;
use crate::{hidden_images, location};

/// An AVI file without its data chunks.
pub struct Avi {
    pub source: Source,
    pub main_header: Chunk,
    pub streams: Vec<AviStream>,
    pub metadata: Vec<Chunk>,
}

pub fn open(source: Source) -> Result<Avi> {
    let mut reader = ChunkReader::new(&source)?;
    let mut avi = read_headers(&mut reader, &source)?;
    for chunk in reader.by_ref() {
        let chunk = chunk?;
        if let Some(number) = riff::stream_of(&chunk.id) {
            let stream = avi.streams.get_mut(number);
            let stream = stream.context("The file is damaged: a chunk belongs to no stream.")?;
            stream.count(&chunk);
        } else if &chunk.id == b"idx1" {
            count_indexed_chunks(&chunk, &mut avi.streams);
        } else {
            avi.metadata.push(chunk);
        }
    }
    if source.strip_metadata {
        avi.metadata.clear();
    }
    avi.metadata = sanitize(&avi.metadata, &source);
    let is_interleaved_dv = |stream: &AviStream| stream.header.body.starts_with(b"iavs");
    ensure!(
        !avi.streams.iter().any(is_interleaved_dv),
        "Type 1 DV, which has its audio inside the video frames, is not supported."
    );
    for (number, stream) in avi.streams.iter_mut().enumerate() {
        sanitize_stream(number, stream, &source);
        if stream.is_video() {
            stream.check_length(reader.has_unknown_size, &source)?;
        }
    }
    if reader.has_trailer {
        tracks::report_trailer(&source);
    }
    Ok(avi)
}

/// Reads the `hdrl` list, which is the first chunk.
pub fn read_headers(reader: &mut ChunkReader, source: &Source) -> Result<Avi> {
    let list = reader.next();
    let list = list.context("The file is damaged: it has no headers.")??;
    let mut streams = Vec::new();
    let mut metadata = Vec::new();
    for chunk in list.children()? {
        match &chunk.kind() {
            b"strl" => streams.push(AviStream::read(&chunk)?),
            b"avih" | b"odml" => {}
            _ => metadata.push(chunk),
        }
    }
    // A chunk's ID has two digits for its stream.
    let count = streams.len();
    ensure!(
        count <= 100,
        "The file is damaged: it lists {count} streams."
    );
    Ok(Avi {
        source: source.clone(),
        main_header: list.get(b"avih")?,
        streams,
        metadata,
    })
}

fn count_indexed_chunks(index: &Chunk, streams: &mut [AviStream]) {
    for row in index.body.as_chunks::<16>().0 {
        if let Some(stream) = riff::stream_of(row).and_then(|number| streams.get_mut(number)) {
            stream.indexed_chunks += u64::from(!riff::is_palette_change(row));
        }
    }
}

/// Streams are identified by position, so one that is dropped keeps its headers, without any image.
fn sanitize_stream(number: usize, stream: &mut AviStream, source: &Source) {
    let may_keep = |kind| tracks::may_keep(kind, stream.has_location, source);
    stream.is_copied = stream.kind.is_some_and(may_keep) && !stream.has_image;
    stream.others.retain(|chunk| {
        location::may_keep(source, || is_exif(chunk))
            && (!source.strip_metadata || &chunk.id == b"vprp")
    });
    stream.others = sanitize(&stream.others, source);
    if stream.kind.is_none() {
        source.report_image(format!("stream {number} of an unknown kind"));
    } else if stream.has_image && !stream.is_video() {
        tracks::report_image(number, source);
    }
    if hidden_images::contains_image(&stream.format.body) {
        stream.format.body.truncate(bitmap_header::SIZE);
    }
}

/// Removes metadata that may contain an image or, on request, a place.
fn sanitize(chunks: &[Chunk], source: &Source) -> Vec<Chunk> {
    let sanitize_any = |chunk: &Chunk| match chunk.children() {
        Ok(tags) if &chunk.id == b"LIST" && &chunk.kind() == b"INFO" => {
            let kept = tags.iter().filter_map(|tag| sanitize_tag(tag, source));
            Some(Chunk::list(b"INFO", &Vec::from_iter(kept)))
        }
        _ => sanitize_tag(chunk, source),
    };
    chunks.iter().filter_map(sanitize_any).collect()
}

fn sanitize_tag(chunk: &Chunk, source: &Source) -> Option<Chunk> {
    let name = format!("the metadata \"{}\"", chunk.kind().escape_ascii());
    let body = if &chunk.id == b"LIST" {
        hidden_images::may_keep(&chunk.body, name, &*source.observer).then(|| chunk.body.clone())?
    } else {
        hidden_images::strip_images(&chunk.body, name, &*source.observer)?
    };
    if !location::may_keep(source, || location::is_tag(&chunk.kind())) {
        return None;
    }
    Some(Chunk::new(&chunk.id, location::strip(body, source)?))
}
