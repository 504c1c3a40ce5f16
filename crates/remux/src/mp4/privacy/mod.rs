//! Removes what may not stay in a file: images, metadata on request, and samples that never play.

mod images;
mod strip;
mod unplayed;

use anyhow::Result;
pub use images::without_images;

use super::movie::Mp4;
use crate::privacy::tracks;

/// Images in metadata are gone already, since reading the index leaves them out.
pub fn apply(mp4: &mut Mp4) -> Result<()> {
    let mut input = mp4.source.open()?;
    for mut track in std::mem::take(&mut mp4.tracks) {
        if track.is_video() || images::sanitize_copied(&mut track, &mut input, &mp4.source)? {
            mp4.tracks.push(track);
        } else {
            tracks::report_image(track.id, &mp4.source);
        }
    }
    if mp4.source.strip_metadata || mp4.source.strip_location {
        strip::apply(mp4, &mut input)?;
    }
    if mp4.source.is_hiding {
        for track in mp4.tracks.iter_mut().filter(|track| !track.is_video()) {
            unplayed::drop_samples(track)?;
        }
    }
    Ok(())
}
