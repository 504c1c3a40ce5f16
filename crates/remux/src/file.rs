//! Buffered input and output files that track their position and add context to errors.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use crate::Observer;

/// The largest single read, in bytes.
const MAX_READ_SIZE: u64 = 1 << 30;
/// How much is copied or searched at a time.
const BUFFER: usize = 256 << 10;
pub const READING: &str = "The file cannot be read";
pub const WRITING: &str = "The output cannot be written";

/// A fault in a file of which a part can still be played.
#[derive(Debug, thiserror::Error)]
#[error("{0} --salvage filters what can be played.")]
pub struct Salvageable(pub String);

#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub observer: Arc<dyn Observer>,
    pub salvage: bool,
    pub strip_metadata: bool,
    /// Whether boxes, faces or a mask are filtered, so that nothing may stay out of sight.
    pub is_hiding: bool,
    /// Whether the place of the recording is left out, even if other metadata stays.
    pub strip_location: bool,
}

impl Default for Source {
    fn default() -> Self {
        Self {
            path: PathBuf::new(),
            observer: Arc::new(()),
            salvage: false,
            strip_metadata: false,
            is_hiding: false,
            strip_location: false,
        }
    }
}

impl Source {
    /// With `salvage`, turns an error in the file's contents into a warning.
    pub fn tolerate(&self, error: anyhow::Error) -> Result<()> {
        if !self.salvage || error.is::<std::io::Error>() {
            return Err(error);
        }
        let fault = match error.downcast() {
            Ok(Salvageable(fault)) => fault,
            Err(error) => format!("{error:#}"),
        };
        self.observer.report(crate::Loss::Salvaged(fault));
        Ok(())
    }

    pub fn read_whole(&self) -> Result<Bytes> {
        let mut input = self.open()?;
        input.read(input.length)
    }

    pub fn open(&self) -> Result<Input> {
        let file = File::open(&self.path).context(READING)?;
        Ok(Input {
            length: file.metadata().context(READING)?.len(),
            reader: BufReader::new(file),
            position: 0,
            observer: self.observer.clone(),
        })
    }
}

pub struct Input {
    reader: BufReader<File>,
    position: u64,
    length: u64,
    observer: Arc<dyn Observer>,
}

impl Input {
    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn remaining(&self) -> u64 {
        self.length - self.position
    }

    /// Returns `start + size`, or an error if that is past the end of the file.
    pub fn end_of(&self, start: u64, size: u64) -> Result<u64> {
        let (end, length) = (start.saturating_add(size), self.length);
        ensure!(
            end <= length,
            Salvageable(format!(
                "The file is truncated or damaged: it has {length} bytes, and its contents need {end}."
            ))
        );
        Ok(end)
    }

    pub fn seek(&mut self, position: u64) -> Result<()> {
        self.end_of(position, 0)?;
        let distance = position as i64 - self.position as i64;
        self.reader.seek_relative(distance).context(READING)?;
        self.position = position;
        Ok(())
    }

    pub fn skip(&mut self, size: u64) -> Result<()> {
        self.seek(self.end_of(self.position, size)?)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    pub fn read(&mut self, size: u64) -> Result<Bytes> {
        self.end_of(self.position, size)?;
        ensure!(
            size <= MAX_READ_SIZE,
            "A header, frame or image of {size} bytes is past the limit of {MAX_READ_SIZE}."
        );
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size as usize).context(READING)?;
        bytes.resize(size as usize, 0);
        self.fill(&mut bytes)?;
        Ok(bytes.into())
    }

    /// Whether `test` holds for any window of the next `size` bytes. The windows overlap by half.
    pub fn any_window(&mut self, size: u64, test: impl Fn(&[u8]) -> bool) -> Result<bool> {
        let end = self.end_of(self.position, size)?;
        while !test(&self.read((end - self.position).min(2 * BUFFER as u64))?) {
            if self.position == end {
                return Ok(false);
            }
            self.seek(self.position - BUFFER as u64)?;
        }
        Ok(true)
    }

    /// Moves to the next four bytes for which `is_wanted` holds, given them and their position, or
    /// else to the end of the file.
    pub fn find(&mut self, is_wanted: impl Fn(u32, u64) -> bool) -> Result<()> {
        let (mut word, start) = (0, self.position);
        while self.remaining() > 0 {
            word = word << 8 | u32::from(self.array::<1>()?[0]);
            if self.position >= start + 4 && is_wanted(word, self.position - 4) {
                return self.seek(self.position - 4);
            }
        }
        Ok(())
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.observer.heartbeat();
        self.position = self.end_of(self.position, bytes.len() as u64)?;
        self.reader.read_exact(bytes).context(READING)
    }
}

/// Truncates `file`, and returns a handle at its start.
pub fn rewound(file: &File) -> Result<File> {
    let mut file = file.try_clone().context(WRITING)?;
    (file.set_len(0).and_then(|()| file.rewind())).context(WRITING)?;
    Ok(file)
}

pub struct Output {
    writer: BufWriter<File>,
    position: u64,
}

impl Output {
    /// Truncates `file`.
    pub fn new(file: &File) -> Result<Self> {
        Ok(Self {
            writer: BufWriter::with_capacity(BUFFER, rewound(file)?),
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
        let end = input.end_of(input.position, size)?;
        while input.position < end {
            self.write(&input.read((end - input.position).min(BUFFER as u64))?)?;
        }
        Ok(())
    }

    /// Overwrites what was written before.
    pub fn patch(&mut self, position: u64, bytes: &[u8]) -> Result<()> {
        (self.writer.seek(SeekFrom::Start(position)))
            .and_then(|_| self.writer.write_all(bytes))
            .and_then(|()| self.writer.seek(SeekFrom::Start(self.position)))
            .context(WRITING)?;
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.writer.flush().context(WRITING)
    }
}
