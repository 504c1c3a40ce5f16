//! The value of `--region`: a box, and the times between which it exists.

use std::fmt;

use frame::time::{Time, exact_seconds};
use frame::{Edges, PerAxis, Size};

use super::position::Position;

const USAGE: &str = "write four whole numbers or percentages: left, top, width and height, as in \
                     40,40,100,80 or 100x80+40+40, and then any times, as in @1.5-1:02";

#[derive(Clone, Copy)]
enum Length {
    Pixels(i32),
    Percent(f64),
}

/// A box that stands still. It exists from its `first` time to its `last`, both included.
#[derive(Clone, Copy)]
pub struct Region {
    corner: PerAxis<Length>,
    size: PerAxis<Length>,
    pub first: Option<Time>,
    pub last: Option<Time>,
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
    /// The whole pixels that `edges` touch, at all times.
    pub fn new(edges: Edges) -> Self {
        let edges = edges.rounded_out();
        let in_pixels = |length| Length::Pixels(length as i32);
        Self {
            corner: [edges.left, edges.top].map(in_pixels),
            size: edges.size().map(in_pixels),
            first: None,
            last: None,
        }
    }

    pub fn move_to(&mut self, edges: Edges) {
        let moved = Self::new(edges);
        self.corner = moved.corner;
        self.size = moved.size;
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.to_lowercase().replace(['–', '−'], "-");
        let (lengths, times) = text.split_once('@').unwrap_or((&text, "-"));
        let lengths = lengths.replace(" %", "%").replace("px", "");
        let [x, y, width, height] = match lengths.split_once(['x', '×']) {
            Some((width, rest)) => parse_geometry(width, rest)?,
            None => parse_list(&lengths).ok_or(USAGE)?,
        };
        if width.in_pixels(1) <= 0.0 || height.in_pixels(1) <= 0.0 {
            return Err("the width and the height must be positive".into());
        }
        let Some((first, last)) = times.split_once('-') else {
            return Err("write the times as @START-END, @START- or @-END".into());
        };
        let time = |text: &str| (!text.trim().is_empty()).then(|| crate::parse::time(text));
        let first = time(first).transpose()?;
        let last = time(last).transpose()?;
        if first.zip(last).is_some_and(|(first, last)| last < first) {
            return Err("it ends before it starts".into());
        }
        Ok(Self {
            corner: [x, y],
            size: [width, height],
            first,
            last,
        })
    }

    pub fn is_timed(&self) -> bool {
        self.first.is_some() || self.last.is_some()
    }

    pub fn exists_at(&self, position: &Position) -> bool {
        let now = position.rounded_times();
        self.first.is_none_or(|first| first < now.end)
            && self.last.is_none_or(|last| last >= now.start)
    }

    pub fn edges(&self, [width, height]: Size) -> Edges {
        let in_pixels = |[x, y]: PerAxis<Length>| [x.in_pixels(width), y.in_pixels(height)];
        Edges::new(in_pixels(self.corner), in_pixels(self.size))
    }
}

/// Parses `X,Y,W,H`. With semicolons or spaces between the values, commas may be decimal marks.
fn parse_list(text: &str) -> Option<[Length; 4]> {
    let split_at = |separators: &[char]| {
        let parts = text.split(|c: char| c.is_whitespace() || separators.contains(&c));
        let parts = parts.filter(|part| !part.is_empty());
        let lengths: Option<Vec<_>> = parts.map(Length::parse).collect();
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

/// The records of `batch` hold this text, so it must not change.
impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let length = |length| match length {
            Length::Pixels(pixels) => pixels.to_string(),
            Length::Percent(percent) => format!("{percent}%"),
        };
        let [x, y] = self.corner.map(length);
        let [width, height] = self.size.map(length);
        write!(f, "{x},{y},{width},{height}")?;
        if self.is_timed() {
            let seconds = |time: Time| exact_seconds(time).to_string();
            let first = self.first.map_or(String::new(), seconds);
            let last = self.last.map_or(String::new(), seconds);
            write!(f, "@{first}-{last}")?;
        }
        Ok(())
    }
}
