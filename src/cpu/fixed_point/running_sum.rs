//! The mean down the columns, from exact sums that slide from one row to the next.

use super::convolve::FRACTION_BITS;
use crate::plan::Window;

/// A window whose weights are equal, except at its two ends.
pub struct RunningSum {
    /// The distance of the ends from the centre.
    pub reach: i32,
    /// Makes a sum fill 16 bits, so that its weight is below one.
    shift: u32,
    /// In 65536ths.
    of_sum: u16,
    of_end: u16,
}

impl RunningSum {
    /// `None` for other windows, and for those that are faster to add up whole.
    pub fn new(window: &Window) -> Option<Self> {
        let [end, ref inner @ .., _] = window.weights[..] else {
            return None;
        };
        (inner.len() > 3 && inner.iter().all(|&weight| weight == inner[0])).then(|| {
            let shift = (u16::MAX / (255 * inner.len() as u16)).ilog2();
            let of_sum =
                (inner[0] * 2_f32.powi((16 + FRACTION_BITS - shift) as i32)).round() as u16;
            Self {
                reach: -window.first,
                shift,
                of_sum,
                of_end: (end * 65536.0).round() as u16,
            }
        })
    }

    #[inline(always)]
    pub fn add(sums: &mut [u16], row: &[u8]) {
        (sums.iter_mut().zip(row)).for_each(|(sum, &code)| *sum += u16::from(code));
    }

    /// `sums` hold the window's rows but the last, and afterwards those of the next window.
    #[inline(always)]
    pub fn slide(&self, [first, last]: [&[u8]; 2], sums: &mut [u16], means: &mut [u16]) {
        let (shift, of_sum, of_end) = (self.shift % 16, self.of_sum, self.of_end);
        let weighted =
            |value: u16, weight: u16| ((u32::from(value) * u32::from(weight)) >> 16) as u16;
        for ((mean, sum), (&first, &last)) in means.iter_mut().zip(sums).zip(first.iter().zip(last))
        {
            let (first, last) = (u16::from(first), u16::from(last));
            let inner = sum.wrapping_sub(first);
            *mean = (weighted(inner << shift, of_sum))
                .wrapping_add(weighted((first + last) << FRACTION_BITS, of_end) + 1);
            *sum = inner.wrapping_add(last);
        }
    }
}
