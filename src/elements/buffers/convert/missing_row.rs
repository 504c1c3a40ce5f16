//! Interlaced frames whose bottom field is one chroma row short, such as 4:2:0 at 486 lines.
//!
//! GStreamer's converter reads and writes that row all the same, although some formats and
//! video metas leave no room for it.

use gst_video::VideoInfo;

use crate::elements::formats;

/// The planes that lack the row, each with the rows that it has.
fn short_planes(info: &VideoInfo) -> impl Iterator<Item = (usize, usize)> {
    let format = info.format_info();
    // Tiles always leave room.
    let components = (0..info.n_components() as u8).filter(move |_| !format.is_tiled());
    components.filter_map(move |component| {
        // Each such group of lines has one chroma row for each field.
        let group = 2 << format.h_sub()[usize::from(component)];
        let touched = info.height() / group * 2 + (info.height() % group).min(2);
        let rows = info.comp_height(component);
        (touched > rows).then(|| (info.comp_plane(component) as usize, rows as usize))
    })
}

/// The same frame with room for the row, or `None` if it lacks none.
pub fn padded_info(info: &VideoInfo) -> Result<Option<VideoInfo>, glib::BoolError> {
    if !info.is_interlaced() || short_planes(info).next().is_none() {
        return Ok(None);
    }
    let height = info.height().next_multiple_of(8);
    let taller = VideoInfo::builder(info.format(), info.width(), height).build()?;
    let builder = VideoInfo::builder_from_info(info).size(taller.size());
    builder.offset(taller.offset()).build().map(Some)
}

/// Repeats the field's last chroma row, in those planes of `info` that have room.
pub fn fill(bytes: &mut [u8], info: &VideoInfo) {
    let planes = formats::default_planes(info);
    for (index, rows) in short_planes(info) {
        let end = planes
            .get(index + 1)
            .map_or(info.size(), |next| next.offset);
        let plane = &mut bytes[planes[index].offset..end];
        let stride = planes[index].stride.unsigned_abs();
        if plane.len() >= (rows + 1) * stride {
            let last = rows.saturating_sub(2) * stride;
            plane.copy_within(last..last + stride, rows * stride);
        }
    }
}
