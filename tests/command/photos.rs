//! A phone's folder: HEIC and AVIF photos, and stills from its videos.
