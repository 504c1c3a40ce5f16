use crate::{cpu, gpu};

/// Why a frame was not filtered. Each variant holds a sentence that names the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A size, a stride or the length of a slice is wrong.
    #[error("{0}")]
    Frame(String),
    /// A value is outside its range.
    #[error("{0}")]
    Settings(String),
    /// There is no GPU, the frame is too large for it, or it has failed. A filter on the CPU can take over.
    #[error("{0}")]
    Gpu(String),
    /// There is not enough memory, or no thread could be started.
    #[error("{0}")]
    Cpu(String),
}

// These are no `From` implementations, which would make the engines' errors public.
impl Error {
    pub(super) fn of_cpu(error: cpu::Error) -> Self {
        Self::Cpu(error.to_string())
    }

    pub(super) fn of_gpu(error: gpu::Error) -> Self {
        Self::Gpu(error.to_string())
    }
}
