//! Checks, crops, converts and allocates video buffers, for any element.

mod allocator;
pub mod convert;
pub mod crop;
mod input;
pub mod planes;
mod pool;
mod reader;

pub use allocator::{PageAllocator, new_buffer};
pub use input::Input;
pub use pool::UnpaddedPool;
pub use reader::FrameReader;
