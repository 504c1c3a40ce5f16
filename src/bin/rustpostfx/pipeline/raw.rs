//! Converts between video buffers and rows of samples that have no padding.

use anyhow::Result;
use bytemuck::Pod;
use gst_video::prelude::*;
use gst_video::{VideoFrameFlags, VideoFrameRef, VideoInfo, VideoMeta};

/// The samples of a plane, without padding.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Extent {
    row_bytes: usize,
    rows: usize,
}

fn planes(info: &VideoInfo) -> impl Iterator<Item = Extent> {
    (0..info.n_planes()).map(|plane| {
        let components = (0..info.n_components() as u8).filter(|&c| info.comp_plane(c) == plane);
        let extents = components.map(|c| Extent {
            row_bytes: info.comp_pstride(c) as usize * info.comp_width(c) as usize,
            rows: info.comp_height(c) as usize,
        });
        extents.max().unwrap_or_default()
    })
}

pub fn size_without_padding(info: &VideoInfo) -> usize {
    planes(info).map(|plane| plane.row_bytes * plane.rows).sum()
}

/// Adds a video meta if the frame's rows lack the padding that GStreamer's default strides have.
pub fn add_video_meta(frame: &mut gst::BufferRef, info: &VideoInfo) {
    let mut offsets = Vec::new();
    let mut strides = Vec::new();
    let mut size = 0;
    for Extent { row_bytes, rows } in planes(info) {
        offsets.push(size);
        strides.push(row_bytes as i32);
        size += row_bytes * rows;
    }
    if frame.size() == size && size < info.size() {
        // If this fails, the filter reports the buffer as too small.
        let _ = VideoMeta::add_full(
            frame,
            VideoFrameFlags::empty(),
            info.format(),
            info.width(),
            info.height(),
            &offsets,
            &strides,
        );
    }
}

/// Copies an image of one plane into a buffer with the default stride.
pub fn buffer_from_rows(info: &VideoInfo, samples: &[u8]) -> gst::Buffer {
    let row = samples.len() / info.height() as usize;
    let stride = info.stride()[0] as usize;
    let mut padded = vec![0; info.size()];
    for (to, from) in padded.chunks_mut(stride).zip(samples.chunks(row)) {
        to[..row].copy_from_slice(from);
    }
    gst::Buffer::from_mut_slice(padded)
}

pub fn rows_of<T: Pod>(info: &VideoInfo, buffer: &gst::BufferRef) -> Result<Vec<T>> {
    let frame = VideoFrameRef::from_buffer_ref_readable(buffer, info)?;
    let mut samples = Vec::with_capacity(size_without_padding(info) / size_of::<T>());
    for (plane, Extent { row_bytes, rows }) in planes(info).enumerate() {
        let data = frame.plane_data(plane as u32)?;
        let stride = frame.plane_stride()[plane];
        for padded in data.chunks(stride as usize).take(rows) {
            samples.extend_from_slice(bytemuck::cast_slice(&padded[..row_bytes]));
        }
    }
    Ok(samples)
}
