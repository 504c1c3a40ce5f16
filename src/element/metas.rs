//! Which metas go on to the output.

/// The picture keeps its size and orientation, so what depends only on those still holds.
/// What describes its colours or its memory does not.
pub fn still_holds(meta: &gst::MetaRef<gst::Meta>) -> bool {
    let kept = ["video", "size", "orientation"];
    (meta.tags().iter()).all(|tag| kept.contains(&tag.as_str()))
}
