//! Rewrites a damaged or joined file as one live stream, of which any demuxer can read all.

use anyhow::Result;

use super::ebml::Element;
use super::read::{Item, SegmentReader};
use super::{ebml, id};
use crate::file::Source;

const UNKNOWN_SIZE: u8 = 0xff;

/// Returns the stream in pieces.
pub fn salvaged_stream(source: &Source) -> Result<impl Iterator<Item = Result<Vec<u8>>> + use<>> {
    let mut has_blocks = false;
    let mut piece = move |item| {
        Ok(match item {
            Item::Header(_) if has_blocks => None,
            Item::Header(header) if header.id == id::EBML => Some(
                [
                    header.to_bytes(),
                    ebml::encode_id(id::SEGMENT),
                    vec![UNKNOWN_SIZE],
                ]
                .concat(),
            ),
            Item::Header(header) => Some(header.to_bytes()),
            Item::Block(block) => {
                has_blocks = true;
                let time = Element::from_number(id::TIMESTAMP, block.timing.time.max(0) as u64);
                Some(Element::parent(id::CLUSTER, &[time, block.moved_to(0)?]).to_bytes())
            }
        })
    };
    Ok(SegmentReader::new(source)?.filter_map(move |item| item.and_then(&mut piece).transpose()))
}
