//! Catches SIGINT and SIGTERM. SIGHUP is left alone unless there is a window, so that `nohup` works.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

/// The status that shells report for a program that Ctrl-C ended.
pub const EXIT_STATUS: u8 = 130;

static IS_REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn catch() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&IS_REQUESTED))?;
    }
    Ok(())
}

/// Also takes the closing of the terminal as a request.
pub fn catch_hangup() -> Result<()> {
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::clone(&IS_REQUESTED))?;
    Ok(())
}

pub fn is_requested() -> bool {
    IS_REQUESTED.load(Ordering::Relaxed)
}
