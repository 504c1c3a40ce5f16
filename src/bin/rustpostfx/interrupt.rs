//! Ctrl-C and the signals that ask a program to end.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

/// What shells report for a program that Ctrl-C ended.
pub const EXIT_STATUS: u8 = 130;

static HAS_COME: AtomicBool = AtomicBool::new(false);

pub fn catch() -> Result<()> {
    Ok(ctrlc::set_handler(|| {
        HAS_COME.store(true, Ordering::Relaxed)
    })?)
}

pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}
