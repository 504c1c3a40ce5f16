//! Frame rates.

use frame::time::Time;

/// Frames a second.
#[derive(Clone, Copy)]
pub struct Rate(pub gst::Fraction);

impl Rate {
    /// Picks a plausible rate, since encoders derive their level and key frame interval from it.
    /// MPEG-4 allows only 16 bits for the numerator.
    pub fn constant(stated: gst::Fraction) -> Self {
        let rate = Self(stated).per_second();
        Self(match stated.numer() {
            _ if !(1.0..=500.0).contains(&rate) => 30.into(),
            ..=0xffff => stated,
            _ => (rate.round() as i32).into(),
        })
    }

    pub fn per_second(self) -> f64 {
        f64::from(self.0.numer()) / f64::from(self.0.denom())
    }

    pub fn time_of(self, number: u64) -> gst::ClockTime {
        gst::ClockTime::from_nseconds((number as f64 * 1e9 / self.per_second()).round() as u64)
    }

    pub fn frame_duration(self) -> Time {
        self.time_of(1).nseconds() as Time
    }

    pub fn number_at(self, time: gst::ClockTime) -> u64 {
        (time.seconds_f64() * self.per_second()).round() as u64
    }
}
