//! MP4 and MOV.

mod atom;
mod audio;
mod edits;
mod entry;
mod fragments;
mod metadata;
mod movie;
mod runs;
mod strip;
mod table;
mod track;
mod unplayed;
mod video;
mod write;

use anyhow::{Context, Result, ensure};
use atom::{Atom, name};
use bytes::Bytes;
pub use movie::Mp4;
use track::Track;

use super::codec::is_printable;
use super::fields::Fields;
use super::video::Remuxer;
use super::{Container, Frame, Overview, Replacement, Timing, VideoTrack, checks};
use crate::file::{Input, Output, Salvageable, Source};
use crate::summary::Tally;
use crate::{Observer, TrackKind, TrackSummary, hidden_images, zlib};

impl Mp4 {
    pub fn open(source: Source, container: Container) -> Result<Self> {
        let mut mp4 = Self::read_index(source, container)?;
        let (mut input, source) = (mp4.source.open()?, &mp4.source);
        for mut track in std::mem::take(&mut mp4.tracks) {
            match track.is_video() || metadata::sanitize_copied(&mut track, &mut input, source)? {
                true => mp4.tracks.push(track),
                false => checks::report_track_with_image(track.id, &*source.observer),
            }
        }
        strip::apply(&mut mp4)?;
        if mp4.source.is_hiding {
            for track in mp4.tracks.iter_mut().filter(|track| !track.is_video()) {
                unplayed::drop_samples(track)?;
            }
        }
        Ok(mp4)
    }

    pub fn overview(&self) -> Result<Overview> {
        let has_chapters = self.moov.get(&[b"udta", b"chpl"]).is_ok()
            || (self.tracks.iter()).any(|track| !track.chapter_tracks().is_empty());
        let mut unreported = Vec::from_iter(has_chapters.then(|| "the chapters".into()));
        if !self.source.strip_metadata {
            let data = self.tracks.iter().filter(|track| track.is_data());
            unreported.extend(
                data.map(|track| format!("the time codes or telemetry in track {}", track.id)),
            );
            let has_keys = memchr::memmem::find(&self.moov.body, b"mdta").is_some();
            unreported
                .extend(has_keys.then(|| "QuickTime's tags, such as place and device".into()));
        }
        Ok(Overview {
            videos: self.videos()?,
            unreported,
        })
    }

    pub fn read_index(source: Source, container: Container) -> Result<Self> {
        let (mut input, observer) = (source.open()?, &*source.observer);
        let TopLevel {
            moov,
            fragments,
            others,
            has_items,
        } = TopLevel::read(&mut input, &source)?;
        ensure!(
            moov.is_some() || !has_items,
            "The file is a HEIF or AVIF image, which is not supported."
        );
        let moov = moov.context(
            "The file has no index (moov box): it is truncated, or was never finalized.",
        )?;
        let mut mvhd = moov.get(&[b"mvhd"])?;
        let scale = track::first_field(&mvhd)?;
        let mut tracks = read_tracks(&moov, scale, input.length())?;
        if !fragments.is_empty() {
            fragments::append_all(&fragments, &moov, &mut tracks, &mut input, observer)?;
        }

        if source.salvage {
            for track in &mut tracks {
                check_length(track, &input).or_else(|error| source.tolerate(error))?;
                track.table.truncate(input.length());
            }
            tracks.retain(|track| !track.table.chunks.is_empty());
        }
        let chapters = Vec::from_iter(tracks.iter().flat_map(Track::chapter_tracks));
        tracks.retain(|track| should_keep(track, &chapters, observer));
        let has_new_durations = source.salvage || !fragments.is_empty();
        for track in &mut tracks {
            check(track, &input)?;
            let trak = metadata::without_images(track.trak.clone(), observer)?;
            track.trak = trak.context("The file is damaged: a track cannot be read.")?;
            if !fragments.is_empty() {
                let span = track.table.span();
                let start = std::mem::take(&mut track.table.start) as i64;
                track.edits.shift_media(span, start.saturating_neg());
            }
            if source.salvage {
                track.edits.truncate(track.table.span()[1]);
            }
            if has_new_durations {
                track.update_durations()?;
            }
        }
        check_overlaps(&tracks, input.length())?;
        if has_new_durations {
            let duration = tracks.iter().map(Track::duration).max().unwrap_or(0);
            if let Ok(mehd) = moov.get(&[b"mvex", b"mehd"]) {
                let stated = mehd.body.number(4, mehd.time_size())?;
                let [stated, found] = [stated, duration].map(|time| time as f64 / scale as f64);
                checks::check_duration(stated, found, &source)?;
            }
            mvhd = track::with_duration(&mvhd, duration)?;
        }
        let moov = moov.rewrite(|atom| match &atom.kind {
            b"mvhd" => Ok(Some(mvhd.clone())),
            b"trak" | b"mvex" => Ok(None),
            _ => metadata::without_images(atom, observer),
        })?;
        Ok(Self {
            source,
            container,
            others,
            moov,
            tracks,
        })
    }
}

impl Remuxer for Mp4 {
    fn videos(&self) -> Result<Vec<VideoTrack>> {
        let videos = self.tracks.iter().filter(|track| track.is_video());
        let origin = video::origin(self);
        let open = |track: &Track| {
            let mut input = self.source.open()?;
            let mut samples = Vec::from_iter(
                track
                    .table
                    .presentation_times()
                    .zip(track.table.sync_samples.values())
                    .zip(track.table.locations()),
            );
            samples.retain(|&(_, (_, size))| size > 0);
            Ok(VideoTrack {
                id: track.id,
                frames: samples.len() as u64,
                description: video::describe(self, track, origin)?,
                excerpt: video::excerpt(self, track)?,
                packets: Box::new(samples.into_iter().map(
                    move |((time, is_key), (offset, size))| {
                        input.seek(offset)?;
                        Ok(Frame {
                            timing: Timing::at(time),
                            is_key,
                            data: input.read(size.into())?,
                        })
                    },
                )),
            })
        };
        videos.map(open).collect()
    }

    fn summary(&self) -> Result<Vec<TrackSummary>> {
        let chapters = Vec::from_iter(self.tracks.iter().flat_map(Track::chapter_tracks));
        let summarize = |track: &Track| {
            let kind = match &track.handler {
                b"vide" => TrackKind::Video,
                b"soun" => TrackKind::Audio,
                _ if track.is_data() || chapters.contains(&track.id) => TrackKind::Data,
                _ => TrackKind::Subtitles,
            };
            let mut tally = Tally::default();
            for (time, size) in track
                .table
                .presentation_times()
                .zip(track.table.sizes.values())
            {
                if size > 0 || !track.is_video() {
                    tally.add(time, 1);
                }
            }
            tally.summary(kind, &track.edits.clock(&[]))
        };
        Ok(self.tracks.iter().map(summarize).collect())
    }

    fn write(&self, replacements: Vec<Replacement>, output: &mut Output) -> Result<()> {
        write::write(self, replacements, output)
    }
}

#[derive(Default)]
struct TopLevel {
    moov: Option<Atom>,
    /// The offsets of the `moof` boxes.
    fragments: Vec<u64>,
    others: Vec<Atom>,
    has_items: bool,
}

impl TopLevel {
    fn read(input: &mut Input, source: &Source) -> Result<Self> {
        let mut found = Self::default();
        match found.read_boxes(input, source) {
            // Without an index nothing can be played, which the caller reports.
            Err(error) if found.moov.is_none() && error.is::<Salvageable>() => {}
            Err(error) if found.moov.is_none() => return Err(error),
            outcome => outcome.or_else(|error| source.tolerate(error))?,
        }
        Ok(found)
    }

    fn read_boxes(&mut self, input: &mut Input, source: &Source) -> Result<()> {
        let (found, observer) = (self, &*source.observer);
        while input.remaining() >= Atom::HEADER as u64 {
            let offset = input.position();
            let header = Atom::read_header(input);
            let is_box = |(kind, size): &([u8; 4], u64)| match kind {
                b"mdat" | b"moof" => true,
                _ => *size <= input.remaining() && is_printable(kind),
            };
            if found.moov.is_some()
                && found.fragments.is_empty()
                && !header.as_ref().is_ok_and(is_box)
            {
                checks::report_trailer(observer);
                break;
            }
            let (kind, size) = header?;
            let end = input.end_of(input.position(), size)?;
            match &kind {
                b"moov" if found.moov.is_none() => {
                    found.moov = Some(decompressed(Atom::new(&kind, input.read(size)?))?)
                }
                b"moof" => found.fragments.push(offset),
                b"moov" if found.fragments.is_empty() => {
                    observer
                        .warn_dropped("a second recording after the first, which players ignore");
                    break;
                }
                b"ftyp" if found.moov.is_some() => {}
                b"sidx" if source.salvage => {}
                b"sidx" => drop(
                    input
                        .read(size)
                        .and_then(|sidx| input.end_of(end, indexed_bytes(&sidx).unwrap_or(0)))?,
                ),
                b"mdat" | b"moov" | b"styp" | b"ssix" | b"mfra" | b"free" | b"skip" | b"wide" => {}
                // A top-level `meta` box locates items by file offset, as in HEIF.
                b"meta" => {
                    found.has_items = true;
                    hidden_images::report_dropped("a list of image items", observer);
                }
                _ => found.others.extend(metadata::without_images(
                    Atom::new(&kind, input.read(size)?),
                    observer,
                )?),
            }
            input.seek(end)?;
        }
        Ok(())
    }
}

fn read_tracks(moov: &Atom, movie_scale: u64, file_length: u64) -> Result<Vec<Track>> {
    // Compressed audio in old QuickTime files has several samples per byte.
    let mut samples_left = 8 * file_length;
    let traks = moov.all(b"trak")?;
    checks::check_track_count(traks.len())?;
    let read = |trak| {
        let mut track = Track::read(trak, movie_scale, samples_left)?;
        samples_left -= track.table.sizes.count();
        audio::correct_chunk_sizes(&mut track)?;
        Ok(track)
    };
    traks.into_iter().map(read).collect()
}

/// Old QuickTime files may compress their `moov` box.
fn decompressed(moov: Atom) -> Result<Atom> {
    let Ok(cmvd) = moov.get(&[b"cmov", b"cmvd"]) else {
        return Ok(moov);
    };
    Atom::new(b"cmvd", zlib::decompress_metadata(&cmvd.body.after(4)?)?).get(&[b"moov"])
}

/// Returns how many bytes after a segment index it refers to.
fn indexed_bytes(sidx: &Bytes) -> Result<u64> {
    let size = if sidx.starts_with(&[0]) { 4 } else { 8 };
    let (gap, rows) = (sidx.number(12 + size, size)?, 16 + 2 * size);
    (0..sidx.number(rows - 2, 2)? as usize).try_fold(gap, |sum, row| {
        Ok(sum.saturating_add(sidx.number(rows + 12 * row, 4)? & 0x7fff_ffff))
    })
}

fn should_keep(track: &Track, chapters: &[u64], observer: &dyn Observer) -> bool {
    let id = track.id;
    match &track.handler {
        b"vide" if chapters.contains(&id) => {
            hidden_images::report_dropped("the chapters' thumbnails", observer)
        }
        b"vide" if track.table.chunks.is_empty() => {
            observer.warn_dropped(format!("the empty video track {id}"))
        }
        b"vide" | b"soun" | b"text" | b"sbtl" | b"subt" | b"subp" | b"clcp" | b"tmcd" | b"meta"
        | b"camm" => return true,
        b"hint" => observer.warn_dropped(format!("the streaming hints of track {id}")),
        other => hidden_images::report_dropped(
            format!("track {id} of the kind {}", name(other)),
            observer,
        ),
    }
    false
}

fn check(track: &Track, input: &Input) -> Result<()> {
    let (id, entries) = (track.id, track.entries()?);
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
    check_length(track, input)
}

fn check_length(track: &Track, input: &Input) -> Result<()> {
    (track.table.chunks.iter())
        .try_for_each(|chunk| input.end_of(chunk.offset, chunk.size).map(drop))
}

/// Fails if a copied track overlaps the video, which would leak unfiltered frames, or if the tracks
/// reuse the same bytes too often.
fn check_overlaps(tracks: &[Track], file_length: u64) -> Result<()> {
    const MAX_REUSE: u64 = 16;
    let mut chunks = Vec::new();
    for track in tracks {
        let filled = track.table.chunks.iter().filter(|chunk| chunk.size > 0);
        chunks
            .extend(filled.map(|chunk| (chunk.offset, chunk.size, usize::from(track.is_video()))));
    }
    chunks.sort_unstable();
    let (mut ends, mut total) = ([0; 2], 0);
    for (offset, size, kind) in chunks {
        total += size;
        ensure!(
            total / MAX_REUSE <= file_length,
            "The file's tracks use its bytes more than {MAX_REUSE} times, which is past the limit."
        );
        ensure!(
            offset >= ends[1 - kind],
            "The file is damaged: the video shares byte {offset} with another track."
        );
        ends[kind] = ends[kind].max(offset + size);
    }
    Ok(())
}
