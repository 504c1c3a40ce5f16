//! A lighthouse at dusk. The stars show a kernel's shape, and the stripes what it does to detail.

pub const WIDTH: usize = 240;
pub const HEIGHT: usize = 180;

type Color = [f64; 3];

const HORIZON: f64 = 122.0;
const TOWER_X: f64 = 172.0;
const CHALK: Color = [245.0, 240.0, 228.0];
const LAMP: Color = [255.0, 226.0, 130.0];
const SLATE: Color = [28.0, 32.0, 46.0];
const RED: Color = [208.0, 44.0, 52.0];

const STARS: [(f64, f64); 7] = [
    (22.0, 20.0),
    (58.0, 42.0),
    (88.0, 16.0),
    (122.0, 36.0),
    (146.0, 14.0),
    (204.0, 18.0),
    (222.0, 50.0),
];

/// Returns rows of RGB pixels, each supersampled 4×4.
pub fn draw() -> Vec<u8> {
    let pixel = |index: usize| {
        let mut sum = [0.0; 3];
        for point in 0..16 {
            let x = (index % WIDTH) as f64 + (f64::from(point % 4) + 0.5) / 4.0;
            let y = (index / WIDTH) as f64 + (f64::from(point / 4) + 0.5) / 4.0;
            let color = land(x, y).or(lighthouse(x, y)).or(boat(x, y));
            let color = color.unwrap_or_else(|| if y < HORIZON { sky(x, y) } else { sea(x, y) });
            sum = [0, 1, 2].map(|c| sum[c] + color[c] / 16.0);
        }
        sum.map(|value| value.round() as u8)
    };
    (0..WIDTH * HEIGHT).flat_map(pixel).collect()
}

fn mix(from: Color, to: Color, share: f64) -> Color {
    [0, 1, 2].map(|c| from[c] + (to[c] - from[c]) * share)
}

fn sky(x: f64, y: f64) -> Color {
    if STARS
        .iter()
        .any(|star| (x - star.0).hypot(y - star.1) < 1.8)
    {
        [255.0; 3]
    } else if (x - 56.0).hypot(y - 108.0) < 26.0 {
        LAMP
    } else {
        mix(
            [10.0, 14.0, 52.0],
            [236.0, 104.0, 72.0],
            (y / HORIZON).powi(3),
        )
    }
}

fn sea(x: f64, y: f64) -> Color {
    let depth = y - HORIZON;
    let ripple = (7.0 * depth.sqrt() + 0.8 * (x / 7.0).sin()).sin();
    match ripple > 0.3 {
        true if (x - 56.0).abs() < 24.0 - depth / 4.0 => LAMP,
        true => [40.0, 96.0, 138.0],
        false => [18.0, 56.0, 98.0],
    }
}

fn boat(x: f64, y: f64) -> Option<Color> {
    let sail = (92.0..130.0).contains(&y) && (100.0..100.0 + (y - 92.0) / 1.8).contains(&x);
    let hull = (132.0..139.0).contains(&y) && (x - 108.0).abs() < 150.0 - y;
    sail.then_some(CHALK).or(hull.then_some(RED))
}

fn lighthouse(x: f64, y: f64) -> Option<Color> {
    let aside = (x - TOWER_X).abs();
    match y {
        28.0..40.0 if aside < y - 28.0 => Some(RED),
        40.0..54.0 if aside < 9.0 => Some(if aside % 6.0 > 4.5 { SLATE } else { LAMP }),
        54.0..58.0 if aside < 14.0 => Some(CHALK),
        58.0..150.0 if aside < 5.0 + y / 12.0 => Some(if (y + x / 3.0) % 30.0 < 15.0 {
            RED
        } else {
            CHALK
        }),
        _ => None,
    }
}

fn land(x: f64, y: f64) -> Option<Color> {
    let ground = 136.0 + ((x - 196.0) / 13.0).powi(2);
    let below = y - ground;
    let fence = (8.0..24.0).contains(&below) && (x % 7.0 < 2.5 || (12.0..14.0).contains(&below));
    let grass = mix([64.0, 140.0, 70.0], [16.0, 60.0, 44.0], below / 44.0);
    (below > 0.0).then_some(if fence { CHALK } else { grass })
}
