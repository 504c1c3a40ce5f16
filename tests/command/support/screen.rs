//! A virtual screen, with a keyboard and a mouse.

use std::process::Command;

use super::{Running, TestDir, wait_until};

const SCREEN: [usize; 2] = [1000, 700];
pub const BLUE: [u8; 3] = [0xff, 0, 0];
pub const GREEN: [u8; 3] = [0, 0xff, 0];
pub const RED: [u8; 3] = [0, 0, 0xff];

pub struct Screen {
    pub dir: TestDir,
    pub display: String,
    _unused_key: Running,
    _server: Running,
}

impl Screen {
    pub fn new() -> Self {
        let (dir, [width, height]) = (TestDir::new(), SCREEN);
        let arguments =
            format!("-displayfd 1 -nolisten tcp -noreset -fbdir . -screen 0 {width}x{height}x24");
        let server = Running::start(dir.tool("Xvfb", &arguments));
        wait_until(|| server.output().ends_with('\n'));
        let display = format!(":{}", server.output().trim());
        // `glimagesink` sometimes delivers input only when more follows, so more keeps coming.
        let mut unused_key = dir.tool("xdotool", "key --repeat 10000 --repeat-delay 500 F9");
        unused_key.env("DISPLAY", &display);
        Self {
            display,
            dir,
            _unused_key: Running::start(unused_key),
            _server: server,
        }
    }

    pub fn start(&self, mut command: Command) -> Running {
        command.env("DISPLAY", &self.display);
        Running::start(command)
    }

    pub fn input(&self, actions: &str) {
        (self.start(self.dir.tool("xdotool", actions)).wait()).succeeded();
    }

    /// With no window manager, keys go to the window under the pointer.
    pub fn press(&self, keys: &str) {
        self.input(&format!("mousemove 30 30 key {keys}"));
    }

    pub fn drag(&self, [x, y]: [usize; 2], [to_x, to_y]: [usize; 2]) {
        self.input(&format!(
            "mousemove {x} {y} mousedown 1 mousemove {to_x} {to_y} mouseup 1"
        ));
    }

    /// Moves the pointer to `target` until `pixel` has this `color`. A sink may report a move before
    /// the press that came just before it.
    pub fn move_until(&self, target: [usize; 2], pixel: [usize; 2], color: [u8; 3]) {
        let [x, y] = target;
        wait_until(|| {
            self.input(&format!("mousemove {} {y} mousemove {x} {y}", x + 1));
            self.has_color(pixel, color)
        });
    }

    /// Starts `rustpostfx preview`, and waits until it plays.
    pub fn preview(&self, arguments: &str) -> Running {
        let mut preview = self.start(self.dir.command(&format!("preview {arguments}")));
        preview.wait_for(" fps");
        preview
    }

    /// Returns the pixel as blue, green and red.
    pub fn pixel(&self, x: usize, y: usize) -> [u8; 3] {
        let memory = self.dir.read("Xvfb_screen0");
        let start = memory.len() - 4 * SCREEN[0] * SCREEN[1] + 4 * (y * SCREEN[0] + x);
        memory[start..][..3].try_into().unwrap()
    }

    fn has_color(&self, [x, y]: [usize; 2], color: [u8; 3]) -> bool {
        let mut pairs = self.pixel(x, y).into_iter().zip(color);
        pairs.all(|(got, wanted)| got.abs_diff(wanted) < 40)
    }

    #[track_caller]
    pub fn wait_for(&self, pixel: [usize; 2], color: [u8; 3]) {
        wait_until(|| self.has_color(pixel, color));
    }
}
