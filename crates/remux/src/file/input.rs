//! Reads a file whose sizes and offsets cannot be trusted.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, ensure};
use bytes::Bytes;

use crate::Observer;

/// The largest single read, in bytes.
const MAX_READ_SIZE: u64 = 1 << 30;
/// How much is copied or searched at a time.
pub const BUFFER: u64 = 256 << 10;
/// The context of an I/O error in the input.
pub const READING: &str = "The file cannot be read";

/// A fault in a file of which a part can still be played.
#[derive(Debug, thiserror::Error)]
#[error("{0} --salvage filters what can be played.")]
pub struct Salvageable(pub String);

impl Salvageable {
    /// Removes the advice from `error`, if it is of this type.
    pub fn without_advice(error: Error) -> Error {
        error
            .downcast()
            .map_or_else(|other| other, |Self(fault)| anyhow!(fault))
    }
}

/// A buffered file that knows its position and its length.
pub struct Input {
    reader: BufReader<File>,
    position: u64,
    length: u64,
    observer: Arc<dyn Observer>,
}

impl Input {
    pub(super) fn open(path: &Path, observer: Arc<dyn Observer>) -> Result<Self> {
        let file = File::open(path).context(READING)?;
        Ok(Self {
            length: file.metadata().context(READING)?.len(),
            reader: BufReader::new(file),
            position: 0,
            observer,
        })
    }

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
        let end = start.saturating_add(size);
        let length = self.length;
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
        while !test(&self.read((end - self.position).min(2 * BUFFER))?) {
            if self.position == end {
                return Ok(false);
            }
            self.seek(self.position - BUFFER)?;
        }
        Ok(true)
    }

    /// Moves to the next four bytes for which `is_wanted` holds, given them and their position, or
    /// else to the end of the file.
    pub fn find(&mut self, is_wanted: impl Fn(u32, u64) -> bool) -> Result<()> {
        let start = self.position;
        let mut word = 0;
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
