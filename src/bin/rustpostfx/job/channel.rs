//! The two pipes between a supervisor and its worker, which carry lines of JSON. They are not the
//! worker's standard streams, which a job may need for its video.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
#[cfg(unix)]
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd as Owned};
#[cfg(windows)]
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle as Owned};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::{env, thread};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The variables that give a worker the numbers of its ends.
const READER: &str = "RUSTPOSTFX_WORKER_READER";
const WRITER: &str = "RUSTPOSTFX_WORKER_WRITER";

/// One process's ends of the pipes.
pub struct Channel {
    pub reader: PipeReader,
    pub writer: PipeWriter,
}

impl Channel {
    /// Starts a worker, which gets the other ends from [`Self::inherited`].
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        // A worker that started meanwhile would inherit the ends too, and keep them open.
        static SPAWNING: Mutex<()> = Mutex::new(());
        let _spawning = SPAWNING.lock();
        let (reader, its_writer) = io::pipe()?;
        let (its_reader, writer) = io::pipe()?;
        let its_reader = Owned::from(its_reader);
        let its_writer = Owned::from(its_writer);
        command.env(READER, make_inheritable(&its_reader)?.to_string());
        command.env(WRITER, make_inheritable(&its_writer)?.to_string());
        Ok((command.spawn()?, Self { reader, writer }))
    }

    /// A worker calls this once.
    pub fn inherited() -> Result<Self> {
        Ok(Self {
            reader: inherit(READER)?.into(),
            writer: inherit(WRITER)?.into(),
        })
    }
}

/// Returns the number by which a child process knows `pipe`.
fn make_inheritable(pipe: &Owned) -> io::Result<usize> {
    #[cfg(unix)]
    let number = pipe.as_raw_fd();
    // SAFETY: the descriptor is open, and the call changes only its close-on-exec flag.
    #[cfg(unix)]
    let has_failed = unsafe { libc::fcntl(number, libc::F_SETFD, 0) } != 0;
    #[cfg(windows)]
    let number = pipe.as_raw_handle();
    #[cfg(windows)]
    let has_failed = {
        const INHERIT: u32 = 1;
        unsafe extern "system" {
            fn SetHandleInformation(handle: *mut std::ffi::c_void, mask: u32, flags: u32) -> i32;
        }
        // SAFETY: the handle is open, and the call changes only whether it is inherited.
        unsafe { SetHandleInformation(number, INHERIT, INHERIT) == 0 }
    };
    if has_failed {
        return Err(io::Error::last_os_error());
    }
    Ok(number as usize)
}

fn inherit(variable: &str) -> Result<Owned> {
    let text = env::var(variable).unwrap_or_default();
    let number: usize = text.parse().context("Only rustpostfx starts a worker")?;
    // SAFETY: `Channel::spawn` has left this pipe open, and nothing else here knows its number.
    #[cfg(unix)]
    let pipe = unsafe { Owned::from_raw_fd(number as _) };
    // SAFETY: as above.
    #[cfg(windows)]
    let pipe = unsafe { Owned::from_raw_handle(number as _) };
    // The worker's own children do not inherit a copy, so they cannot hide its death.
    Ok(pipe.try_clone()?)
}

pub fn send(mut pipe: &PipeWriter, message: &impl Serialize) -> io::Result<()> {
    let line = serde_json::to_string(message)? + "\n";
    pipe.write_all(line.as_bytes())
}

/// Reads messages on a new thread, which calls `on_end` once the other process has gone.
pub fn receive<T: DeserializeOwned + Send + 'static>(
    pipe: PipeReader,
    on_end: fn(),
) -> io::Result<Receiver<T>> {
    let (sender, messages) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let lines = BufReader::new(pipe).lines().map_while(Result::ok);
        for message in lines.map_while(|line| serde_json::from_str(&line).ok()) {
            let _ = sender.send(message);
        }
        on_end();
    })?;
    Ok(messages)
}
