//! The colour tags of a stream or a container, as code points of ITU-T H.273.

/// A field is `None` if it is unspecified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ColorTags {
    pub primaries: Option<u8>,
    pub transfer: Option<u8>,
    pub matrix: Option<u8>,
    pub is_full_range: Option<bool>,
    /// From 0 to 5: left, centre, top left, top, bottom left, bottom.
    pub chroma_location: Option<u8>,
}

const UNSPECIFIED: u8 = 2;
pub const RGB_MATRIX: u8 = 0;
pub const BT470BG_MATRIX: u8 = 5;

impl ColorTags {
    pub fn from_codes([primaries, transfer, matrix]: [u8; 3]) -> Self {
        const RESERVED: u8 = 0;
        let stated = |code| Some(code).filter(|&code| code != UNSPECIFIED);
        Self {
            primaries: stated(primaries).filter(|&code| code != RESERVED),
            transfer: stated(transfer).filter(|&code| code != RESERVED),
            matrix: stated(matrix),
            ..Self::default()
        }
    }

    pub fn from_matrix(matrix: u8) -> Self {
        Self::from_codes([UNSPECIFIED, UNSPECIFIED, matrix])
    }

    pub fn with_range(self, is_full: bool) -> Self {
        Self {
            is_full_range: Some(is_full),
            ..self
        }
    }

    /// The primaries, the transfer and the matrix.
    pub fn codes(self) -> [u8; 3] {
        [self.primaries, self.transfer, self.matrix].map(|code| code.unwrap_or(UNSPECIFIED))
    }

    pub fn has_codes(self) -> bool {
        self.codes() != [UNSPECIFIED; 3]
    }

    /// Players treat an unspecified range as limited.
    pub fn is_full(self) -> bool {
        self.is_full_range == Some(true)
    }

    /// Fills the unspecified tags from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            primaries: self.primaries.or(other.primaries),
            transfer: self.transfer.or(other.transfer),
            matrix: self.matrix.or(other.matrix),
            is_full_range: self.is_full_range.or(other.is_full_range),
            chroma_location: self.chroma_location.or(other.chroma_location),
        }
    }
}
