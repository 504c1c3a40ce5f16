//! The largest frames that are filtered.

use super::Size;

/// Bounds the working memory, which on a GPU is up to 20 bytes for each pixel and component.
const MAX_PIXELS: u64 = 8192 * 8192;
const MAX_SIDE: u64 = 16384;

/// The error for a frame that is past a limit.
#[derive(Clone, Debug, thiserror::Error)]
#[error("A frame of {}×{} is past the limit of {limit} {unit}.", size[0], size[1])]
pub struct TooLarge {
    size: Size,
    limit: u64,
    unit: &'static str,
}

/// The limits of every back end.
pub fn check_size(size: Size) -> Result<(), TooLarge> {
    let [width, height] = size.map(u64::from);
    check_limit(size, width.max(height), MAX_SIDE, "pixels a side")?;
    check_limit(size, width * height, MAX_PIXELS, "pixels")
}

/// Refuses a frame of this `size` if it needs more than `limit` of some `unit`.
pub fn check_limit(
    size: Size,
    needed: u64,
    limit: u64,
    unit: &'static str,
) -> Result<(), TooLarge> {
    if needed > limit {
        return Err(TooLarge { size, limit, unit });
    }
    Ok(())
}
