//! Turns the rows of a box file into key frames.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::StringRecord;

use super::tracks::{KeyFrame, Unit};
use crate::parse::number;

const BOX_COLUMNS: [&str; 4] = ["x", "y", "width", "height"];
const MAX_COORDINATE: f64 = 1e9;

/// The index of each column.
#[derive(Clone, Copy)]
pub struct Columns {
    pub unit: Unit,
    at: usize,
    id: Option<usize>,
    bounds: [usize; 4],
    first_frame: i64,
}

impl Columns {
    pub const MOT: Self = Self {
        unit: Unit::Frame,
        at: 0,
        id: Some(1),
        bounds: [2, 3, 4, 5],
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
            let mut found = (0..header.len()).filter(|&at| header[at].eq_ignore_ascii_case(name));
            let first = found.next();
            ensure!(found.next().is_none(), "two columns are named {name}");
            Ok(first)
        };
        let (unit, at) = match find("frame")? {
            Some(at) => (Unit::Frame, at),
            None => (
                Unit::Time,
                find("time")?.context("no column is named time or frame")?,
            ),
        };
        let [x, y, width, height] = BOX_COLUMNS
            .map(|name| find(name)?.with_context(|| format!("no column is named {name}")));
        Ok(Self {
            unit,
            at,
            id: find("id")?,
            bounds: [x?, y?, width?, height?],
            first_frame: 0,
        })
    }
}

pub struct RowParser {
    columns: Columns,
    /// Spreadsheets write semicolons where the comma is the decimal mark.
    has_semicolons: bool,
    /// The first line with a decimal comma, and the first with a number such as 1.234, whose point
    /// would then mark thousands.
    mark_lines: [Option<u32>; 2],
    ids: HashMap<String, u32>,
}

impl RowParser {
    pub fn new(columns: Columns, delimiter: u8) -> Self {
        Self {
            columns,
            has_semicolons: delimiter == b';',
            mark_lines: [None; 2],
            ids: HashMap::new(),
        }
    }

    pub fn parse(&mut self, row: &StringRecord, line: u32) -> Result<KeyFrame> {
        let columns = self.columns;
        let at = match columns.unit {
            Unit::Time => self.cell(row, line, columns.at, "time", crate::parse::time)?,
            Unit::Frame => self.cell(row, line, columns.at, "frame", |text| {
                let frame: f64 = number::parse(text, &(columns.first_frame as f64..=1e12))?;
                match frame.fract() == 0.0 {
                    true => Ok(frame as i64 - columns.first_frame),
                    false => Err("write a whole number, with no mark for thousands".into()),
                }
            })?,
        };
        let mut bounds = [0.0; 4];
        for (index, name) in BOX_COLUMNS.into_iter().enumerate() {
            bounds[index] =
                self.cell(
                    row,
                    line,
                    columns.bounds[index],
                    name,
                    |text| match number::parse(text, &(-MAX_COORDINATE..=MAX_COORDINATE))? {
                        ..=0.0 if index >= 2 => Err("it must be positive".into()),
                        length => Ok(length),
                    },
                )?;
        }
        let [x, y, width, height] = bounds;
        Ok(KeyFrame {
            line,
            id: self.id(columns.id.and_then(|at| row.get(at)).unwrap_or_default()),
            at,
            edges: [x, y, x + width, y + height],
        })
    }

    fn cell<T>(
        &mut self,
        row: &StringRecord,
        line: u32,
        column: usize,
        name: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T> {
        let text = (row.get(column).filter(|text| !text.is_empty()))
            .with_context(|| format!("{name} is missing"))?;
        let marks = [text.contains(','), may_have_thousands_point(text)];
        ensure!(
            !(marks[1] && self.has_semicolons && name == "frame"),
            "frame is {text:?}: write it with no mark for thousands"
        );
        for (first_line, has_mark) in self.mark_lines.iter_mut().zip(marks) {
            *first_line = first_line.or(has_mark.then_some(line));
        }
        if let [Some(comma), Some(point)] = self.mark_lines {
            bail!(
                "line {comma} has a decimal comma, so a point in line {point} could mark thousands. Use one decimal mark, and none for thousands"
            );
        }
        let parsed = match self.has_semicolons && marks[0] {
            true => parse(&text.replace(',', ".")),
            false => parse(text),
        };
        parsed.map_err(|cause| anyhow!("{name} is {text:?}: {cause}"))
    }

    fn id(&mut self, text: &str) -> Option<u32> {
        // Two spellings of one ID would leave the frames between their rows uncovered.
        let name = match text.parse::<f64>() {
            // Trackers write -1 for a detection that belongs to no track.
            Ok(-1.0) => return None,
            _ if text.is_empty() => return None,
            Ok(number) if number.abs() < 1e15 => number.to_string(),
            _ => glib::normalize(
                text.replace('\0', "").trim_end_matches('.'),
                glib::NormalizeMode::All,
            )
            .to_lowercase(),
        };
        let next = self.ids.len() as u32;
        Some(*self.ids.entry(name).or_insert(next))
    }
}

fn may_have_thousands_point(text: &str) -> bool {
    let is_grouped = |(whole, rest): (&str, &str)| {
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    };
    (text.trim_start_matches('-').split_once('.')).is_some_and(is_grouped)
}
