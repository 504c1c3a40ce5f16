//! Pools of system memory, which the GPU can import once and use many times.

use gst::prelude::*;
use gst_video::{VideoBufferPool, VideoInfo, VideoMeta};

use super::caps::has_gl_memory;
use crate::elements::buffers::{PageAllocator, UnpaddedPool};
use crate::elements::gl;

/// What the allocation queries on both sides have settled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allocation {
    downstream_takes_video_meta: bool,
    /// How many buffers downstream holds at once.
    downstream_min_buffers: u32,
    /// The fewest buffers that upstream was asked to add for downstream under the current caps. A
    /// pool that is in use, such as a camera's, cannot grow when a later answer asks for more.
    upstream_extra_buffers: Option<u32>,
}

impl Allocation {
    /// Answers upstream's query. It asks for the buffers that the element holds, and for those
    /// that downstream holds if they may be upstream's.
    pub fn propose(
        &mut self,
        query: &mut gst::query::Allocation,
        held: u32,
        may_pass_through: bool,
    ) -> Result<(), glib::BoolError> {
        let extra = if may_pass_through {
            self.downstream_min_buffers
        } else {
            0
        };
        self.upstream_extra_buffers = Some(extra.min(self.upstream_extra_buffers.unwrap_or(extra)));
        let (caps, min) = (caps_of(query)?, held.saturating_add(extra));
        query.add_allocation_meta::<VideoMeta>(None);
        if has_gl_memory(&caps) {
            // Upstream has the context, and makes its own pool.
            query.add_allocation_pool(
                gst::BufferPool::NONE,
                VideoInfo::from_caps(&caps)?.size() as u32,
                min,
                0,
            );
            gl::ask_for_sync_meta(query);
            return Ok(());
        }
        let pool = UnpaddedPool::new().upcast();
        let size = configure(&pool, &caps, false)?;
        query.add_allocation_pool(query.need_pool().then_some(&pool), size, min, 0);
        query.add_allocation_param(Some(&PageAllocator::new()), Default::default());
        Ok(())
    }

    /// Puts a pool of our own in place of downstream's, whose memory can seldom be imported. It
    /// has no maximum, so it never blocks, and its frames have the default planes.
    pub fn decide(&mut self, query: &mut gst::query::Allocation) -> Result<(), glib::BoolError> {
        self.downstream_takes_video_meta = query.find_allocation_meta::<VideoMeta>().is_some();
        let min_buffers = query.allocation_pools().map(|(_, _, min, _)| min).max();
        self.downstream_min_buffers = min_buffers.unwrap_or(0);
        let pool = VideoBufferPool::new().upcast();
        let size = configure(&pool, &caps_of(query)?, self.downstream_takes_video_meta)?;
        match min_buffers {
            None => query.add_allocation_pool(Some(&pool), size, 0, 0),
            Some(_) => query.set_nth_allocation_pool(0, Some(&pool), size, 0, 0),
        }
        Ok(())
    }

    /// Upstream makes a new pool for new caps.
    pub fn forget_upstream(&mut self) {
        self.upstream_extra_buffers = None;
    }

    /// Whether downstream can read an input buffer, and hold it without starving upstream.
    pub fn allows_passthrough(&self, has_default_planes: bool) -> bool {
        (has_default_planes || self.downstream_takes_video_meta)
            && (self.upstream_extra_buffers)
                .is_none_or(|extra| extra >= self.downstream_min_buffers)
    }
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

/// Returns the size of its buffers.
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
