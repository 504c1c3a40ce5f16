//! Buffers of ordinary memory, which the GPU can import once and use many times.

use gst::prelude::*;
use gst_video::{VideoBufferPool, VideoInfo, VideoMeta};

/// Frames that start on a page cross the bus in whole cache lines.
const PAGE_MASK: usize = 4095;

fn page_aligned() -> gst::AllocationParams {
    gst::AllocationParams::new(gst::MemoryFlags::empty(), PAGE_MASK, 0, 0)
}

pub fn new_buffer(info: &VideoInfo) -> gst::Buffer {
    let memory = gst::Memory::with_size_and_params(info.size(), &page_aligned());
    gst::Buffer::from_iter([memory])
}

/// An active pool with no maximum.
pub fn scratch(info: &VideoInfo) -> Result<gst::BufferPool, glib::BoolError> {
    let (pool, _) = new_pool(&info.to_caps()?, false)?;
    pool.set_active(true)?;
    Ok(pool.upcast())
}

/// Answers upstream, which should have `held` buffers more than it needs itself.
pub fn propose(query: &mut gst::query::Allocation, held: u32) -> Result<(), glib::BoolError> {
    let (pool, size) = new_pool(&caps_of(query)?, false)?;
    query.add_allocation_pool(query.need_pool().then_some(&pool), size, held, 0);
    query.add_allocation_param(gst::Allocator::NONE, page_aligned());
    query.add_allocation_meta::<VideoMeta>(None);
    Ok(())
}

/// Puts a pool of our own in place of downstream's, whose memory the GPU can seldom reach. It
/// has no maximum, so it never blocks, and its frames have the default planes.
pub fn decide(query: &mut gst::query::Allocation) -> Result<(), glib::BoolError> {
    let (pool, size) = new_pool(&caps_of(query)?, takes_video_meta(query))?;
    if query.allocation_pools().len() == 0 {
        query.add_allocation_pool(Some(&pool), size, 0, 0);
    } else {
        query.set_nth_allocation_pool(0, Some(&pool), size, 0, 0);
    }
    Ok(())
}

pub fn takes_video_meta(query: &gst::query::Allocation) -> bool {
    query.find_allocation_meta::<VideoMeta>().is_some()
}

fn caps_of(query: &gst::query::Allocation) -> Result<gst::Caps, glib::BoolError> {
    (query.get_owned().0).ok_or_else(|| glib::bool_error!("The query has no caps"))
}

fn new_pool(caps: &gst::Caps, with_meta: bool) -> Result<(VideoBufferPool, u32), glib::BoolError> {
    let size = u32::try_from(VideoInfo::from_caps(caps)?.size())
        .map_err(|_| glib::bool_error!("The frame is too large for a pool"))?;
    let pool = VideoBufferPool::new();
    let mut config = pool.config();
    config.set_params(Some(caps), size, 0, 0);
    config.set_allocator(gst::Allocator::NONE, Some(&page_aligned()));
    if with_meta {
        config.add_option(gst_video::BUFFER_POOL_OPTION_VIDEO_META);
    }
    pool.set_config(config)?;
    Ok((pool, size))
}
