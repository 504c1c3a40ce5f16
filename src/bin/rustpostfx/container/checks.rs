//! The limits and warnings that all container readers share.

use anyhow::{Result, ensure};

use crate::file::{Salvageable, Source};
use crate::monitor::Monitor;
use crate::thumbnail;

pub fn report_trailer(monitor: &Monitor) {
    thumbnail::report_dropped("data after the end of the container", monitor);
}

pub fn report_track_with_image(id: impl std::fmt::Display, monitor: &Monitor) {
    thumbnail::report_dropped(format!("track {id} with an image in its data"), monitor);
}

pub fn check_track_count(count: usize) -> Result<()> {
    const MAX_TRACKS: usize = 1000;
    ensure!(
        count <= MAX_TRACKS,
        "The file has {count} tracks, which is past the limit of {MAX_TRACKS}."
    );
    Ok(())
}

/// Detects truncation by duration, for a live recording that has no size fields to check.
pub fn check_duration(stated_seconds: f64, found_seconds: f64, source: &Source) -> Result<()> {
    let finding = format!("it states {stated_seconds:.1} s, but ends after {found_seconds:.1} s.");
    // Muxers differ in whether the duration includes the last packet and a start offset.
    match stated_seconds - found_seconds {
        0.5.. => {
            source.tolerate(Salvageable(format!("The file is truncated: {finding}")).into())?
        }
        0.1.. => source
            .monitor
            .warn(format!("The file may be truncated: {finding}")),
        _ => {}
    }
    Ok(())
}

/// Whether a track that is neither video nor audio is kept, given what it holds.
pub fn keeps_data_track(is_subtitles: bool, has_location: bool, source: &Source) -> bool {
    if has_location && !source.strip_metadata {
        source.monitor.note_location();
    }
    !source.strip_metadata || is_subtitles && !has_location
}
