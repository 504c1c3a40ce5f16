pub mod edit;
mod numbered;
mod probe;
mod process;
pub mod screen;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

pub use numbered::NUMBERED;
pub use probe::{Probe, assert_only_pixels_changed};
pub use process::{Finished, Running, wait_until};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_rustpostfx");
pub const VIDEO: &str = "-f lavfi -i testsrc2=s=96x64:r=25:d=1";
pub const AUDIO: &str = "-f lavfi -i sine=d=1:r=48000";

/// A folder in which everything runs, with `in/` for the inputs.
pub struct TestDir {
    folder: tempfile::TempDir,
    /// The output of each command line that has examined a file, by that and the file's hash.
    findings: Mutex<HashMap<String, Vec<u8>>>,
}

impl TestDir {
    pub fn new() -> Self {
        let dir = Self {
            folder: tempfile::tempdir().unwrap(),
            findings: Mutex::default(),
        };
        fs::create_dir(dir.path("in")).unwrap();
        dir
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// All files under `folder`, hidden ones too, except a batch's records.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let mut names = self.all_files(folder);
        names.retain(|name| !name.ends_with(".record"));
        names
    }

    pub fn all_files(&self, folder: &str) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.path(folder))
            .sort_by_file_name()
            .into_iter();
        let files = entries
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        files
            .map(|file| file.relative_path().to_string_lossy().into())
            .collect()
    }

    pub fn tool(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .args(arguments.split_whitespace());
        for variable in ["DISPLAY", "WAYLAND_DISPLAY", "GST_PLUGIN_PATH"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.tool(PROGRAM, arguments)
    }

    /// Runs `line` in a shell that finds the program and the plugin.
    pub fn shell(&self, line: &str) -> Command {
        let plugins = self.path("plugins");
        if fs::create_dir(&plugins).is_ok() {
            let name = "libgstrustpostfx.so";
            let built = std::env::current_exe().unwrap().with_file_name(name);
            std::os::unix::fs::symlink(built, plugins.join(name)).unwrap();
        }
        let programs = Path::new(PROGRAM).parent().unwrap().display();
        let path = format!("{programs}:{}", std::env::var("PATH").unwrap());
        let mut shell = self.tool("bash", "-o pipefail -c");
        shell
            .arg(line)
            .env("PATH", path)
            .env("GST_PLUGIN_PATH", plugins);
        shell
    }

    pub fn run(&self, arguments: &str) -> Finished {
        Running::start(self.command(arguments)).wait()
    }

    /// Filters `in/` into `out/`.
    pub fn batch(&self, flags: &str) -> Finished {
        self.run(&format!("batch in --output out {flags}"))
    }

    #[track_caller]
    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        Running::start(self.tool("ffmpeg", &format!("-v error -y {arguments}")))
            .wait()
            .succeeded()
            .output
    }

    /// Runs `examine` only once for the same contents and `purpose`, since FFmpeg is slow to start.
    fn examined(&self, file: &str, purpose: &str, examine: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
        let key = format!("{file} {purpose} {}", blake3::hash(&self.read(file)));
        self.findings
            .lock()
            .unwrap()
            .entry(key)
            .or_insert_with(examine)
            .clone()
    }

    fn decoded(&self, file: &str, options: &str) -> Vec<u8> {
        self.examined(file, options, || {
            self.ffmpeg(&format!("-i {file} {options} -"))
        })
    }

    /// The first video's frames as they are shown, one after the other.
    pub fn pixels(&self, file: &str, format: &str) -> Vec<u8> {
        self.decoded(
            file,
            &format!("-map 0:v:0 -fps_mode passthrough -pix_fmt {format} -f rawvideo"),
        )
    }

    pub fn probe(&self, file: &str) -> Probe {
        Probe::new(self, file)
    }
}

/// In dB, of 8-bit samples.
pub fn psnr(a: &[u8], b: &[u8]) -> f64 {
    assert_eq!(a.len(), b.len());
    let squares = a
        .iter()
        .zip(b)
        .map(|(&a, &b)| f64::from(a.abs_diff(b)).powi(2));
    10.0 * (255.0 * 255.0 * a.len() as f64 / squares.sum::<f64>()).log10()
}

pub fn find(data: &[u8], part: &[u8]) -> Option<usize> {
    data.windows(part.len()).position(|window| window == part)
}
