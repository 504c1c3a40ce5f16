//! Writes a file.

use std::fs::File;
use std::io::{BufWriter, Seek, SeekFrom, Write};

use anyhow::{Context, Result};

use super::input::{BUFFER, Input};

/// The context of an I/O error in the output.
pub const WRITING: &str = "The output cannot be written";

/// Truncates `file`, and returns a handle at its start.
pub fn rewound(file: &File) -> Result<File> {
    let mut file = file.try_clone().context(WRITING)?;
    file.set_len(0).context(WRITING)?;
    file.rewind().context(WRITING)?;
    Ok(file)
}

/// A buffered file that knows its position.
pub struct Output {
    writer: BufWriter<File>,
    position: u64,
}

impl Output {
    /// Truncates `file`.
    pub fn new(file: &File) -> Result<Self> {
        Ok(Self {
            writer: BufWriter::with_capacity(BUFFER as usize, rewound(file)?),
            position: 0,
        })
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.position += bytes.len() as u64;
        self.writer.write_all(bytes).context(WRITING)
    }

    pub fn copy(&mut self, input: &mut Input, size: u64) -> Result<()> {
        let end = input.end_of(input.position(), size)?;
        while input.position() < end {
            self.write(&input.read((end - input.position()).min(BUFFER))?)?;
        }
        Ok(())
    }

    /// Overwrites what was written before.
    pub fn patch(&mut self, position: u64, bytes: &[u8]) -> Result<()> {
        let file = &mut self.writer;
        file.seek(SeekFrom::Start(position)).context(WRITING)?;
        file.write_all(bytes).context(WRITING)?;
        file.seek(SeekFrom::Start(self.position)).context(WRITING)?;
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.writer.flush().context(WRITING)
    }
}
