//! Reads the fields of a header.

use anyhow::{Result, ensure};
use bytes::Bytes;

/// Of more than eight bytes, only the last eight count.
pub fn big_endian(bytes: &[u8]) -> u64 {
    let digits = bytes.iter();
    digits.fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

/// Access to the bytes of a header that fails, and does not panic, past its end.
pub trait Fields {
    fn part(&self, start: usize, size: usize) -> Result<Bytes>;

    fn after(&self, start: usize) -> Result<Bytes>;

    fn array<const N: usize>(&self, start: usize) -> Result<[u8; N]> {
        Ok(self.part(start, N)?[..].try_into()?)
    }

    /// Reads a big-endian number of `size` bytes.
    fn number(&self, start: usize, size: usize) -> Result<u64> {
        Ok(big_endian(&self.part(start, size)?))
    }

    fn word(&self, start: usize) -> Result<u32> {
        self.array(start).map(u32::from_be_bytes)
    }

    fn little_word(&self, start: usize) -> Result<u32> {
        self.array(start).map(u32::from_le_bytes)
    }

    /// Returns a copy with `field` written over the bytes at `start`.
    fn patched(&self, start: usize, field: &[u8]) -> Result<Bytes> {
        let before = self.part(0, start)?;
        let after = self.after(start + field.len())?;
        Ok([&before, field, &after].concat().into())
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
