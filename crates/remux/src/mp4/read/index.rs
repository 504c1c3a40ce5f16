//! Reads the `moov` box, and checks that its tracks can be copied safely.

use anyhow::{Context, Result, ensure};

use super::fragments;
use super::top_level::TopLevel;
use crate::fields::Fields;
use crate::file::{Input, Source};
use crate::mp4::atom::{Atom, name};
use crate::mp4::movie::Mp4;
use crate::mp4::privacy::without_images;
use crate::mp4::track::{Mp4Track, chapter_tracks};
use crate::track::checks::check_track_count;
use crate::{Container, Loss, check_duration};

/// Reads no samples.
pub fn index(source: Source, container: Container) -> Result<Mp4> {
    let mut input = source.open()?;
    let top_level = TopLevel::read(&mut input, &source)?;
    let is_fragmented = !top_level.fragments.is_empty();
    let moov = top_level.moov()?;
    let mut mvhd = moov.get(&[b"mvhd"])?;
    let scale = mvhd.field_after_dates()?;
    let mut tracks = read_tracks(&moov, scale, input.length())?;
    if is_fragmented {
        fragments::append(&top_level.fragments, &moov, &mut tracks, &source)?;
    }
    if source.salvage {
        for track in &mut tracks {
            check_length(track, &input).or_else(|error| source.tolerate(error))?;
            track.table.truncate(input.length());
        }
        tracks.retain(|track| !track.table.chunks.is_empty());
    }
    let chapters = chapter_tracks(&tracks);
    tracks.retain(|track| is_of_kept_kind(track, &chapters, &source));

    let has_new_durations = source.salvage || is_fragmented;
    for track in &mut tracks {
        check_support(track)?;
        check_length(track, &input)?;
        let trak = without_images(track.trak.clone(), &source);
        track.trak = trak.context("The file is damaged: a track cannot be read.")?;
        if is_fragmented {
            let span = track.table.span();
            let start = std::mem::take(&mut track.table.start) as i64;
            track.edits.shift_media(span, start.saturating_neg());
        }
        if source.salvage {
            track.edits.truncate(track.table.span().end);
        }
        if has_new_durations {
            track.update_durations()?;
        }
    }
    check_overlaps(&tracks, input.length())?;
    if has_new_durations {
        let duration = tracks.iter().map(Mp4Track::duration).max().unwrap_or(0);
        if let Ok(mehd) = moov.get(&[b"mvex", b"mehd"]) {
            let seconds = |time: u64| time as f64 / scale as f64;
            let stated = mehd.body.number(4, mehd.time_size())?;
            check_duration(seconds(stated), seconds(duration), &source)?;
        }
        mvhd = mvhd.with_duration(duration)?;
    }
    let moov = moov.rewrite(|atom| match &atom.kind {
        b"mvhd" => Ok(Some(mvhd.clone())),
        b"trak" | b"mvex" => Ok(None),
        _ => Ok(without_images(atom, &source)),
    })?;
    Ok(Mp4 {
        source,
        container,
        others: top_level.others,
        moov,
        tracks,
    })
}

fn read_tracks(moov: &Atom, movie_scale: u64, file_length: u64) -> Result<Vec<Mp4Track>> {
    // Compressed audio in old QuickTime files has several samples per byte.
    let mut samples_left = 8 * file_length;
    let traks = moov.all(b"trak")?;
    check_track_count(traks.len())?;
    let read = |trak| {
        let track = Mp4Track::read(trak, movie_scale, samples_left)?;
        samples_left -= track.table.sizes.count();
        Ok(track)
    };
    traks.into_iter().map(read).collect()
}

/// Reports the loss of a track of any other kind.
fn is_of_kept_kind(track: &Mp4Track, chapters: &[u64], source: &Source) -> bool {
    let id = track.id;
    match &track.handler {
        b"vide" if chapters.contains(&id) => source.report_image("the chapters' thumbnails"),
        b"vide" if track.table.chunks.is_empty() => source.report(Loss::EmptyVideoTrack(id)),
        b"vide" | b"soun" | b"text" | b"sbtl" | b"subt" | b"subp" | b"clcp" | b"tmcd" | b"meta"
        | b"camm" => return true,
        b"hint" => source.report(Loss::StreamingHints(id)),
        other => source.report_image(format!("track {id} of the kind {}", name(other))),
    }
    false
}

fn check_support(track: &Mp4Track) -> Result<()> {
    let id = track.id;
    let entries = track.entries()?;
    let is_encrypted = |entry: &Atom| matches!(&entry.kind, b"encv" | b"enca" | b"drmi" | b"drms");
    ensure!(
        !entries.iter().any(is_encrypted),
        "Track {id} is encrypted."
    );
    ensure!(
        !track.is_in_another_file()?,
        "Track {id} is stored in another file."
    );
    ensure!(
        !track.is_video() || entries.len() == 1,
        "Video track {id} joins clips with {} different sample descriptions. Filter the clips before joining them.",
        entries.len()
    );
    Ok(())
}

fn check_length(track: &Mp4Track, input: &Input) -> Result<()> {
    for chunk in &track.table.chunks {
        input.end_of(chunk.offset, chunk.size)?;
    }
    Ok(())
}

/// Fails if a copied track overlaps the video, which would leak unfiltered frames, or if the tracks
/// reuse the same bytes too often.
fn check_overlaps(tracks: &[Mp4Track], file_length: u64) -> Result<()> {
    const MAX_REUSE: u64 = 16;
    let mut chunks = Vec::new();
    for track in tracks {
        let filled = track.table.chunks.iter().filter(|chunk| chunk.size > 0);
        chunks.extend(filled.map(|chunk| (chunk.offset, chunk.size, track.is_video())));
    }
    chunks.sort_unstable();
    let mut total = 0;
    let mut video_end = 0;
    let mut others_end = 0;
    for (offset, size, is_video) in chunks {
        total += size;
        ensure!(
            total / MAX_REUSE <= file_length,
            "The file's tracks use its bytes more than {MAX_REUSE} times, which is past the limit."
        );
        ensure!(
            offset >= if is_video { others_end } else { video_end },
            "The file is damaged: the video shares byte {offset} with another track."
        );
        if is_video {
            video_end = video_end.max(offset + size);
        } else {
            others_end = others_end.max(offset + size);
        }
    }
    Ok(())
}
