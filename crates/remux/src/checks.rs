//! The limits and warnings that all container readers share.

use anyhow::{Result, ensure};

use crate::file::{Salvageable, Source};
use crate::{Observer, hidden_images, location};

pub fn report_trailer(observer: &dyn Observer) {
    hidden_images::report_dropped("data after the end of the container", observer);
}

pub fn report_track_with_image(id: impl std::fmt::Display, observer: &dyn Observer) {
    hidden_images::report_dropped(format!("track {id} with an image in its data"), observer);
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
            .observer
            .warn(format!("The file may be truncated: {finding}")),
        _ => {}
    }
    Ok(())
}

/// What a track holds that is neither video nor audio.
pub enum DataKind {
    Subtitles {
        has_location: bool,
    },
    TimeCode,
    /// Cameras and drones store their position in many binary formats, so any may hold one.
    Telemetry,
}

impl DataKind {
    pub fn new(is_subtitles: bool, has_location: bool) -> Self {
        if is_subtitles {
            Self::Subtitles { has_location }
        } else {
            Self::Telemetry
        }
    }
}

pub fn keeps_data_track(kind: DataKind, source: &Source) -> bool {
    match kind {
        DataKind::Subtitles { has_location } => location::may_keep(source, || has_location),
        DataKind::TimeCode => !source.strip_metadata,
        DataKind::Telemetry => location::may_keep(source, || true),
    }
}
