//! Puts recordings that were appended to each other on one clock.

use anyhow::{Result, ensure};

use super::stream::{Join, Kind, Packet, Stream};

const MAX_JOINS: usize = 1000;
/// A demuxer holds back some packets, so a stream's jump may be this many from the video's.
const MAX_DISTANCE: usize = 100;

/// Wherever the first video's timestamps jump, moves all streams alike, so that they stay in step.
pub fn close(streams: &mut [Stream]) -> Result<()> {
    let Some(video) = streams.iter().find(|stream| stream.is_video()) else {
        return Ok(());
    };
    let jumps = video.packets.iter().filter(|packet| packet.is_jump);
    let positions = Vec::from_iter(jumps.map(|packet| packet.position));
    ensure!(
        positions.len() <= MAX_JOINS,
        "The file's timestamps jump {} times, which is past the limit of {MAX_JOINS}.",
        positions.len()
    );
    for position in positions {
        let firsts = Vec::from_iter(streams.iter().map(|stream| first_after(stream, position)));
        let mut end = None;
        let mut start = None;
        for (stream, &first) in streams.iter().zip(&firsts) {
            if matches!(stream.codec_type, Kind::Video | Kind::Audio) && !stream.is_cover_art() {
                let (before, after) = stream.packets.split_at(first);
                end = before.iter().map(Packet::end).chain(end).max();
                start = after
                    .first()
                    .map(|packet| packet.time)
                    .into_iter()
                    .chain(start)
                    .min();
            }
        }
        let shift = end.unwrap_or(0) - start.unwrap_or(0);
        for (stream, first) in streams.iter_mut().zip(firsts) {
            for packet in &mut stream.packets[first..] {
                packet.time = packet.time.saturating_add(shift);
                packet.decoding_time = packet.decoding_time.saturating_add(shift);
            }
            stream.joins.push(Join {
                packet: first,
                shift,
            });
        }
    }
    Ok(())
}

/// The index of the stream's first packet in the recording that begins at `position` in the file.
fn first_after(stream: &Stream, position: u32) -> usize {
    let packets = &stream.packets;
    let by_position = packets.partition_point(|packet| packet.position < position);
    let earliest = stream.joins.last().map_or(0, |join| join.packet + 1);
    let nearby = by_position.saturating_sub(MAX_DISTANCE).max(earliest)
        ..packets.len().min(by_position + MAX_DISTANCE);
    let jumps = nearby.filter(|&index| packets[index].is_jump);
    jumps
        .min_by_key(|index| index.abs_diff(by_position))
        .unwrap_or(by_position)
}
