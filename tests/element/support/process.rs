//! Subprocesses, threads and polling, each with a time-out.

use std::ffi::OsString;
use std::io::{Read, Seek};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, panic, thread};

use wait_timeout::ChildExt;

use super::TIMEOUT;

const IN_SUBPROCESS: &str = "RUSTPOSTFX_TEST_IN_SUBPROCESS";

/// Returns the exit code, and stdout and stderr together.
pub fn run_command(mut command: Command) -> (Option<i32>, String) {
    let mut log = tempfile::tempfile().unwrap();
    command.stdout(log.try_clone().unwrap());
    command.stderr(log.try_clone().unwrap());
    let mut child = (command.spawn()).unwrap_or_else(|error| panic!("{command:?}: {error}"));
    if child.wait_timeout((TIMEOUT * 15).into()).unwrap().is_none() {
        child.kill().unwrap();
    }
    let code = child.wait().unwrap().code();
    let mut text = String::new();
    log.rewind().unwrap();
    log.read_to_string(&mut text).unwrap();
    (code, text)
}

pub fn is_subprocess() -> bool {
    env::var_os(IN_SUBPROCESS).is_some()
}

/// Runs the current test again in a new process, and `body` only there. Returns its output.
pub fn in_subprocess(variables: Vec<(&str, OsString)>, body: impl FnOnce()) -> String {
    if is_subprocess() {
        body();
        return String::new();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
    command.env(IN_SUBPROCESS, "1").envs(variables);
    let (code, log) = run_command(command);
    assert!(code == Some(0) && log.contains("1 passed"), "{log}");
    print!("{log}");
    log
}

/// Runs `body` on a thread called `name`, and fails if it hangs.
pub fn with_timeout<T: Send + 'static>(name: &str, body: impl FnOnce() -> T + Send + 'static) -> T {
    let (running, ended) = mpsc::channel::<()>();
    let worker = thread::Builder::new().name(name.into()).spawn(move || {
        let _running = running;
        body()
    });
    let outcome = ended.recv_timeout((TIMEOUT * 2).into());
    assert_eq!(outcome, Err(RecvTimeoutError::Disconnected), "{name} hangs");
    (worker.unwrap().join()).unwrap_or_else(|cause| panic::resume_unwind(cause))
}

/// Calls `body` with the setting for one frame in flight, and then with that for three.
pub fn at_both_queue_depths(body: fn(&str)) {
    for depth in ["frames-in-flight=1", "frames-in-flight=3"] {
        with_timeout(depth, move || body(depth));
    }
}

#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let since = Instant::now();
    while !is_done() {
        assert!(since.elapsed() < TIMEOUT.into(), "the wait timed out");
        thread::sleep(since.elapsed().min(Duration::from_millis(1)));
    }
}
