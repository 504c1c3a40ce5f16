//! The values that each number may take.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::{Settings, nick};

pub const AMOUNT: RangeInclusive<f64> = 0.0..=5.0;
pub const ANGLE: RangeInclusive<f64> = -360.0..=360.0;
pub const BLOCK_SIZE: RangeInclusive<u32> = 1..=1024;
pub const DOWNSAMPLE: RangeInclusive<u32> = 0..=8;
pub const FEATHER: RangeInclusive<f64> = 0.0..=1024.0;
pub const FRACTION: RangeInclusive<f64> = 0.0..=1.0;
pub const GAIN: RangeInclusive<f64> = 0.0..=64.0;
pub const ITERATIONS: RangeInclusive<u32> = 1..=16;
pub const PRE_BLUR: RangeInclusive<f64> = 0.0..=64.0;
pub const RADIUS: RangeInclusive<f64> = 0.0..=1024.0;
pub const SIGMA: RangeInclusive<f64> = 0.0..=1024.0;
pub const SPACING: RangeInclusive<f64> = 0.0..=256.0;
pub const THRESHOLD: RangeInclusive<f64> = 0.0..=8.0;

pub fn check<T>(name: &str, value: T, range: RangeInclusive<T>) -> Result<(), String>
where
    T: PartialOrd + Display,
{
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(format!("{name}={value} is not from {least} to {most}."))
}

impl Settings {
    /// Says which value no plan can be made for, if any.
    pub(crate) fn check(&self) -> Result<(), String> {
        check("sigma", self.sigma, SIGMA)?;
        check("radius", self.radius, RADIUS)?;
        check("spacing", self.spacing, SPACING)?;
        check("iterations", self.iterations, ITERATIONS)?;
        check("downsample", self.downsample, DOWNSAMPLE)?;
        check("spread-x", self.spread[0], FRACTION)?;
        check("spread-y", self.spread[1], FRACTION)?;
        check("amount", self.amount, AMOUNT)?;
        check("block-size", self.block_size, BLOCK_SIZE)?;
        check("gain", self.gain, GAIN)?;
        check("threshold", self.threshold, THRESHOLD)?;
        check("pre-blur", self.pre_blur, PRE_BLUR)?;
        check("angle", self.angle, ANGLE)?;
        check("center-x", self.center[0], FRACTION)?;
        check("center-y", self.center[1], FRACTION)?;
        check("range-sigma", self.range_sigma, FRACTION)?;
        check("low-threshold", self.low_threshold, THRESHOLD)?;
        if let Some((strength, value)) = self.strength()
            && let Some(limit) = strength.limit.filter(|&limit| value > limit)
        {
            return Err(format!(
                "{}={value} is past the limit of {limit} for mode={}.",
                strength.property,
                nick(self.mode)
            ));
        }
        Ok(())
    }
}
