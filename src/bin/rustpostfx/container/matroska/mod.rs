//! Matroska and WebM.

mod ebml;
mod id;
mod metadata;
mod track;
mod walk;
mod write;

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use super::{Film, Replacement, VideoTrack};
use crate::file::{Output, Source};
use crate::thumbnail;
use ebml::Element;
use walk::{Item, Walk};
use write::Writer;

pub struct Matroska {
    source: Source,
    /// The EBML header, and then those of the segment.
    headers: Vec<Element>,
    videos: Vec<Video>,
    /// The numbers of the tracks that are kept as they are.
    copied: Vec<u64>,
}

struct Video {
    number: u64,
    frames: u64,
    entry: Element,
}

impl Matroska {
    pub fn open(source: Source) -> Result<Self> {
        let (mut walk, monitor) = (Walk::new(&source)?, &*source.monitor);
        let mut found: Vec<Element> = Vec::new();
        let mut blocks: HashMap<u64, (u64, bool)> = HashMap::new();
        for item in walk.by_ref() {
            match item? {
                // A stream may repeat its headers.
                Item::Header(new)
                    if new.id != id::TAGS && found.iter().any(|old| old.id == new.id) => {}
                Item::Header(header) => found.push(header),
                Item::Block(block) => {
                    let (count, has_additions) = blocks.entry(block.track).or_default();
                    *count += 1;
                    *has_additions |= block.element.id == id::BLOCK_GROUP
                        && block.element.find(&[id::BLOCK_ADDITIONS])?.is_some();
                }
            }
        }
        if walk.has_trailer() {
            super::report_trailer(monitor);
        }

        let tracks = found.iter().find(|header| header.id == id::TRACKS);
        let (mut videos, mut copied, mut unique_ids) = (Vec::new(), Vec::new(), Vec::new());
        for entry in tracks
            .context("The file is damaged: it lists no tracks.")?
            .children()?
        {
            if entry.id != id::TRACK_ENTRY {
                continue;
            }
            let number = entry.number(&[id::TRACK_NUMBER])?.unwrap_or(0);
            let (frames, has_additions) = blocks.remove(&number).unwrap_or_default();
            if !track::is_of_known_kind(&entry)? {
                thumbnail::report(format!("track {number} of an unknown kind"), monitor);
            } else if !track::is_video(&entry)? {
                copied.push(number);
            } else {
                if has_additions {
                    monitor
                        .left_out("the data beside each frame, such as an alpha channel or HDR10+");
                }
                unique_ids.extend(entry.number(&[id::TRACK_UID])?);
                videos.push(Video {
                    number,
                    frames,
                    entry,
                });
            }
        }
        ensure!(
            blocks.is_empty(),
            "The file is damaged: a block belongs to no track."
        );
        let mut headers = Vec::new();
        for header in found {
            headers.extend(metadata::sift(header, &unique_ids, monitor)?);
        }
        Ok(Self {
            source,
            headers,
            videos,
            copied,
        })
    }

    fn headers_for(&self, replacements: &[Replacement]) -> Result<Vec<Element>> {
        let mut codings = replacements.iter().map(|replacement| &replacement.coding);
        let mut describe = |entry: Element| {
            let coding = track::is_video(&entry)?.then(|| codings.next()).flatten();
            match coding {
                Some(coding) => track::describe(&entry, coding, &self.source.monitor).map(Some),
                None => Ok(track::is_of_known_kind(&entry)?.then_some(entry)),
            }
        };
        let headers = self.headers.iter().map(|header| match header.id {
            id::TRACKS => header.rewrite(&mut describe),
            _ => Ok(header.clone()),
        });
        headers.collect()
    }
}

impl Film for Matroska {
    fn videos(&self) -> Result<Vec<VideoTrack>> {
        let open = |video: &Video| {
            let (number, restore) = (video.number, track::restorer(&video.entry)?);
            let packets = (Walk::new(&self.source)?.blocks())
                .filter(move |block| !block.as_ref().is_ok_and(|block| block.track != number))
                .map(move |block| {
                    let block = block?;
                    Ok((block.timing, restore(&block.frame()?)))
                });
            Ok(VideoTrack {
                id: number,
                frames: video.frames,
                orientation: track::orientation(&video.entry)?,
                packets: Box::new(packets),
            })
        };
        self.videos.iter().map(open).collect()
    }

    /// A new frame takes the place of each old one, which keeps the tracks interleaved.
    fn write(&self, mut replacements: Vec<Replacement>, output: &mut Output) -> Result<()> {
        let mut writer = Writer::new(output, &self.headers_for(&replacements)?)?;
        for block in Walk::new(&self.source)?.blocks() {
            let block = block?;
            match self
                .videos
                .iter()
                .position(|video| video.number == block.track)
            {
                None if self.copied.contains(&block.track) => writer.copy(&block)?,
                None => {}
                Some(index) => {
                    let Replacement { coding, frames } = &mut replacements[index];
                    if let Some(frame) = frames.next() {
                        writer.add_frame(block.track, &track::as_stored(coding, frame?))?;
                    }
                }
            }
        }
        for (video, replacement) in self.videos.iter().zip(replacements) {
            for frame in replacement.frames {
                writer.add_frame(video.number, &track::as_stored(&replacement.coding, frame?))?;
            }
        }
        writer.finish()
    }
}
