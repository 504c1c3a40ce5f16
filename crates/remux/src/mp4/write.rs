//! Writes `moov` first, so that the file plays while it loads, and then the chunks in their
//! original order.

use anyhow::{Context, Result, ensure};

use super::atom::Atom;
use super::movie::{Mp4, build_index};
use super::track::{Mp4Track, SampleChunk, SampleTable, VideoEntry};
use crate::file::Output;
use crate::{CodecParameters, Frame, Replacement};

/// Space for the boxes that an empty sample table lacks, and for a longer edit list.
const SPARE_BYTES_PER_TRACK: u64 = 256;

pub fn write(mp4: &Mp4, replacements: Vec<Replacement>, output: &mut Output) -> Result<()> {
    let mut tracks = mp4.tracks.clone();
    let mut replacements = replacements.into_iter();
    let mut videos = Vec::new();
    for track in &mut tracks {
        let replacement = track.is_video().then(|| replacements.next()).flatten();
        if let Some(replacement) = &replacement {
            describe(mp4, track, &replacement.parameters)?;
        }
        videos.push(replacement.map(|replacement| NewVideo {
            frames: replacement.frames,
            table: SampleTable::default(),
            presentation_times: Vec::new(),
        }));
    }

    output.write(&Atom::join(&mp4.others))?;
    let index_start = output.position();
    let reserved = max_index_size(&mp4.moov, tracks.clone())?;
    output.write(&vec![0; reserved as usize])?;
    let mdat_start = output.position();
    output.write(b"\0\0\0\x01mdat\0\0\0\0\0\0\0\0")?;
    write_chunks(mp4, &mut tracks, &mut videos, output)?;
    let mdat_size = output.position() - mdat_start;
    output.patch(mdat_start + 8, &mdat_size.to_be_bytes())?;

    for (track, video) in tracks.iter_mut().zip(videos) {
        if let Some(video) = video {
            video.finish(track)?;
        }
    }
    let mut index = build_index(&mp4.moov, &tracks)?;
    let spare = u32::try_from(reserved.saturating_sub(index.len() as u64)).unwrap_or(0);
    ensure!(
        spare as usize >= Atom::HEADER,
        "The index does not fit the space reserved for it."
    );
    index.extend(spare.to_be_bytes());
    index.extend(b"free");
    output.patch(index_start, &index)
}

/// Changes a track's boxes to those of the re-encoded video.
fn describe(mp4: &Mp4, track: &mut Mp4Track, new: &CodecParameters) -> Result<()> {
    let entry = VideoEntry::read(&track.entries()?[0])?;
    if let Some(size) = new.size {
        track.resize(entry.size(), size)?;
    }
    let entry = entry.replaced(new, mp4.container, &mp4.source)?;
    track.stbl = Atom::parent(b"stbl", &[Atom::table(b"stsd", 0, [entry.to_bytes()])]);
    Ok(())
}

fn max_index_size(moov: &Atom, mut tracks: Vec<Mp4Track>) -> Result<u64> {
    let mut growth = 0;
    for track in &mut tracks {
        let chunks = track.table.chunks.len();
        let mut frames = 0;
        if track.is_video() {
            frames = std::mem::take(&mut track.table).sizes.count();
        }
        growth += SampleTable::max_size(frames, chunks) + SPARE_BYTES_PER_TRACK;
    }
    Ok(build_index(moov, &tracks)?.len() as u64 + growth)
}

/// `videos` has an item for each track.
fn write_chunks(
    mp4: &Mp4,
    tracks: &mut [Mp4Track],
    videos: &mut [Option<NewVideo>],
    output: &mut Output,
) -> Result<()> {
    let mut chunks = Vec::new();
    for (number, track) in tracks.iter_mut().enumerate() {
        chunks.extend(track.table.chunks.iter_mut().map(|chunk| (number, chunk)));
    }
    chunks.sort_by_key(|(_, chunk)| chunk.offset);
    let mut input = mp4.source.open()?;
    for (number, chunk) in chunks {
        if let Some(video) = &mut videos[number] {
            video.write_chunk(chunk.samples, output)?;
        } else {
            input.seek(chunk.offset)?;
            chunk.offset = output.position();
            output.copy(&mut input, chunk.size)?;
        }
    }
    Ok(())
}

/// The frames that are still to come, and the table of those that are written.
struct NewVideo {
    frames: Box<dyn Iterator<Item = Result<Frame>>>,
    table: SampleTable,
    presentation_times: Vec<i64>,
}

impl NewVideo {
    fn write_chunk(&mut self, frames: u32, output: &mut Output) -> Result<()> {
        let mut chunk = SampleChunk::empty(output.position(), 1);
        for frame in self.frames.by_ref().take(frames as usize) {
            let frame = frame?;
            let size = frame.data.len().try_into()?;
            output.write(&frame.data)?;
            self.presentation_times.push(frame.timing.time);
            self.table.sizes.push(1, size);
            self.table.sync_samples.push(1, frame.is_key);
            chunk.push(size);
        }
        if chunk.samples > 0 {
            self.table.chunks.push(chunk);
        }
        Ok(())
    }

    /// Keeps the decoding times, and delays presentation as far as the new frame reordering needs.
    fn finish(mut self, track: &mut Mp4Track) -> Result<()> {
        const TOO_FAR: &str = "The frames are too far apart in time for an MP4 index.";
        ensure!(
            self.frames.next().transpose()?.is_none(),
            "There are more frames than before."
        );
        let times = self.presentation_times;
        let first = *times.iter().min().context("There are no frames.")?;
        let old_span = track.table.span();
        let mut decoding_times = Vec::from_iter(track.table.decoding_times());
        let mut end = track.table.duration() as i64;
        // With frames missing, the old decoding times no longer fit.
        if decoding_times.len() != times.len() {
            decoding_times = times.iter().map(|time| time - first).collect();
            decoding_times.sort_unstable();
            end = old_span.end - first;
        }
        let pairs = times.iter().zip(&decoding_times);
        let offsets = pairs.map(|(time, decoding_time)| time - decoding_time);
        // Players ignore a delayed first frame unless the edit list has an empty edit for it.
        let starts_later = first > old_span.start;
        let delay = if starts_later { first } else { 0 };
        let shift = -offsets.clone().fold(delay, i64::min);
        for offset in offsets {
            let offset = i32::try_from(offset + shift).ok().context(TOO_FAR)?;
            self.table.composition_offsets.push(1, offset);
        }
        decoding_times.push(end);
        for pair in decoding_times.windows(2) {
            let duration = u32::try_from((pair[1] - pair[0]).max(0));
            self.table.push_duration(duration.ok().context(TOO_FAR)?);
        }
        track.edits.shift_media(first..old_span.end, shift);
        track.table = self.table;
        if starts_later {
            track.update_durations()?;
        }
        Ok(())
    }
}
