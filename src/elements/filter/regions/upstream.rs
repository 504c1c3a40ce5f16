//! Reads the metas of the plugin's other elements upstream, and notices lost ones.

use std::mem;
use std::sync::Arc;

use frame::Size;

use crate::elements::metas::{FrameMeta, MaskMeta, SearchMeta};
use crate::plan::MaskImage;

pub enum FrameMask {
    /// The stream has no masks.
    Unused,
    /// The frame should have a mask, but none has come or it was lost on the way.
    Missing,
    Image(Arc<MaskImage>),
}

#[derive(Default)]
pub struct Upstream {
    masks: Announcement,
    are_masks_of_people: bool,
    searches: Announcement,
}

impl Upstream {
    pub fn handle_event(&mut self, event: &gst::Event) {
        self.masks.handle_event::<MaskMeta>(event);
        self.searches.handle_event::<SearchMeta>(event);
        if event.has_name(MaskMeta::NAME) {
            self.are_masks_of_people = MaskMeta::announces_people(event);
        }
    }

    pub fn masks_people(&self) -> bool {
        self.masks.is_current && self.are_masks_of_people
    }

    pub fn has_ever_lost_faces(&self) -> bool {
        self.searches.has_warned
    }

    pub fn mask(
        &mut self,
        buffer: &gst::BufferRef,
        size: Size,
        warnings: &mut Vec<String>,
    ) -> FrameMask {
        let is_expected = self.masks.applies_to_frame();
        match MaskMeta::from_buffer(buffer) {
            Some(meta) if meta.frame_size == Some(size) => {
                meta.image.map_or(FrameMask::Missing, FrameMask::Image)
            }
            None if !is_expected => FrameMask::Unused,
            _ => {
                let element = if self.are_masks_of_people {
                    "rustpostfxperson"
                } else {
                    "rustpostfxmask"
                };
                warnings.extend(self.masks.loss_warning(element, "masks"));
                FrameMask::Missing
            }
        }
    }

    /// Whether the frame was searched for faces, and their boxes are gone or no longer fit.
    pub fn has_lost_faces(
        &mut self,
        buffer: &gst::BufferRef,
        size: Size,
        warnings: &mut Vec<String>,
    ) -> bool {
        let is_expected = self.searches.applies_to_frame();
        let is_lost = match SearchMeta::from_buffer(buffer) {
            Some(meta) => meta.frame_size != size,
            None => is_expected,
        };
        if is_lost {
            warnings.extend(self.searches.loss_warning("rustpostfxfaces", "boxes"));
        }
        is_lost
    }
}

/// Whether upstream has said that each frame has one kind of meta.
#[derive(Default)]
struct Announcement {
    is_current: bool,
    /// `compositor` starts its own stream after it has forwarded the announcement, so a new stream
    /// ends only an announcement that has had a frame.
    awaits_frame: bool,
    has_warned: bool,
}

impl Announcement {
    fn handle_event<M: FrameMeta>(&mut self, event: &gst::Event) {
        if event.has_name(M::NAME) {
            self.is_current = true;
            self.awaits_frame = true;
        } else if event.type_() == gst::EventType::StreamStart {
            self.is_current = self.awaits_frame;
        }
    }

    fn applies_to_frame(&mut self) -> bool {
        self.awaits_frame = false;
        self.is_current
    }

    /// A warning, the first time.
    fn loss_warning(&mut self, element: &str, contents: &str) -> Option<String> {
        if mem::replace(&mut self.has_warned, true) {
            return None;
        }
        Some(format!(
            "Whole frames are filtered, because an element after {element} has changed them, and \
             their {contents} are lost or may no longer fit. Put it before {element}."
        ))
    }
}
