//! The checks of a file's tracks that several containers need.

use anyhow::{Result, ensure};

use crate::Loss;
use crate::file::Source;

pub fn check_track_count(count: usize) -> Result<()> {
    const MAX_TRACKS: usize = 1000;
    ensure!(
        count <= MAX_TRACKS,
        "The file has {count} tracks, which is past the limit of {MAX_TRACKS}."
    );
    Ok(())
}

/// Detects truncation by durations in seconds, for a live recording that has no size fields to check.
pub fn check_duration(stated: f64, found: f64, source: &Source) -> Result<()> {
    // Muxers differ in whether the duration includes the last packet and a start offset.
    match stated - found {
        0.5.. => source.tolerate_fault(format!(
            "The file is truncated: it states {stated:.1} s, but ends after {found:.1} s."
        ))?,
        0.1.. => source.report(Loss::MaybeTruncated { stated, found }),
        _ => {}
    }
    Ok(())
}
