//! zlib decompression with limits on the output size.

use anyhow::{Result, anyhow};
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

/// The limit is fixed, since a flat frame compresses a thousandfold. It is enough for 8K.
pub fn decompress_frame(data: &[u8]) -> Result<Vec<u8>> {
    decompress(data, 256 << 20)
}

pub fn decompress_metadata(data: &[u8]) -> Result<Vec<u8>> {
    decompress(data, (64 << 10) + 32 * data.len())
}

fn decompress(data: &[u8], limit: usize) -> Result<Vec<u8>> {
    decompress_to_vec_zlib_with_limit(data, limit).map_err(|error| match error.status {
        TINFLStatus::HasMoreOutput => {
            anyhow!("A compressed part of the file is past the limit of {limit} bytes.")
        }
        _ => anyhow!("The file is damaged: a compressed part cannot be read."),
    })
}
