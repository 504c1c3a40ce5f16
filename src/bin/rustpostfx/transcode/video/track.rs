//! A video track before it is decoded.

use anyhow::{Context, Result};
use frame::DisplayTransform;
use remux::{Container, Description, Packets, VideoTrack};

use super::{caps, framing};

pub const NO_VIDEO: &str = "The file has no video track.";
pub const NO_FRAMES: &str = "A video track has no frames.";

/// A track's packets, from any reader, with the caps that a decoder needs for them.
pub struct CodedTrack {
    pub id: u64,
    /// 0 if it is unknown.
    pub frames: u64,
    pub caps: gst::Caps,
    pub description: Description,
    pub packets: Packets,
    /// The displayed size of the file's largest track of this shape, if that is another.
    pub full_size: Option<[u32; 2]>,
}

impl CodedTrack {
    pub fn from_container(container: Container, track: VideoTrack) -> Result<Self> {
        Ok(Self {
            caps: caps::caps_of(container, &track)?,
            id: track.id,
            frames: track.frames,
            description: track.description,
            packets: track.packets,
            full_size: None,
        })
    }

    /// Returns the crop and orientation of the first frame.
    pub fn display_transform(mut self) -> Result<DisplayTransform> {
        let packet = self.packets.next().context(NO_FRAMES)??;
        let headers = framing::header_parser(&self.caps).parse(&packet.data);
        Ok(self
            .description
            .transform
            .with_stream_orientation(headers.orientation))
    }
}
