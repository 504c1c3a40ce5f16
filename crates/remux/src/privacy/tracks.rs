//! The rules for whole tracks, and for data that belongs to none.

use std::fmt::Display;

use super::location;
use crate::TrackKind;
use crate::file::Source;

/// Whether a track with no image in it may stay. `has_location` says whether a place was found in it.
pub fn may_keep(kind: TrackKind, has_location: bool, source: &Source) -> bool {
    match kind {
        TrackKind::Video | TrackKind::Audio => true,
        TrackKind::Subtitles => location::may_keep(source, || has_location),
        // Cameras and drones store their position in many binary formats, so any may hold one.
        TrackKind::Data => location::may_keep(source, || true),
    }
}

pub fn report_image(id: impl Display, source: &Source) {
    source.report_image(format!("track {id} with an image in its data"));
}

pub fn report_trailer(source: &Source) {
    source.report_image("data after the end of the container");
}
