//! The definitions of `docs/effects.md` in float64, as plainly as they can be written. This shares
//! no code and no algorithm with the element: every weight is applied, at full resolution.

mod blurs;
mod colors;
mod denoise;
mod edges;
mod lines;
mod regions;
mod sampling;

use std::collections::HashMap;

pub use colors::{codes, rgba};
pub use regions::{mask, with_hiding_strength};

use crate::support::{Frame, Grid, pairs};

const DEFAULTS: &str = "mode=gaussian sigma=3 radius=3 spacing=1 iterations=1 downsample=0 \
    spread-x=1 spread-y=1 amount=1 block-size=16 gain=1 threshold=0.5 pre-blur=0 \
    edge-color=0xffffffff background-color=0xff000000 fill-color=0xff000000 \
    regions=<> roi-type= region-shape=rectangle feather=0 invert-regions=false isolate=false \
    graded=false angle=0 center-x=0.5 center-y=0.5 range-sigma=0.1 low-threshold=0.2 slack=0";

pub struct Settings<'a> {
    values: HashMap<&'a str, &'a str>,
    /// 2 while filtering one field, where vertical distances are halved, and otherwise 1.
    fields: usize,
    /// The size of the whole frame.
    size: [f64; 2],
}

impl<'a> Settings<'a> {
    pub fn parse(text: &'a str) -> Self {
        Self {
            values: pairs(DEFAULTS).chain(pairs(text)).collect(),
            fields: 1,
            size: [0.0; 2],
        }
    }

    pub fn mode(&self) -> &str {
        self.values["mode"]
    }

    pub fn number(&self, name: &str) -> f64 {
        self.values[name].parse().unwrap()
    }

    pub fn is_graded(&self) -> bool {
        self.mode() == "gaussian" && self.values["graded"] == "true"
    }

    /// A distance along each axis, in the samples of a component that is subsampled by `k`.
    fn in_samples(&self, pixels: f64, k: (usize, usize)) -> (f64, f64) {
        (
            pixels * self.number("spread-x") / k.0 as f64,
            pixels * self.number("spread-y") / k.1 as f64,
        )
    }

    /// Alpha, red, green and blue, from 0 to 1.
    fn color(&self, name: &str) -> [f64; 4] {
        let argb = u32::from_str_radix(self.values[name].trim_start_matches("0x"), 16).unwrap();
        [24, 16, 8, 0].map(|shift| f64::from(argb >> shift & 255) / 255.0)
    }
}

/// Returns the result and blur(m). Without `isolate`, they are `apply`'s result and a frame of
/// ones.
pub fn apply_within(settings: &str, source: &Frame, mask: &Frame) -> (Frame, Frame) {
    let parsed = Settings::parse(settings);
    if parsed.is_graded() {
        return graded(settings, source, mask);
    }
    let others = [
        "none",
        "sobel",
        "outline",
        "sharpen",
        "fill",
        "median",
        "bilateral",
        "canny",
    ];
    let is_linear = !others.contains(&parsed.mode());
    if !is_linear || parsed.values["isolate"] != "true" {
        return (apply(settings, source), source.map(|_, _, _, _| 1.0));
    }
    let at = |frame: &Frame, c: usize, x, y| frame.components[c].at(x, y);
    // Each component by itself, as if the format had no alpha.
    let blur = |frame: &Frame| {
        by_field(settings, frame, |settings, field| {
            blur_each(settings.mode(), settings, field)
        })
    };
    let alpha_at = |frame: &Frame, c, x, y| match frame.components.len() == 4 && c < 3 {
        true => at(frame, 3, x, y),
        false => 1.0,
    };
    let weights = mask.map(|m, c, x, y| m * alpha_at(source, c, x, y));
    let sums = blur(&source.map(|value, c, x, y| value * at(&weights, c, x, y)));
    let totals = blur(&weights);
    (
        sums.map(|sum, c, x, y| sum / at(&totals, c, x, y)),
        blur(mask),
    )
}

/// Interpolates between five blurs. Each blur's colour counts as much as its alpha.
fn graded(settings: &str, source: &Frame, mask: &Frame) -> (Frame, Frame) {
    let sigma = Settings::parse(settings).number("sigma");
    let blurs = [0.0, 0.25, 0.5, 0.75, 1.0].map(|part| {
        apply_within(
            &format!("{settings} graded=false sigma={}", part * sigma),
            source,
            mask,
        )
    });
    let shares = |m: f64| {
        let all = (0..)
            .zip(&blurs)
            .map(move |(j, blur)| (1.0 - (4.0 * m - f64::from(j)).abs(), blur));
        all.filter(|&(share, _)| share > 0.0)
    };
    let result = mask.map(|m, c, x, y| {
        let (mut sum, mut total) = (0.0, 0.0);
        for (share, (blur, _)) in shares(m) {
            let alpha =
                (blur.components.get(3).filter(|_| c < 3)).map_or(1.0, |alpha| alpha.at(x, y));
            if alpha > 0.0 {
                sum += share * alpha * blur.components[c].at(x, y);
                total += share * alpha;
            }
        }
        sum / total
    });
    let support = mask.map(|m, c, x, y| {
        (shares(m).map(|(_, (_, support))| support.components[c].at(x, y))).fold(1.0, f64::min)
    });
    (result, support)
}

/// The effect on the whole frame, neither rounded nor clamped.
pub fn apply(settings: &str, source: &Frame) -> Frame {
    by_field(settings, source, effect)
}

fn by_field(settings: &str, source: &Frame, effect: fn(&Settings, &Frame) -> Vec<Grid>) -> Frame {
    let mut settings = Settings::parse(settings);
    settings.size = [source.info.width(), source.info.height()].map(f64::from);
    let with = |components| Frame {
        components,
        ..source.clone()
    };
    if !source.interlaced {
        return with(effect(&settings, source));
    }
    settings.fields = 2;
    let fields = [0, 1].map(|parity| {
        let rows_of = |grid: &Grid| {
            let rows: Vec<usize> = (parity..grid.height).step_by(2).collect();
            // In a plane of one row, the bottom field uses the top field's row.
            let rows = if rows.is_empty() { vec![0] } else { rows };
            Grid::new(grid.width, rows.len(), |x, y| grid.at(x, rows[y]))
        };
        effect(
            &settings,
            &with(source.components.iter().map(rows_of).collect()),
        )
    });
    source.map(|_, c, x, y| fields[y % 2][c].at(x, y / 2))
}

fn effect(settings: &Settings, source: &Frame) -> Vec<Grid> {
    match settings.mode() {
        "none" => source.components.clone(),
        "sobel" => edges::sobel(settings, source),
        "outline" => edges::outline(settings, source),
        "canny" => edges::canny(settings, source),
        "median" | "bilateral" => {
            let smooth = |(c, grid): (usize, &Grid)| {
                let (across, down) = source.subsampling(c);
                match (c, settings.mode(), (across, down * settings.fields)) {
                    (3, ..) => grid.clone(),
                    (_, "median", k) => denoise::median(settings, grid, k),
                    (.., k) => denoise::bilateral(settings, grid, k, source.max_code()),
                }
            };
            source.components.iter().enumerate().map(smooth).collect()
        }
        "fill" => fill(settings, source),
        "sharpen" => {
            let soft = blur("gaussian", settings, source);
            let amount = settings.number("amount");
            let sharpen = |(c, grid): (usize, &Grid)| match c {
                3 => grid.clone(),
                _ => grid.map(|value, x, y| value + amount * (value - soft[c].at(x, y))),
            };
            source.components.iter().enumerate().map(sharpen).collect()
        }
        mode => blur(mode, settings, source),
    }
}

/// Porter and Duff's "over", on straight (not premultiplied) alpha.
fn fill(settings: &Settings, source: &Frame) -> Vec<Grid> {
    let [opacity, rgb @ ..] = settings.color("fill-color");
    let (color, max) = (codes(source, rgb), source.max_code());
    let over = source.map(|value, c, x, y| {
        let alpha = (source.components.get(3)).map_or(1.0, |alpha| alpha.at(x, y) / max);
        let showing = alpha * (1.0 - opacity);
        match c {
            3 => (opacity + showing) * max,
            _ => (opacity * color[c] + showing * value) / (opacity + showing),
        }
    });
    over.components
}

fn blur_each(mode: &str, settings: &Settings, source: &Frame) -> Vec<Grid> {
    let blur_component = |(c, grid): (usize, &Grid)| {
        let (across, down) = source.subsampling(c);
        blurs::blur(mode, settings, grid, (across, down * settings.fields))
    };
    source
        .components
        .iter()
        .enumerate()
        .map(blur_component)
        .collect()
}

fn blur(mode: &str, settings: &Settings, source: &Frame) -> Vec<Grid> {
    let Some(alpha) = source.components.get(3) else {
        return blur_each(mode, settings, source);
    };
    let premultiplied =
        source.map(|value, c, x, y| if c < 3 { value * alpha.at(x, y) } else { value });
    let blurred = blur_each(mode, settings, &premultiplied);
    let color =
        (blurred[..3].iter()).map(|grid| grid.map(|value, x, y| value / blurred[3].at(x, y)));
    color.chain([blurred[3].clone()]).collect()
}
