//! Matroska for a pipe.
