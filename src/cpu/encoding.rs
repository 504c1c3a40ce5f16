//! How the samples of a channel are held.

use frame::Sample;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Whole codes, as an 8-bit frame has them.
    Byte,
    /// Whole codes, as a deeper frame has them.
    Word(Sample),
    /// An `i16` with this many bits below the point.
    Fixed(u32),
    #[default]
    Float,
}

impl Encoding {
    /// For values from 0 to 1.
    pub const UNIT: Self = Self::Fixed(14);

    /// For the values of an 8-bit frame.
    pub const FIXED_BYTE: Self = Self::Fixed(7);

    pub const U16: Self = Self::Word(Sample { bits: 16, shift: 0 });

    pub fn of_codes(sample: Sample) -> Self {
        if sample.bytes() == 1 {
            Self::Byte
        } else {
            Self::Word(sample)
        }
    }

    /// `None` if the codes leave too few bits for rounding errors.
    pub fn fixed_for(sample: Sample) -> Option<Self> {
        (sample.bits <= 10).then(|| Self::Fixed(15 - sample.bits))
    }

    pub fn is_rounded(self) -> bool {
        matches!(self, Self::Byte | Self::Word(_))
    }

    /// The bytes of a sample.
    pub fn bytes(self) -> usize {
        match self {
            Self::Byte => 1,
            Self::Word(_) | Self::Fixed(_) => 2,
            Self::Float => 4,
        }
    }

    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::Fixed(bits) => bits,
            _ => 0,
        }
    }

    /// The number that stands for 1.
    pub fn one(self) -> f32 {
        (1 << self.fraction_bits()) as f32
    }
}
