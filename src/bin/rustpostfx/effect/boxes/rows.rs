//! Turns the rows of a box file into key frames, and formats rows.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::StringRecord;
use frame::time::{Time, exact_seconds};
use frame::{Edges, PerAxis};

use super::tracks::{KeyFrame, Unit};
use crate::parse::number;

const BOX_COLUMNS: [&str; 4] = ["x", "y", "width", "height"];
const FACE_COLUMNS: [&str; 2] = ["face_width", "face_height"];
const MAX_COORDINATE: f64 = 1e9;
/// A whole number up to this is its own id. Other names get the numbers above it.
pub const MAX_ID: u32 = 1 << 31;

/// The columns of [`format_row`].
pub const HEADER: &str = "id,time,x,y,width,height,face_width,face_height";

pub fn format_row(id: &str, time: Time, edges: Edges, face_size: Option<PerAxis<f32>>) -> String {
    let time = exact_seconds(time);
    let Edges { left, top, .. } = edges;
    let [width, height] = edges.size();
    let face = face_size.map_or(",".into(), |[x, y]| format!("{x},{y}"));
    format!("{id},{time},{left},{top},{width},{height},{face}")
}

/// A row that is not empty.
pub struct Row {
    /// The number of its first line.
    pub line: u32,
    pub cells: StringRecord,
}

/// The index of each column.
#[derive(Clone, Copy)]
pub struct Columns {
    pub unit: Unit,
    at: usize,
    id: Option<usize>,
    confidence: Option<usize>,
    bounds: [usize; 4],
    face_size: Option<[usize; 2]>,
    first_frame: i64,
}

impl Columns {
    pub const MOT: Self = Self {
        unit: Unit::Frame,
        at: 0,
        id: Some(1),
        confidence: None,
        bounds: [2, 3, 4, 5],
        face_size: None,
        first_frame: 1,
    };

    pub fn is_mot_row(row: &StringRecord) -> bool {
        let is_number = |cell: &&str| cell.replace(',', ".").parse::<f64>().is_ok();
        // A bad cell is then reported with its line.
        row.len() >= 6 && row.iter().take(6).filter(is_number).count() >= 5
    }

    /// A row that names two of the columns is the header, and anything above it is a title.
    pub fn is_header(row: &StringRecord) -> bool {
        let is_named = |name: &&str| row.iter().any(|cell| cell.eq_ignore_ascii_case(name));
        let names = ["time", "frame", "id"].into_iter().chain(BOX_COLUMNS);
        names.filter(is_named).count() >= 2
    }

    pub fn from_header(header: &StringRecord) -> Result<Self> {
        let find = |name: &str| {
            let is_named = |at: &usize| {
                header[*at]
                    .replace([' ', '-'], "_")
                    .eq_ignore_ascii_case(name)
            };
            let mut found = (0..header.len()).filter(is_named);
            let first = found.next();
            ensure!(found.next().is_none(), "two columns are named {name}");
            Ok(first)
        };
        let (unit, at) = match find("frame")? {
            Some(at) => (Unit::Frame, Some(at)),
            None => (Unit::Time, find("time")?),
        };
        let at = at.context("no column is named time or frame")?;
        let [x, y, width, height] = BOX_COLUMNS
            .map(|name| find(name)?.with_context(|| format!("no column is named {name}")));
        let [face_width, face_height] = FACE_COLUMNS.map(find);
        Ok(Self {
            face_size: face_width?.zip(face_height?).map(Into::into),
            unit,
            at,
            id: find("id")?,
            confidence: header
                .iter()
                .position(|name| name.eq_ignore_ascii_case("confidence")),
            bounds: [x?, y?, width?, height?],
            first_frame: 0,
        })
    }
}

/// Remembers the ids and the decimal marks of the rows so far.
pub struct RowParser {
    columns: Columns,
    /// Spreadsheets write semicolons where the comma is the decimal mark.
    has_semicolons: bool,
    /// The first line with a decimal comma.
    comma_line: Option<u32>,
    /// The first line with a number such as 1.234, whose point could mark thousands.
    point_line: Option<u32>,
    ids: HashMap<String, u32>,
}

impl RowParser {
    pub fn new(columns: Columns, delimiter: u8) -> Self {
        Self {
            columns,
            has_semicolons: delimiter == b';',
            comma_line: None,
            point_line: None,
            ids: HashMap::new(),
        }
    }

    pub fn parse(&mut self, row: &Row) -> Result<KeyFrame> {
        let columns = self.columns;
        let frame = |text: &str| parse_frame(text, columns.first_frame);
        let at = match columns.unit {
            Unit::Time => self.cell(row, columns.at, "time", crate::parse::time)?,
            Unit::Frame => self.cell(row, columns.at, "frame", frame)?,
        };
        let [x, y, width, height] = columns.bounds;
        let x = self.cell(row, x, "x", parse_coordinate)?;
        let y = self.cell(row, y, "y", parse_coordinate)?;
        let width = self.cell(row, width, "width", parse_side)?;
        let height = self.cell(row, height, "height", parse_side)?;
        let id = columns.id.and_then(|column| row.cells.get(column));
        let confidence = columns.confidence.and_then(|column| row.cells.get(column));
        let mut face_size = None;
        if let Some([width, height]) = columns.face_size
            && row.cells.get(width).is_some_and(|text| !text.is_empty())
        {
            let width = self.cell(row, width, FACE_COLUMNS[0], parse_side)?;
            let height = self.cell(row, height, FACE_COLUMNS[1], parse_side)?;
            face_size = Some([width as f32, height as f32]);
        }
        Ok(KeyFrame {
            face_size,
            is_detected: confidence.is_some_and(|text| !text.is_empty()),
            line: row.line,
            id: self.id(id.unwrap_or_default()),
            at,
            edges: Edges::new([x, y], [width, height]),
        })
    }

    fn cell<T>(
        &mut self,
        row: &Row,
        column: usize,
        name: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T> {
        let text = row.cells.get(column).unwrap_or_default();
        ensure!(!text.is_empty(), "{name} is missing");
        if may_have_thousands_point(text) {
            ensure!(
                !(self.has_semicolons && name == "frame"),
                "frame is {text:?}: write it with no mark for thousands"
            );
            self.point_line.get_or_insert(row.line);
        }
        let has_comma = text.contains(',');
        if has_comma {
            self.comma_line.get_or_insert(row.line);
        }
        if let Some((comma, point)) = self.comma_line.zip(self.point_line) {
            bail!(
                "line {comma} has a decimal comma, so a point in line {point} could mark thousands. Use one decimal mark, and none for thousands"
            );
        }
        let parsed = if self.has_semicolons && has_comma {
            parse(&text.replace(',', "."))
        } else {
            parse(text)
        };
        parsed.map_err(|cause| anyhow!("{name} is {text:?}: {cause}"))
    }

    fn id(&mut self, text: &str) -> Option<u32> {
        // Two spellings of one ID would leave the frames between their rows uncovered.
        let name = match text.parse::<f64>() {
            // Trackers write -1 for a detection that belongs to no track.
            Ok(-1.0) => return None,
            _ if text.is_empty() => return None,
            Ok(number) if number == f64::from((number as u32).min(MAX_ID)) => {
                return Some(number as u32);
            }
            Ok(number) if number.abs() < 1e15 => number.to_string(),
            _ => {
                let text = text.replace('\0', "");
                glib::normalize(text.trim_end_matches('.'), glib::NormalizeMode::All).to_lowercase()
            }
        };
        let next = MAX_ID + 1 + self.ids.len() as u32;
        Some(*self.ids.entry(name).or_insert(next))
    }
}

/// Returns the number of frames before it, in a file that counts from `first`.
fn parse_frame(text: &str, first: i64) -> Result<i64, String> {
    let frame: f64 = number::parse(text, &(first as f64..=1e12))?;
    if frame.fract() != 0.0 {
        return Err("write a whole number, with no mark for thousands".into());
    }
    Ok(frame as i64 - first)
}

fn parse_coordinate(text: &str) -> Result<f64, String> {
    number::parse(text, &(-MAX_COORDINATE..=MAX_COORDINATE))
}

fn parse_side(text: &str) -> Result<f64, String> {
    match parse_coordinate(text)? {
        ..=0.0 => Err("it must be positive".into()),
        side => Ok(side),
    }
}

fn may_have_thousands_point(text: &str) -> bool {
    let is_grouped = |(whole, rest): (&str, &str)| {
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    };
    let digits = text.trim_start_matches('-');
    digits.split_once('.').is_some_and(is_grouped)
}
