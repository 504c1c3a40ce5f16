//! Ctrl-C and the signal that asks a program to end. A hang-up is left alone, for `nohup`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

/// What shells report for a program that Ctrl-C ended.
pub const EXIT_STATUS: u8 = 130;

static HAS_COME: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn catch() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&HAS_COME))?;
    }
    Ok(())
}

pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}
