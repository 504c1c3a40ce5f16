//! Reads a box file: CSV with a header, or the MOT Challenge format.

use std::cell::Cell;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};

use super::rows::{Columns, Row, RowParser};
use super::tracks::BoxTracks;

const MAX_ROWS: usize = 5_000_000;
const MAX_BYTES: u64 = 1 << 30;
const MAX_ROW_BYTES: u64 = 1 << 20;
/// How many rows of title may stand above the header.
const MAX_TITLE_ROWS: usize = 100;

/// Finds the box file for the input that has the path `relative` under the output folder.
pub fn find_in_folder(folder: &Path, relative: &Path) -> Result<PathBuf> {
    let path = folder.join(relative);
    let names = ["csv", "CSV", "txt", "TXT"];
    let whole_names = names.map(|extension| path.with_added_extension(extension));
    let stems = names.map(|extension| path.with_extension(extension));
    let missing = format!("It has no box file: there is no {:?}.", stems[0]);
    let mut paths = whole_names.into_iter().chain(stems);
    paths.find(|path| path.exists()).context(missing)
}

pub fn read(path: &Path) -> Result<BoxTracks> {
    let read = || {
        let metadata = fs::metadata(path)?;
        ensure!(metadata.is_file(), "it is a folder or a pipe, not a file");
        ensure!(
            metadata.len() <= MAX_BYTES,
            "it is past the limit of {MAX_BYTES} bytes"
        );
        let bytes = read_bytes(path)?;
        // A byte order mark selects UTF-16, and is removed.
        let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
        parse(&text)
    };
    read().with_context(|| format!("The box file {path:?} cannot be used"))
}

fn row_too_long() -> String {
    format!("a row is past the limit of {MAX_ROW_BYTES} bytes, or a quote is not closed")
}

/// Reads a whole file, but fails early at a long stretch with no line end.
fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::new();
    loop {
        let start = bytes.len();
        let length = (&file).take(MAX_ROW_BYTES).read_to_end(&mut bytes)?;
        if (length as u64) < MAX_ROW_BYTES {
            return Ok(bytes);
        }
        ensure!(
            memchr::memchr2(b'\r', b'\n', &bytes[start..]).is_some(),
            row_too_long()
        );
    }
}

/// Text that fails once `budget` bytes have been read, since a CSV reader takes a row of any length.
struct LimitedText<'a> {
    rest: &'a [u8],
    budget: Rc<Cell<u64>>,
}

impl Read for LimitedText<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.rest.read(buffer)?;
        let left = self.budget.get().checked_sub(length as u64);
        let left = left.ok_or_else(|| io::Error::other(row_too_long()))?;
        self.budget.set(left);
        Ok(length)
    }
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Result<Row>> {
    let budget = Rc::new(Cell::new(MAX_ROW_BYTES));
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(LimitedText {
            rest: text.as_bytes(),
            budget: budget.clone(),
        });
    let mut line = 1;
    let mut counted = 0;
    // The crate's own line numbers point at the empty lines before a row, and are one short after
    // CR LF.
    let numbered = reader.into_records().map(move |cells| {
        let cells = cells.with_context(|| format!("after line {line}"))?;
        budget.set(MAX_ROW_BYTES);
        let after_previous = cells.position().map_or(0, |at| at.byte() as usize);
        let rest = text.get(after_previous..).unwrap_or_default();
        let start = text.len() - rest.trim_start_matches(['\r', '\n']).len();
        let skipped = &text[counted.min(start)..start];
        counted = start;
        line += (skipped.matches(['\r', '\n']).count() - skipped.matches("\r\n").count()) as u32;
        Ok(Row { line, cells })
    });
    let is_empty = |row: &Row| row.cells.iter().all(str::is_empty);
    numbered.filter(move |row| !row.as_ref().is_ok_and(is_empty))
}

/// Finds the header, or the first row of a MOT file.
fn first_row(text: &str, delimiter: u8) -> Option<Row> {
    let mut is_below_table = false;
    for row in rows(text, delimiter).take(MAX_TITLE_ROWS) {
        let row = row.ok()?;
        // Numbers under a header with other names are no MOT file.
        if Columns::is_header(&row.cells) || !is_below_table && Columns::is_mot_row(&row.cells) {
            return Some(row);
        }
        is_below_table |= row.cells.iter().filter(|cell| !cell.is_empty()).count() >= 4;
    }
    None
}

fn parse(text: &str) -> Result<BoxTracks> {
    let with_first_row = |delimiter| Some((delimiter, first_row(text, delimiter)?));
    let readings = [b';', b'\t', b','].into_iter().filter_map(with_first_row);
    let Some((delimiter, first)) = readings.min_by_key(|(_, first)| first.line) else {
        bail!(
            "it needs a header with the columns time or frame, x, y, width and height, or the rows of a MOT Challenge file"
        );
    };
    let has_header = Columns::is_header(&first.cells);
    let columns = if has_header {
        Columns::from_header(&first.cells).with_context(|| format!("line {}", first.line))?
    } else {
        Columns::MOT
    };

    let mut parser = RowParser::new(columns, delimiter);
    let mut key_frames = Vec::new();
    for row in rows(text, delimiter) {
        let row = row?;
        if row.line < first.line + u32::from(has_header) {
            continue;
        }
        ensure!(
            key_frames.len() < MAX_ROWS,
            "it is past the limit of {MAX_ROWS} rows"
        );
        let key_frame = check_cells(&row, &first, delimiter).and_then(|()| parser.parse(&row));
        key_frames.push(key_frame.with_context(|| format!("line {}", row.line))?);
    }
    let boxes = key_frames.iter().map(|key| key.edges);
    let mut edges = boxes.flat_map(|each| [each.left, each.top, each.right, each.bottom]);
    let are_small = edges.clone().all(|edge| edge.abs() < 2.0);
    ensure!(
        !(are_small && edges.any(|edge| edge.fract() != 0.0)),
        "its boxes look like fractions of the frame, and must be in pixels"
    );
    BoxTracks::new(columns.unit, key_frames)
}

/// Refuses a row that has been split at the wrong places.
fn check_cells(row: &Row, first: &Row, delimiter: u8) -> Result<()> {
    let count = first.cells.len();
    // An unquoted decimal comma would move all later values into other columns.
    ensure!(
        row.cells.iter().skip(count).all(str::is_empty),
        "it has {} cells, and line {} has {count}",
        row.cells.len(),
        first.line
    );
    // A quote that is never closed would swallow all later rows.
    let is_row = |line: &str| line.split(char::from(delimiter)).count() >= count;
    let mut later_lines = row.cells.iter().flat_map(|cell| cell.lines().skip(1));
    ensure!(!later_lines.any(is_row), "a quote is not closed");
    Ok(())
}
