//! Reads a box file: CSV with a header, or the MOT Challenge format.

use std::cell::Cell;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;
use parking_lot::Mutex;

use super::rows::{Columns, RowParser};
use super::tracks::Tracks;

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
    (whole_names.into_iter().chain(stems))
        .find(|path| path.exists())
        .context(missing)
}

/// Reads a box file, unless it is the one that was read last.
pub fn read_cached(path: &Path) -> Result<Arc<Tracks>> {
    static LAST: Mutex<Option<(PathBuf, Arc<Tracks>)>> = Mutex::new(None);
    let mut last = LAST.lock();
    let tracks = match last.take().filter(|(last, _)| last == path) {
        Some((_, tracks)) => tracks,
        None => Arc::new(read(path)?),
    };
    Ok(last.insert((path.into(), tracks)).1.clone())
}

pub fn read(path: &Path) -> Result<Tracks> {
    let read = || {
        let metadata = fs::metadata(path)?;
        ensure!(metadata.is_file(), "it is a folder or a pipe, not a file");
        ensure!(
            metadata.len() <= MAX_BYTES,
            "it is past the limit of {MAX_BYTES} bytes"
        );
        // A byte order mark selects UTF-16, and is removed.
        parse(&encoding_rs::UTF_8.decode(&read_bytes(path)?).0)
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
        self.budget
            .set(left.ok_or_else(|| io::Error::other(row_too_long()))?);
        Ok(length)
    }
}

/// Returns the rows that are not empty, each with the number of its first line.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Result<(u32, StringRecord)>> {
    let budget = Rc::new(Cell::new(MAX_ROW_BYTES));
    let reader = (csv::ReaderBuilder::new().delimiter(delimiter))
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(LimitedText {
            rest: text.as_bytes(),
            budget: budget.clone(),
        });
    let (mut line, mut counted) = (1, 0);
    // The crate's own line numbers point at the empty lines before a row, and are one short after
    // CR LF.
    let numbered = reader.into_records().map(move |row| {
        let row = row.with_context(|| format!("after line {line}"))?;
        budget.set(MAX_ROW_BYTES);
        let after_previous = row
            .position()
            .map_or(0, |position| position.byte() as usize);
        let rest = text.get(after_previous..).unwrap_or_default();
        let start = text.len() - rest.trim_start_matches(['\r', '\n']).len();
        let skipped = &text[std::mem::replace(&mut counted, start).min(start)..start];
        line += (skipped.matches(['\r', '\n']).count() - skipped.matches("\r\n").count()) as u32;
        Ok((line, row))
    });
    numbered.filter(|row| {
        !row.as_ref()
            .is_ok_and(|(_, row)| row.iter().all(str::is_empty))
    })
}

fn parse(text: &str) -> Result<Tracks> {
    let first_rows = [b';', b'\t', b','].into_iter().filter_map(|delimiter| {
        let mut is_below_table = false;
        let found = rows(text, delimiter)
            .map_while(Result::ok)
            .take(MAX_TITLE_ROWS)
            .find(|(_, row)| {
                // Numbers under a header with other names are no MOT file.
                let is_first =
                    Columns::is_header(row) || !is_below_table && Columns::is_mot_row(row);
                is_below_table |= row.iter().filter(|cell| !cell.is_empty()).count() >= 4;
                is_first
            });
        found.map(|(line, row)| (line, row, delimiter))
    });
    let Some((first_line, first, delimiter)) = first_rows.min_by_key(|(line, ..)| *line) else {
        bail!(
            "it needs a header with the columns time or frame, x, y, width and height, or the rows of a MOT Challenge file"
        );
    };
    let (columns, start) = match Columns::is_header(&first) {
        true => (
            Columns::from_header(&first).with_context(|| format!("line {first_line}"))?,
            first_line + 1,
        ),
        false => (Columns::MOT, first_line),
    };

    let (mut parser, mut key_frames) = (RowParser::new(columns, delimiter), Vec::new());
    for row in rows(text, delimiter) {
        let (line, row) = row?;
        if line < start {
            continue;
        }
        ensure!(
            key_frames.len() < MAX_ROWS,
            "it is past the limit of {MAX_ROWS} rows"
        );
        // An unquoted decimal comma would move all later values into other columns.
        ensure!(
            row.iter().skip(first.len()).all(str::is_empty),
            "line {line}: it has {} cells, and line {first_line} has {}",
            row.len(),
            first.len()
        );
        // A quote that is never closed would swallow all later rows.
        let swallows_rows = |cell: &str| {
            let has_columns = |line: &str| line.split(char::from(delimiter)).count() >= first.len();
            cell.lines().skip(1).any(has_columns)
        };
        ensure!(
            !row.iter().any(swallows_rows),
            "line {line}: a quote is not closed"
        );
        key_frames.push((parser.parse(&row, line)).with_context(|| format!("line {line}"))?);
    }
    let is_fraction = |edge: &f64| edge.abs() < 2.0;
    let mut edges = key_frames.iter().flat_map(|key| &key.edges);
    ensure!(
        !(edges.clone().all(is_fraction) && edges.any(|edge| edge.fract() != 0.0)),
        "its boxes look like fractions of the frame, and must be in pixels"
    );
    Tracks::new(columns.unit, key_frames)
}
