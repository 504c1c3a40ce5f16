//! The supported container formats.

/// A format that this crate reads and writes whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Mp4,
    Mov,
    Matroska,
    WebM,
    Avi,
}

impl Container {
    /// Tells the format by the first bytes of a file.
    pub fn recognize(start: &[u8]) -> Option<Self> {
        let has = |at: usize, text: &[u8]| start.get(at..at + text.len()) == Some(text);
        let old_quicktime = [b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot"];
        if has(0, b"RIFF") && has(8, b"AVI ") {
            Some(Self::Avi)
        } else if has(0, b"\x1a\x45\xdf\xa3") {
            let is_webm = start.windows(4).any(|text| text == b"webm");
            Some(if is_webm { Self::WebM } else { Self::Matroska })
        } else if has(4, b"ftypqt  ") || old_quicktime.iter().any(|kind| has(4, *kind)) {
            Some(Self::Mov)
        } else {
            has(4, b"ftyp").then_some(Self::Mp4)
        }
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::Mp4 => "MP4",
            Self::Mov => "MOV",
            Self::Matroska => "MKV",
            Self::WebM => "WebM",
            Self::Avi => "AVI",
        }
    }
}
