//! What must not reach an output: any image that was not filtered, and on request the place of the
//! recording. Each container applies these rules to its own structures.

pub mod hidden_images;
pub mod location;
pub mod tracks;
pub mod xiph;
