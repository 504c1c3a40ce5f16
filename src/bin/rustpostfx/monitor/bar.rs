//! The progress bar of one file.
