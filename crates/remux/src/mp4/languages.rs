//! Sets the languages of a finished file's tracks, in place.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::atom::{Atom, AtomHeader};
use crate::fields::Fields;
use crate::file::{Source, WRITING};

/// Takes a code of ISO 639-2 for each track, in order. A track with any other keeps its own.
pub fn set_mp4_languages<'a>(
    path: &Path,
    languages: impl Iterator<Item = Option<&'a String>>,
) -> Result<()> {
    let source = Source::new(path);
    let mut input = source.open()?;
    let mut header = AtomHeader::read(&mut input)?;
    while header.kind != *b"moov" {
        input.skip(header.size)?;
        header = AtomHeader::read(&mut input)?;
    }
    let start = input.position();
    let moov = Atom::new(b"moov", input.read(header.size)?);
    let mut file = File::options().write(true).open(path).context(WRITING)?;
    for (track, language) in moov.all(b"trak")?.iter().zip(languages) {
        let Some(code) = language.and_then(|language| packed(language)) else {
            continue;
        };
        let fields = track.get(&[b"mdia", b"mdhd"])?.body;
        let has_long_times = fields.starts_with(&[1]);
        let field = fields.part(if has_long_times { 32 } else { 20 }, 2)?;
        // The field is a slice of the same bytes.
        let offset = field.as_ptr().addr() - moov.body.as_ptr().addr();
        file.seek(SeekFrom::Start(start + offset as u64))
            .context(WRITING)?;
        file.write_all(&code.to_be_bytes()).context(WRITING)?;
    }
    Ok(())
}

/// Each of the three letters takes five bits.
fn packed(language: &str) -> Option<u16> {
    let is_code = language.len() == 3 && language.bytes().all(|letter| letter.is_ascii_lowercase());
    is_code.then(|| {
        language
            .bytes()
            .fold(0, |code, letter| code << 5 | u16::from(letter & 31))
    })
}
