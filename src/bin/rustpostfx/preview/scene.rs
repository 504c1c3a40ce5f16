//! What the window draws over the picture, and where.

use std::ops::RangeInclusive;

use frame::time::Time;
use frame::{Edges, PerAxis, Size};

const BLACK: u32 = 0xc000_0000;
const WHITE: u32 = 0xffff_ffff;
const GREY: u32 = 0xff90_9090;
const YELLOW: u32 = 0xffff_d800;

/// The lengths below are pixels in a window whose shorter side has this many, and grow with it.
const BASE_SIDE: f64 = 420.0;
const FONT: f64 = 13.0;
const BAR_HEIGHT: f64 = 14.0;
const BAR_MARGIN: f64 = 8.0;
const HANDLE: f64 = 7.0;
/// How near to a box's edge the pointer takes hold of it.
const REACH: f64 = 6.0;

#[derive(Default, PartialEq)]
pub struct Scene {
    /// In Pango's markup. It stands at the bottom left, above the bar.
    pub text: String,
    pub font_pixels: u32,
    /// Later ones lie on top.
    pub patches: Vec<Patch>,
    pub shows_original: bool,
}

/// A rectangle of one colour, in whole pixels of the window.
#[derive(PartialEq)]
pub struct Patch {
    pub edges: Edges,
    /// `0xAARRGGBB`.
    pub color: u32,
}

/// A box that can be edited.
pub struct Outline {
    /// In the frame.
    pub edges: Edges,
    pub is_selected: bool,
    /// Whether the box exists at this time.
    pub is_present: bool,
}

/// Where the picture and the bar are in the window.
pub struct Canvas {
    size: Size,
    picture: Edges,
    frame_size: Size,
    scale: f64,
}

impl Canvas {
    /// In a window of another shape than the frame's `aspect`, the picture has borders.
    pub fn new(size: Size, frame_size: Size, aspect: f64) -> Self {
        let window = Edges::of_frame(size);
        let [width, height] = window.size();
        let fitted = [width.min(height * aspect), height.min(width / aspect)];
        Self {
            size,
            picture: Edges::around(window.centre(), fitted),
            frame_size,
            scale: (width.min(height) / BASE_SIDE).max(1.0),
        }
    }

    /// The point of the frame that is nearest to this one of the window.
    pub fn to_frame(&self, point: PerAxis<f64>) -> PerAxis<f64> {
        let corner = [self.picture.left, self.picture.top];
        [0, 1].map(|axis| {
            let share = (point[axis] - corner[axis]) / self.picture.size()[axis];
            (share.clamp(0.0, 1.0) * f64::from(self.frame_size[axis])).round()
        })
    }

    /// How near to a box's edge the pointer takes hold of it, in pixels of the frame.
    pub fn reach(&self) -> PerAxis<f64> {
        let picture = self.picture.size();
        [0, 1].map(|axis| REACH * self.scale * f64::from(self.frame_size[axis]) / picture[axis])
    }

    fn bar(&self) -> Edges {
        let window = Edges::of_frame(self.size);
        Edges {
            left: BAR_MARGIN * self.scale,
            top: window.bottom - BAR_HEIGHT * self.scale,
            right: window.right - BAR_MARGIN * self.scale,
            bottom: window.bottom,
        }
    }

    pub fn is_on_bar(&self, [_, y]: PerAxis<f64>) -> bool {
        y >= self.bar().top
    }

    /// The time that the bar has at this point, in a video of this `duration`.
    pub fn time_at(&self, [x, _]: PerAxis<f64>, duration: Time) -> Time {
        let bar = self.bar();
        let share = (x - bar.left) / (bar.right - bar.left);
        (share.clamp(0.0, 1.0) * duration as f64) as Time
    }

    pub fn new_scene(&self) -> Scene {
        Scene {
            font_pixels: (FONT * self.scale) as u32,
            ..Scene::default()
        }
    }

    /// The lines lie outside the box, so that all of the effect shows.
    pub fn draw_outline(&self, scene: &mut Scene, outline: &Outline) {
        let frame_size = self.frame_size.map(f64::from);
        let edges = outline.edges.scaled(frame_size, self.picture.size());
        let edges = edges
            .moved([self.picture.left, self.picture.top])
            .rounded_out();
        let color = if !outline.is_present {
            GREY
        } else if outline.is_selected {
            YELLOW
        } else {
            WHITE
        };
        let line = self.scale.round();
        // The black shows on a bright picture.
        for (thickness, color) in [(3.0 * line, BLACK), (2.0 * line, color)] {
            let outer = Edges::around(
                edges.centre(),
                edges.size().map(|side| side + 2.0 * thickness),
            );
            for side in outer.minus(edges) {
                self.add(scene, side, color);
            }
        }
        if outline.is_selected {
            for x in [edges.left - line, edges.right + line] {
                for y in [edges.top - line, edges.bottom + line] {
                    self.add(
                        scene,
                        Edges::around([x, y], [HANDLE * self.scale; 2]),
                        YELLOW,
                    );
                }
            }
        }
    }

    /// `selected` are the times of the selected box.
    pub fn draw_bar(
        &self,
        scene: &mut Scene,
        now: Time,
        duration: Time,
        selected: Option<RangeInclusive<Time>>,
    ) {
        let bar = self.bar();
        let [_, middle] = bar.centre();
        let x_of = |time: Time| {
            let share = (time as f64 / duration as f64).clamp(0.0, 1.0);
            bar.left + share * (bar.right - bar.left)
        };
        let stretch = |from: Time, to: Time| Edges {
            left: x_of(from),
            top: middle - 2.0 * self.scale,
            right: x_of(to),
            bottom: middle + 2.0 * self.scale,
        };
        let ground = Edges {
            top: bar.top,
            ..Edges::of_frame(self.size)
        };
        self.add(scene, ground, BLACK);
        self.add(scene, stretch(0, duration), GREY);
        if let Some(times) = selected {
            self.add(scene, stretch(*times.start(), *times.end()), YELLOW);
        }
        let size = [4.0, BAR_HEIGHT - 2.0].map(|side| side * self.scale);
        self.add(scene, Edges::around([x_of(now), middle], size), WHITE);
    }

    fn add(&self, scene: &mut Scene, edges: Edges, color: u32) {
        if let Some(edges) = edges.pixels_within(self.size) {
            scene.patches.push(Patch { edges, color });
        }
    }
}
