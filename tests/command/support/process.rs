//! Runs child processes, with a timeout on every wait.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;
use wait_timeout::ChildExt;

const TIMEOUT: Duration = Duration::from_secs(180);

/// A child process, which is killed on drop.
pub struct Running {
    child: Child,
    output: NamedTempFile,
    log: NamedTempFile,
}

pub struct Finished {
    pub code: Option<i32>,
    pub output: Vec<u8>,
    /// Standard error.
    pub log: String,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let [output, log] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.stdin(Stdio::null());
        command
            .stdout(File::create(&output).unwrap())
            .stderr(File::create(&log).unwrap());
        let child = command
            .spawn()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self { child, output, log }
    }

    pub fn output(&self) -> String {
        fs::read_to_string(&self.output).unwrap()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into()
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        wait_until(|| self.log().contains(text) || self.child.try_wait().unwrap().is_some());
        assert!(self.log().contains(text), "no {text:?} in {}", self.log());
    }

    pub fn signal(&self, name: &str) {
        let mut kill = Command::new("bash");
        kill.args([
            "-c",
            r#"kill -s "$0" "$1""#,
            name,
            &self.child.id().to_string(),
        ]);
        Self::start(kill).wait().succeeded();
    }

    #[track_caller]
    pub fn wait(mut self) -> Finished {
        let status = self.child.wait_timeout(TIMEOUT).unwrap();
        let code = status
            .unwrap_or_else(|| panic!("it hangs: {}", self.log()))
            .code();
        Finished {
            code,
            output: fs::read(&self.output).unwrap(),
            log: self.log(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{:?}, after: {}", self.child.try_wait(), self.log());
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Finished {
    #[track_caller]
    pub fn exited(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.log);
        assert!(
            !self.log.contains("panicked") && !self.log.contains("CRITICAL"),
            "{}",
            self.log
        );
        self
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        self.exited(0)
    }

    #[track_caller]
    pub fn without_warnings(self) -> Self {
        assert!(!self.log.contains("warning"), "{}", self.log);
        self.succeeded()
    }

    /// Asserts that one line of standard error contains all the parts.
    #[track_caller]
    pub fn logged(self, parts: &[&str]) -> Self {
        let has_all = |line: &str| parts.iter().all(|part| line.contains(part));
        assert!(
            self.log.lines().any(has_all),
            "no {parts:?} in {}",
            self.log
        );
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.output).into()
    }
}

#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let since = Instant::now();
    while !is_done() {
        assert!(since.elapsed() < TIMEOUT, "the wait timed out");
        std::thread::sleep(Duration::from_millis(5));
    }
}
