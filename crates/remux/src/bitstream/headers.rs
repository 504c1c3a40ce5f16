//! The values that are parsed from the headers of a video stream.

use frame::{ColorTags, Orientation};

use crate::FieldOrder;

/// The SEI payload type that carries HDR10+.
pub const REGISTERED_USER_DATA: u32 = 4;

/// The header values that apply to the frame in one packet.
#[derive(Clone, Default)]
pub struct Headers {
    /// `None` if this codec's colour tags are not parsed.
    pub color: Option<ColorTags>,
    /// An orientation in the stream overrides the container's.
    pub orientation: Orientation,
    pub hdr: Vec<HdrData>,
    /// Set only for MPEG-2, whose GStreamer parser leaves the field order out of the caps.
    pub field_order: Option<FieldOrder>,
    /// The packet may be valid and still decode to no frame.
    pub may_be_hidden: bool,
    /// The packet may hold only one of a frame's two fields.
    pub may_be_field: bool,
    /// Whether decoding can begin at this frame, where that is known.
    pub is_key: Option<bool>,
    /// The frame may be a B-frame or a leading picture, which references frames on both sides.
    pub is_bidirectional: bool,
    /// The width after cropping, if the stream crops at the left. FFmpeg's decoders ignore such a
    /// crop unless it is aligned.
    pub cropped_width: Option<u32>,
}

/// One kind of HDR metadata.
#[derive(Clone)]
pub struct HdrData {
    pub(super) sei: SeiMessage,
    /// The whole OBU, if it came from AV1.
    pub(super) obu: Option<Vec<u8>>,
}

/// A message in the form that H.264 and H.265 share.
#[derive(Clone)]
pub struct SeiMessage {
    pub kind: u32,
    pub payload: Vec<u8>,
}

impl HdrData {
    /// HDR10+ applies to one frame. Static metadata persists until it is replaced.
    pub(super) fn is_dynamic(&self) -> bool {
        self.sei.kind == REGISTERED_USER_DATA
    }
}

impl Headers {
    pub(super) fn add_hdr(&mut self, new: HdrData) {
        self.hdr.retain(|old| old.sei.kind != new.sei.kind);
        self.hdr.push(new);
    }
}
