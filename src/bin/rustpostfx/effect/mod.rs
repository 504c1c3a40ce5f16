//! The effect that the flags ask for.

mod element;
mod flags;
mod image;
mod stats;
mod values;

pub use element::Effect;
pub use flags::is_like_a_value;
pub use stats::Stats;
