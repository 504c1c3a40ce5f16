//! Starts FFmpeg's programs so that they open only the files that they are given, and end with the job.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::{Context, Result, bail, ensure};

use crate::transcode::MediaFile;
use crate::transcode::format::Reader;

pub const ADVICE: &str =
    "This job needs FFmpeg 5.1 or newer, which is usually in the package ffmpeg.";

/// None of these opens another file or a URL, as those for playlists and image sequences do.
const DEMUXERS: &str = "mov,matroska,avi,mpegts,mpeg,flv,live_flv,mxf,ogg,asf,dv,ivf,rm,nut,gxf,nsv,nuv,swf,wtv,\
    mpegvideo,m4v,h261,h263,h264,hevc,vc1,av1,obu,dirac,dnxhd,mjpeg,aac,flac,mp3,wav";

/// Fails unless both programs are installed.
pub fn require() -> Result<()> {
    for program in ["ffmpeg", "ffprobe"] {
        ensure!(
            glib::find_program_in_path(program).is_some(),
            "The program {program} is not installed. {ADVICE}"
        );
    }
    Ok(())
}

/// A command line.
pub struct Arguments(Command);

impl Arguments {
    pub fn ffmpeg() -> Self {
        let mut arguments = Self::new("ffmpeg");
        arguments.add("-nostdin");
        arguments
    }

    pub fn ffprobe() -> Self {
        Self::new("ffprobe")
    }

    fn new(program: &str) -> Self {
        let mut command = Command::new(program);
        // With this variable, a log with the file's tags would be left on disk.
        command.env_remove("FFREPORT").args(["-v", "error"]);
        Self(command)
    }

    /// Adds options that are separated by spaces. Text from a user or a file goes to [`Self::value`].
    pub fn add(&mut self, options: &str) -> &mut Self {
        self.0.args(options.split_whitespace());
        self
    }

    pub fn value(&mut self, value: impl AsRef<OsStr>) -> &mut Self {
        self.0.arg(value);
        self
    }

    pub fn input(&mut self, file: &MediaFile) -> Result<&mut Self> {
        // FFmpeg takes a very short transport stream for another format.
        if matches!(file.format.reader, Reader::Ffmpeg(caps) if caps.starts_with("video/mpegts")) {
            self.add("-f mpegts");
        }
        self.input_at(&file.source.path)
    }

    pub fn input_at(&mut self, path: &Path) -> Result<&mut Self> {
        self.add("-protocol_whitelist file -format_whitelist")
            .value(DEMUXERS)
            .add("-i")
            .file(path)
    }

    /// With its protocol in front, no name is taken for an option or for another protocol.
    pub fn file(&mut self, path: &Path) -> Result<&mut Self> {
        let mut url = OsStr::new("file:").to_owned();
        url.push(std::path::absolute(path)?);
        Ok(self.value(url))
    }

    /// Returns the process and its standard output.
    pub fn start(self) -> Result<(Process, ChildStdout)> {
        require()?;
        let mut command = self.0;
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        #[cfg(target_os = "linux")]
        end_with_thread(&mut command);
        let (child_sender, child) = mpsc::channel();
        let (complaint_sender, complaint) = mpsc::channel();
        // The thread that starts the process lives as long as the process has its standard error.
        thread::Builder::new().spawn(move || {
            let mut child = command.spawn();
            let log = child.as_mut().ok().and_then(|child| child.stderr.take());
            let _ = child_sender.send(child);
            let _ = complaint_sender.send(log.map(complaints).unwrap_or_default());
        })?;
        let mut child = child.recv()?.context("FFmpeg cannot be started")?;
        let output = child.stdout.take().context("FFmpeg has no output.")?;
        Ok((Process { child, complaint }, output))
    }
}

/// Has the kernel kill the process when the thread that started it ends, even by a signal.
#[cfg(target_os = "linux")]
fn end_with_thread(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    let request = || {
        // SAFETY: this request takes a signal number and no pointers.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
        io::Result::Ok(())
    };
    // SAFETY: the closure only makes a system call, which is allowed between `fork` and `exec`.
    unsafe { command.pre_exec(request) };
}

/// Reads the log to its end, and keeps its last line too. The cause of a failure is usually in its first lines.
fn complaints(log: ChildStderr) -> String {
    const FIRST_LINES: usize = 2;
    let mut kept: Vec<String> = Vec::new();
    for line in BufReader::new(log).split(b'\n').map_while(io::Result::ok) {
        let line = String::from_utf8_lossy(&line);
        // Lines start with an address, as in "[mxf @ 0x55d0] ", or with the file's name.
        let start = if line.starts_with("file:") {
            ": "
        } else {
            "] "
        };
        let text = line.rsplit(start).next().unwrap_or_default();
        let text = text.replace(char::is_control, "");
        let text = text.trim_matches([' ', '.', '-']);
        if !text.is_empty() && !kept.iter().any(|earlier| earlier == text) {
            kept.truncate(FIRST_LINES);
            kept.push(text.into());
        }
    }
    kept.join("; ")
}

/// The errors that a program has survived.
pub struct Log {
    pub text: String,
    pub has_decoding_errors: bool,
}

/// A running program, which is killed on drop.
pub struct Process {
    child: Child,
    complaint: Receiver<String>,
}

impl Process {
    pub fn take_input(&mut self) -> Result<ChildStdin> {
        self.child.stdin.take().context("FFmpeg has no input.")
    }

    /// Waits for the end, and fails unless the program has done its work.
    pub fn finish(&mut self) -> Result<Log> {
        /// Past `-max_error_rate`, FFmpeg still completes its output.
        const DECODING_ERRORS: i32 = 69;
        let status = self.child.wait()?;
        let complaint = self.complaint.recv().unwrap_or_default();
        let has_decoding_errors = status.code() == Some(DECODING_ERRORS);
        if status.success() || has_decoding_errors {
            Ok(Log {
                text: complaint,
                has_decoding_errors,
            })
        } else if status.code().is_some() && !complaint.is_empty() {
            bail!("{complaint}.")
        } else {
            bail!("it ended with {status}.")
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
