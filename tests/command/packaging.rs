//! What FFmpeg reads and writes for the command.
