//! The value of `--region`: a box, and the times between which it exists.

use std::fmt;

use frame::time;
use frame::time::Time;

use super::position::{Edges, Position};

const USAGE: &str = "write four whole numbers or percentages: left, top, width and height, as in \
                     40,40,100,80 or 100x80+40+40, and then any times, as in @1.5-1:02";

#[derive(Clone, Copy)]
enum Length {
    Pixels(i32),
    Percent(f64),
}

#[derive(Clone, Copy)]
pub struct Region {
    /// X, Y, width and height.
    lengths: [Length; 4],
    /// The first and the last time, both included.
    times: [Option<Time>; 2],
}

impl Length {
    fn parse(text: &str) -> Option<Self> {
        let Some(percent) = text.strip_suffix('%') else {
            return text.parse().ok().map(Self::Pixels);
        };
        let percent: f64 = percent.replace(',', ".").parse().ok()?;
        (percent.abs() <= 1e4).then_some(Self::Percent(percent))
    }

    fn in_pixels(self, side: u32) -> f64 {
        match self {
            Self::Pixels(pixels) => pixels.into(),
            Self::Percent(percent) => percent * f64::from(side) / 100.0,
        }
    }
}

impl Region {
    pub fn new(pixels: [i32; 4]) -> Self {
        Self {
            lengths: pixels.map(Length::Pixels),
            times: [None; 2],
        }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.to_lowercase().replace(['–', '−'], "-");
        let (lengths, times) = text.split_once('@').unwrap_or((&text, "-"));
        let lengths = lengths.replace(" %", "%").replace("px", "");
        let lengths = match lengths.split_once(['x', '×']) {
            Some((width, rest)) => parse_geometry(width, rest)?,
            None => parse_list(&lengths).ok_or(USAGE)?,
        };
        if lengths[2..].iter().any(|size| size.in_pixels(1) <= 0.0) {
            return Err("the width and the height must be positive".into());
        }
        let (first, last) =
            (times.split_once('-')).ok_or("write the times as @START-END, @START- or @-END")?;
        let [first, last] =
            [first, last].map(|text| (!text.trim().is_empty()).then(|| crate::parse::time(text)));
        match [first.transpose()?, last.transpose()?] {
            [Some(first), Some(last)] if last < first => Err("it ends before it starts".into()),
            times => Ok(Self { lengths, times }),
        }
    }

    pub fn is_timed(&self) -> bool {
        self.times != [None; 2]
    }

    pub fn exists_at(&self, position: &Position) -> bool {
        let ([first, last], now) = (self.times, position.rounded_times());
        first.is_none_or(|first| first < now.end) && last.is_none_or(|last| last >= now.start)
    }

    pub fn edges(&self, frame_size: [u32; 2]) -> Edges {
        let [x, y, width, height] =
            std::array::from_fn(|index| self.lengths[index].in_pixels(frame_size[index % 2]));
        [x, y, x + width, y + height]
    }
}

/// Parses `X,Y,W,H`. With semicolons or spaces between the values, commas may be decimal marks.
fn parse_list(text: &str) -> Option<[Length; 4]> {
    let split_at = |separators: &[char]| {
        let parts = text.split(|c: char| c.is_whitespace() || separators.contains(&c));
        let lengths: Option<Vec<_>> = (parts.filter(|part| !part.is_empty()))
            .map(Length::parse)
            .collect();
        lengths?.try_into().ok()
    };
    split_at(&[',', ';']).or_else(|| split_at(&[';']))
}

/// Parses `WxH+X+Y`, given the text on either side of the `x`.
fn parse_geometry(width: &str, rest: &str) -> Result<[Length; 4], String> {
    let rest = String::from_iter(rest.split_whitespace());
    let rest = rest.replace("+-", "-").replace('+', " ").replace('-', " -");
    let [height, x, y] = Vec::from_iter(rest.split(' '))[..] else {
        return Err(USAGE.into());
    };
    let [Some(x), Some(y), Some(width), Some(height)] =
        [x, y, width.trim(), height].map(Length::parse)
    else {
        return Err(USAGE.into());
    };
    match (width, height) {
        // ImageMagick reads 50x50% as two percentages.
        (Length::Pixels(_), Length::Percent(_)) => Err(
            "the width could be pixels or a percentage; give it a % too, or write X,Y,W,H".into(),
        ),
        _ => Ok([x, y, width, height]),
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lengths = self.lengths.map(|length| match length {
            Length::Pixels(pixels) => pixels.to_string(),
            Length::Percent(percent) => format!("{percent}%"),
        });
        let seconds = |time: Time| (time as f64 / time::SECOND as f64).to_string();
        let times = self.times.map(|time| time.map_or(String::new(), seconds));
        match self.is_timed() {
            true => write!(f, "{}@{}", lengths.join(","), times.join("-")),
            false => f.write_str(&lengths.join(",")),
        }
    }
}
