#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The filter's threads could not be started: {0}. Lower n-threads.")]
    Threads(#[from] rayon::ThreadPoolBuildError),

    #[error("There is not enough memory to filter this frame.")]
    OutOfMemory,
}

/// A vector of zeros, or an error where `vec!` would abort the process.
pub(super) fn allocate<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>, Error> {
    bytemuck::try_zeroed_vec(length).map_err(|()| Error::OutOfMemory)
}
