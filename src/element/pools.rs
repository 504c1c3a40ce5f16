//! Buffers of ordinary memory, which the GPU can import once and use many times.

use gst::prelude::*;
use gst_video::{VideoBufferPool, VideoInfo, VideoMeta};

use super::allocator::{PageAllocator, page_aligned};

/// What the allocation queries on both sides have settled.
#[derive(Default)]
pub struct Allocation {
    pub downstream_takes_video_meta: bool,
    /// The buffers that downstream holds at once.
    downstream_needs: u32,
    /// The fewest that upstream has been asked to spare for downstream under the present caps. A
    /// pool that is in use, such as a camera's, cannot grow on a later answer.
    upstream_spares: Option<u32>,
}

impl Allocation {
    /// Answers upstream, which should have `held` buffers more than it needs itself, and those for
    /// downstream too if its buffers `may_pass`.
    pub fn propose(
        &mut self,
        query: &mut gst::query::Allocation,
        held: u32,
        may_pass: bool,
    ) -> Result<(), glib::BoolError> {
        let spare = if may_pass { self.downstream_needs } else { 0 };
        self.upstream_spares = Some(spare.min(self.upstream_spares.unwrap_or(spare)));
        // A video pool would offer padding. FFmpeg's decoders then work in its buffers, and on
        // GStreamer 1.22 send a copy of each frame in new memory, which cannot stay imported.
        let pool = gst::BufferPool::new();
        let size = configure(&pool, &caps_of(query)?, false)?;
        let least = held.saturating_add(spare);
        query.add_allocation_pool(query.need_pool().then_some(&pool), size, least, 0);
        query.add_allocation_param(Some(&PageAllocator::new()), Default::default());
        query.add_allocation_meta::<VideoMeta>(None);
        Ok(())
    }

    /// Puts a pool of our own in place of downstream's, whose memory the GPU can seldom reach. It
    /// has no maximum, so it never blocks, and its frames have the default planes.
    pub fn decide(&mut self, query: &mut gst::query::Allocation) -> Result<(), glib::BoolError> {
        self.downstream_takes_video_meta = query.find_allocation_meta::<VideoMeta>().is_some();
        let needs = query.allocation_pools().map(|(_, _, least, _)| least).max();
        self.downstream_needs = needs.unwrap_or(0);
        let pool = VideoBufferPool::new().upcast();
        let size = configure(&pool, &caps_of(query)?, self.downstream_takes_video_meta)?;
        match needs {
            None => query.add_allocation_pool(Some(&pool), size, 0, 0),
            Some(_) => query.set_nth_allocation_pool(0, Some(&pool), size, 0, 0),
        }
        Ok(())
    }

    /// Upstream makes a new pool for new caps.
    pub fn forget_upstream(&mut self) {
        self.upstream_spares = None;
    }

    /// Whether downstream may hold upstream's buffers, and not leave it with none.
    pub fn lets_buffers_pass(&self) -> bool {
        (self.upstream_spares).is_none_or(|spare| spare >= self.downstream_needs)
    }
}

pub fn new_buffer(info: &VideoInfo) -> gst::Buffer {
    let params = page_aligned(&Default::default());
    let memory = gst::Memory::with_size_and_params(info.size(), &params);
    gst::Buffer::from_iter([memory])
}

/// An active pool with no maximum.
pub fn scratch(info: &VideoInfo) -> Result<gst::BufferPool, glib::BoolError> {
    let pool = gst::BufferPool::new();
    configure(&pool, &info.to_caps()?, false)?;
    pool.set_active(true)?;
    Ok(pool)
}

fn caps_of(query: &gst::query::Allocation) -> Result<gst::Caps, glib::BoolError> {
    (query.get_owned().0).ok_or_else(|| glib::bool_error!("The query has no caps"))
}

/// Gives the size of its buffers.
fn configure(
    pool: &gst::BufferPool,
    caps: &gst::Caps,
    with_meta: bool,
) -> Result<u32, glib::BoolError> {
    let size = u32::try_from(VideoInfo::from_caps(caps)?.size())
        .map_err(|_| glib::bool_error!("The frame is too large for a pool"))?;
    let mut config = pool.config();
    config.set_params(Some(caps), size, 0, 0);
    config.set_allocator(Some(&PageAllocator::new()), None);
    if with_meta {
        config.add_option(gst_video::BUFFER_POOL_OPTION_VIDEO_META);
    }
    pool.set_config(config)?;
    Ok(size)
}
