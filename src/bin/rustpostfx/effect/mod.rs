//! The effect that the flags ask for.

mod element;
mod flags;
mod image;
mod stats;
mod values;

pub use element::Effect;
pub use flags::looks_like_flag_or_value;
pub use stats::Stats;
