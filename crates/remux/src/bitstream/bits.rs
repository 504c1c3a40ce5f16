//! Reads and writes headers whose fields are not whole bytes. The highest bit comes first.

use std::ops::Range;

/// A bit reader. Reading past the end returns `None`.
pub struct Bits<'a> {
    bytes: &'a [u8],
    pub position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    pub fn flag(&mut self) -> Option<bool> {
        let bit = self.bytes.get(self.position / 8)? >> (7 - self.position % 8) & 1;
        self.position += 1;
        Some(bit == 1)
    }

    /// Reads `width` bits. If there are more than 32, returns the lowest 32.
    pub fn read(&mut self, width: u32) -> Option<u32> {
        (0..width).try_fold(0, |sum, _| Some(sum << 1 | u32::from(self.flag()?)))
    }

    pub fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        for byte in &mut bytes {
            *byte = self.read(8)? as u8;
        }
        Some(bytes)
    }

    /// Skips a flag, and `width` bits more if it is set.
    pub fn skip_optional(&mut self, width: u32) -> Option<bool> {
        let is_present = self.flag()?;
        self.read(if is_present { width } else { 0 })?;
        Some(is_present)
    }

    /// Reads an unsigned Exp-Golomb code.
    pub fn golomb(&mut self) -> Option<u32> {
        let zeros = (0..32).find(|_| self.flag() == Some(true))?;
        Some((1 << zeros) - 1 + self.read(zeros)?)
    }

    pub fn skip_golombs(&mut self, count: u32) -> Option<()> {
        (0..count).try_for_each(|_| self.golomb().map(drop))
    }
}

/// Builds a header bit by bit.
#[derive(Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    length: usize,
}

impl BitWriter {
    pub fn write(&mut self, value: impl Into<u32>, width: u32) -> &mut Self {
        let value = value.into();
        for shift in (0..width).rev() {
            self.bytes.resize(self.length / 8 + 1, 0);
            self.bytes[self.length / 8] |= ((value >> shift & 1) as u8) << (7 - self.length % 8);
            self.length += 1;
        }
        self
    }

    pub fn copy(&mut self, bytes: &[u8], range: Range<usize>) -> &mut Self {
        let mut bits = Bits::new(bytes);
        bits.position = range.start;
        for bit in range.map_while(|_| bits.flag()) {
            self.write(bit, 1);
        }
        self
    }

    /// Returns the bytes, with the last one padded with zeros.
    pub fn finish(&mut self) -> Vec<u8> {
        std::mem::take(self).bytes
    }
}
