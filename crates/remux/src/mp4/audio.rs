//! Old QuickTime audio, whose sample table counts uncompressed samples and gives each a size of 1.

use anyhow::Result;

use super::track::Track;
use crate::fields::Fields;

/// Computes the real chunk sizes from the audio sample entry.
pub fn correct_chunk_sizes(track: &mut Track) -> Result<()> {
    if &track.handler != b"soun" || track.table.has_byte_sizes() {
        return Ok(());
    }
    let entry = &track.entries()?[0];
    let (fields, channels) = (&entry.body, entry.body.number(16, 2)?);
    let (samples_per_packet, bytes) = match (fields.number(8, 2)?, &entry.kind) {
        (_, b"ima4") => (64, 34 * channels),
        (1, _) => (fields.number(28, 4)?, fields.number(36, 4)?),
        (2, _) => (fields.number(60, 4)?, fields.number(56, 4)?),
        (_, b"MAC3") => (6, 2 * channels),
        (_, b"MAC6") => (6, channels),
        (_, b"agsm") => (160, 33),
        (_, b"ulaw" | b"alaw") => (1, channels),
        _ => (1, channels * fields.number(18, 2)?.div_ceil(8)),
    };
    if samples_per_packet > 0 && bytes > 0 {
        for chunk in &mut track.table.chunks {
            chunk.size = u64::from(chunk.samples).div_ceil(samples_per_packet) * bytes;
        }
    }
    Ok(())
}
