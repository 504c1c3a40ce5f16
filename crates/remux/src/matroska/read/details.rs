//! Finds what a Matroska file says that other containers, and FFmpeg, have no place for.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::segment::SegmentReader;
use crate::file::Source;
use crate::matroska::ebml::Element;
use crate::matroska::id;

/// Returns a description of each kind of such detail. It skips the frames, and any damage.
pub fn details(source: &Source) -> Result<BTreeSet<&'static str>> {
    let mut found = BTreeSet::new();
    for header in SegmentReader::new(&Source::new(&source.path))?.headers() {
        let _ = match header.id {
            id::TRACKS => in_tracks(&header, &mut found),
            id::CHAPTERS => in_chapters(&header, &mut found),
            id::TAGS if !source.strip_metadata => in_tags(&header, &mut found),
            _ => Ok(()),
        };
    }
    Ok(found)
}

fn in_tracks(list: &Element, found: &mut BTreeSet<&str>) -> Result<()> {
    const FLAG_ENABLED: u32 = 0xb9;
    const LANGUAGE_BCP47: u32 = 0x22_b59d;
    for entry in children(list, id::TRACK_ENTRY)? {
        if entry.number(&[FLAG_ENABLED])? == Some(0) {
            found.insert("the flag that disables a track");
        }
        if entry.text(LANGUAGE_BCP47)?.contains('-') {
            found.insert("the region or the script of a track's language");
        }
    }
    Ok(())
}

fn in_chapters(list: &Element, found: &mut BTreeSet<&str>) -> Result<()> {
    const FLAG_HIDDEN: u32 = 0x98;
    let editions = children(list, id::EDITION)?;
    if editions.len() > 1 {
        found.insert("the editions of the chapters");
    }
    for edition in editions {
        for chapter in children(&edition, id::CHAPTER)? {
            if chapter.find(&[id::CHAPTER])?.is_some() {
                found.insert("nested chapters");
            }
            if children(&chapter, id::CHAPTER_DISPLAY)?.len() > 1 {
                found.insert("all titles of a chapter but one");
            }
            if chapter.number(&[FLAG_HIDDEN])? == Some(1) {
                found.insert("the flag that hides a chapter");
            }
        }
    }
    Ok(())
}

fn in_tags(list: &Element, found: &mut BTreeSet<&str>) -> Result<()> {
    const CHAPTER_UID: u32 = 0x63c4;
    let mut seen = HashSet::new();
    for tag in children(list, id::TAG)? {
        let track = tag.number(&[id::TARGETS, id::TAG_TRACK_UID])?;
        let chapter = tag.number(&[id::TARGETS, CHAPTER_UID])?;
        for entry in children(&tag, id::SIMPLE_TAG)? {
            if track.or(chapter).is_none() && !seen.insert(entry.text(id::TAG_NAME)?.to_string()) {
                found.insert("all but the last of the tags that have one name");
            }
        }
    }
    Ok(())
}

fn children(parent: &Element, id: u32) -> Result<Vec<Element>> {
    let mut all = parent.children()?;
    all.retain(|child| child.id == id);
    Ok(all)
}
