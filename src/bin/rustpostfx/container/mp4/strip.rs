//! Removes where, when, with what and by whom a file was recorded, or notes that its place is kept.

use anyhow::Result;

use super::atom::Atom;
use super::movie::Mp4;
use super::track::Track;
use crate::container::checks;
use crate::container::fields::Fields;
use crate::location;

pub fn apply(mp4: &mut Mp4) -> Result<()> {
    let (source, mut input) = (&mp4.source, mp4.source.open()?);
    for track in std::mem::take(&mut mp4.tracks) {
        let is_kept = matches!(&track.handler, b"vide" | b"soun") || {
            let has_location =
                is_camera_motion(&track)? || track.any_data(&mut input, location::is_in)?;
            checks::keeps_data_track(!track.is_data(), has_location, source)
        };
        mp4.tracks.extend(is_kept.then_some(track));
    }
    if source.strip_metadata {
        mp4.others.retain(|atom| &atom.kind == b"ftyp");
        mp4.moov = mp4.moov.rewrite(strip)?;
        for track in &mut mp4.tracks {
            track.trak = track.trak.rewrite(strip)?;
        }
    }
    let traks = mp4.tracks.iter().map(|track| &track.trak);
    for atom in (mp4.others.iter().chain([&mp4.moov])).chain(traks) {
        location::note_kept(&atom.body, &source.monitor);
    }
    Ok(())
}

/// Such a track has GPS positions in binary, with no marker.
fn is_camera_motion(track: &Track) -> Result<bool> {
    Ok(&track.entries()?[0].kind == b"camm")
}

/// Keeps only the boxes that playback needs, chapters, and the names and roles of tracks.
fn strip(atom: Atom) -> Result<Option<Atom>> {
    const HANDLER_NAME: usize = 24;
    const SPHERICAL_UUID: &[u8] = b"\xff\xcc\x82\x63";
    let with_body = |body| {
        Some(Atom {
            kind: atom.kind,
            body,
        })
    };
    Ok(match &atom.kind {
        b"mvhd" | b"tkhd" | b"mdhd" => {
            with_body(atom.body.patched(4, &vec![0; 2 * atom.time_size()])?)
        }
        // Cameras put their maker and model here.
        b"hdlr" => with_body(
            [&atom.body.part(0, 12)?[..], &[0; HANDLER_NAME - 11]]
                .concat()
                .into(),
        ),
        b"mdia" | b"minf" => Some(atom.rewrite(strip)?),
        // Some cameras fill `udta` with something other than boxes.
        b"udta" => (atom.rewrite(strip).ok()).filter(|udta| !udta.body.is_empty()),
        b"uuid" => atom.body.starts_with(SPHERICAL_UUID).then_some(atom),
        b"chpl" | b"name" | b"kind" | b"elng" | b"edts" | b"tref" | b"tapt" | b"stbl" | b"dinf"
        | b"vmhd" | b"smhd" | b"nmhd" | b"sthd" | b"gmhd" => Some(atom),
        _ => None,
    })
}
