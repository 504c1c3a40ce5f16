//! Uncompressed video.

use gst_video::{VideoFrameFlags, VideoInfo, VideoMeta};

/// Adds a video meta if the frame's rows lack the padding that GStreamer's default strides have.
pub fn add_video_meta(frame: &mut gst::BufferRef, info: &VideoInfo) {
    let (mut offsets, mut strides, mut size) = (Vec::new(), Vec::new(), 0);
    for plane in 0..info.n_planes() {
        let components = (0..info.n_components() as u8).filter(|&c| info.comp_plane(c) == plane);
        let extent = |c| {
            (
                info.comp_pstride(c) * info.comp_width(c) as i32,
                info.comp_height(c),
            )
        };
        let (stride, rows) = components.map(extent).max().unwrap_or_default();
        offsets.push(size);
        strides.push(stride);
        size += stride as usize * rows as usize;
    }
    if frame.size() == size && size < info.size() {
        let (flags, format) = (VideoFrameFlags::empty(), info.format());
        // If this fails, the filter reports the buffer as too small.
        let _ = VideoMeta::add_full(
            frame,
            flags,
            format,
            info.width(),
            info.height(),
            &offsets,
            &strides,
        );
    }
}
