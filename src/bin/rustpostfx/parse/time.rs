//! Times as people type them.

use frame::time::{Time, from_seconds};

use super::number;

pub const MAX_SECONDS: f64 = 1e8;

/// Parses seconds, `minutes:seconds` or `hours:minutes:seconds`.
pub fn parse(text: &str) -> Result<Time, String> {
    const USAGE: &str = "write a time in seconds, as in 12.5, or as in 1:02.5 or 1:00:02.5";
    let text = text.trim().trim_end_matches(['s', 'S']);
    let seconds = match text.rsplit_once(':') {
        None if text.contains(',') => number::parse(text, &(0.0..=MAX_SECONDS))?,
        None => text.trim().parse().map_err(|_| USAGE)?,
        Some((rest, seconds)) => {
            let (hours, minutes) = rest.split_once(':').unwrap_or(("0", rest));
            let whole = |text: &str| text.trim().parse::<u32>().map_err(|_| USAGE);
            let hours = whole(hours)?;
            let minutes = whole(minutes)?;
            let seconds: f64 = seconds.trim().replace(',', ".").parse().or(Err(USAGE))?;
            if !(0.0..60.0).contains(&seconds) || hours > 0 && minutes >= 60 {
                return Err(USAGE.into());
            }
            3600.0 * f64::from(hours) + 60.0 * f64::from(minutes) + seconds
        }
    };
    if !(0.0..=MAX_SECONDS).contains(&seconds) {
        return Err(format!("a time must be from 0 to {MAX_SECONDS} seconds"));
    }
    Ok(from_seconds(seconds))
}
