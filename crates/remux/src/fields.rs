//! Reads the fields of a header.

use anyhow::{Result, ensure};
use bytes::Bytes;

pub trait Fields {
    fn part(&self, start: usize, size: usize) -> Result<Bytes>;

    fn after(&self, start: usize) -> Result<Bytes>;

    fn array<const N: usize>(&self, start: usize) -> Result<[u8; N]> {
        Ok(self.part(start, N)?[..].try_into()?)
    }

    /// Reads a big-endian number of `size` bytes.
    fn number(&self, start: usize, size: usize) -> Result<u64> {
        let bytes = self.part(start, size)?;
        Ok((bytes.iter()).fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    fn patched(&self, start: usize, field: &[u8]) -> Result<Bytes> {
        let parts = [
            &self.part(0, start)?,
            field,
            &self.after(start + field.len())?,
        ];
        Ok(parts.concat().into())
    }
}

impl Fields for Bytes {
    fn part(&self, start: usize, size: usize) -> Result<Bytes> {
        let end = start.saturating_add(size);
        ensure!(
            end <= self.len(),
            "The file is damaged: a header ends early."
        );
        Ok(self.slice(start..end))
    }

    fn after(&self, start: usize) -> Result<Bytes> {
        self.part(start, self.len().saturating_sub(start))
    }
}
