//! Writes `moov` first, so that the file plays while it loads, and then the chunks in their
//! original order.

use anyhow::{Context, Result, ensure};

use super::atom::Atom;
use super::entry::VideoEntry;
use super::movie::Mp4;
use super::table::{Chunk, Table};
use super::track::Track;
use crate::file::Output;
use crate::{Frame, Replacement};

/// Space for the boxes that an empty sample table lacks, and for a longer edit list.
const SPARE_BYTES_PER_TRACK: u64 = 256;

pub fn write(mp4: &Mp4, replacements: Vec<Replacement>, output: &mut Output) -> Result<()> {
    let (mut tracks, mut replacements) = (mp4.tracks.clone(), replacements.into_iter());
    let mut videos = Vec::new();
    for track in &mut tracks {
        let replacement = track.is_video().then(|| replacements.next()).flatten();
        if let Some(Replacement { parameters, .. }) = &replacement {
            let entry = VideoEntry::read(&track.entries()?[0])?;
            if let Some(size) = parameters.size {
                track.resize(entry.size(), size)?;
            }
            let stsd = entry.replaced(parameters, mp4.container, &*mp4.source.observer)?;
            track.stbl = Atom::parent(b"stbl", &[stsd]);
        }
        videos.push(replacement.map(|replacement| NewVideo::new(replacement.frames)));
    }

    output.write(&Atom::join(&mp4.others))?;
    let (index_start, reserved) = (output.position(), max_moov_size(mp4, &tracks)?);
    output.write(&vec![0; reserved as usize])?;
    let samples_start = output.position();
    output.write(b"\0\0\0\x01mdat\0\0\0\0\0\0\0\0")?;
    write_chunks(mp4, &mut tracks, &mut videos, output)?;
    output.patch(
        samples_start + 8,
        &(output.position() - samples_start).to_be_bytes(),
    )?;

    for (track, video) in tracks.iter_mut().zip(videos) {
        video.map(|video| video.finish(track)).transpose()?;
    }
    let index = index(&mp4.moov, &tracks)?;
    let spare = (reserved
        .checked_sub(index.len() as u64)
        .and_then(|spare| u32::try_from(spare).ok()))
    .filter(|&spare| spare as usize >= Atom::HEADER)
    .context("The index does not fit the space reserved for it.")?;
    output.patch(
        index_start,
        &[&index[..], &spare.to_be_bytes(), b"free"].concat(),
    )
}

fn max_moov_size(mp4: &Mp4, tracks: &[Track]) -> Result<u64> {
    let growth = tracks.iter().map(|track| {
        let frames = if track.is_video() {
            track.table.sizes.count()
        } else {
            0
        };
        Table::max_size(frames, track.table.chunks.len()) + SPARE_BYTES_PER_TRACK
    });
    let mut without_frames = tracks.to_vec();
    for video in without_frames.iter_mut().filter(|track| track.is_video()) {
        video.table = Table::default();
    }
    Ok(index(&mp4.moov, &without_frames)?.len() as u64 + growth.sum::<u64>())
}

pub fn index(moov: &Atom, tracks: &[Track]) -> Result<Vec<u8>> {
    let ids = Vec::from_iter(tracks.iter().map(|track| track.id));
    let moov = moov.rewrite(|atom| {
        let following = if &atom.kind == b"mvhd" { tracks } else { &[] };
        let following = following.iter().map(|track| track.to_atom(&ids));
        std::iter::once(Ok(atom))
            .chain(following)
            .collect::<Result<Vec<_>>>()
    })?;
    Ok(Atom::join(&[moov]))
}

fn write_chunks(
    mp4: &Mp4,
    tracks: &mut [Track],
    videos: &mut [Option<NewVideo>],
    output: &mut Output,
) -> Result<()> {
    let mut order = Vec::new();
    for (number, track) in tracks.iter().enumerate() {
        let chunks = track.table.chunks.iter().enumerate();
        order.extend(chunks.map(|(index, chunk)| (chunk.offset, number, index)));
    }
    order.sort_unstable();
    let mut input = mp4.source.open()?;
    for (offset, number, index) in order {
        let chunk = &mut tracks[number].table.chunks[index];
        match &mut videos[number] {
            Some(video) => video.write_chunk(chunk.samples, output)?,
            None => {
                chunk.offset = output.position();
                input.seek(offset)?;
                output.copy(&mut input, chunk.size)?;
            }
        }
    }
    Ok(())
}

struct NewVideo {
    frames: Box<dyn Iterator<Item = Result<Frame>>>,
    table: Table,
    presentation_times: Vec<i64>,
}

impl NewVideo {
    fn new(frames: Box<dyn Iterator<Item = Result<Frame>>>) -> Self {
        Self {
            frames,
            table: Table::default(),
            presentation_times: Vec::new(),
        }
    }

    fn write_chunk(&mut self, frames: u32, output: &mut Output) -> Result<()> {
        let mut chunk = Chunk {
            offset: output.position(),
            size: 0,
            samples: 0,
            description: 1,
        };
        for frame in self.frames.by_ref().take(frames as usize) {
            let frame = frame?;
            output.write(&frame.data)?;
            self.presentation_times.push(frame.timing.time);
            self.table.sizes.push(1, frame.data.len().try_into()?);
            self.table.sync_samples.push(1, frame.is_key);
            chunk.samples += 1;
        }
        self.table
            .chunks
            .extend((chunk.samples > 0).then_some(chunk));
        Ok(())
    }

    /// Keeps the decoding times, and delays presentation as far as the new frame reordering needs.
    fn finish(mut self, track: &mut Track) -> Result<()> {
        const TOO_FAR: &str = "The frames are too far apart in time for an MP4 index.";
        ensure!(
            self.frames.next().transpose()?.is_none(),
            "There are more frames than before."
        );
        let first = *self
            .presentation_times
            .iter()
            .min()
            .context("There are no frames.")?;
        let [old_first, old_end] = track.table.span();
        let (mut decoding_times, mut end) = (
            Vec::from_iter(track.table.decoding_times()),
            track.table.duration() as i64,
        );
        if decoding_times.len() != self.presentation_times.len() {
            decoding_times = self
                .presentation_times
                .iter()
                .map(|time| time - first)
                .collect();
            decoding_times.sort_unstable();
            end = old_end - first;
        }
        let composition_offsets = || {
            self.presentation_times
                .iter()
                .zip(&decoding_times)
                .map(|(time, dts)| time - dts)
        };
        // Players ignore a delayed first frame unless the edit list has an empty edit for it.
        let starts_later = first > old_first;
        let shift = -composition_offsets().fold(if starts_later { first } else { 0 }, i64::min);
        for offset in composition_offsets() {
            self.table
                .composition_offsets
                .push(1, (offset + shift).try_into().ok().context(TOO_FAR)?);
        }
        for (dts, next) in decoding_times
            .iter()
            .zip(decoding_times[1..].iter().chain([&end]))
        {
            self.table
                .push_duration((next - dts).max(0).try_into().ok().context(TOO_FAR)?);
        }
        track.edits.shift_media([first, old_end], shift);
        track.table = self.table;
        if starts_later {
            track.update_durations()?;
        }
        Ok(())
    }
}
