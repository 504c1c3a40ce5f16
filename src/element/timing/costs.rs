//! How long frames have lately taken to filter.

use std::collections::VecDeque;

use gst::ClockTime;

const REMEMBERED: usize = 5;

#[derive(Clone, Copy)]
pub struct Cost {
    pub to_submit: ClockTime,
    pub to_land: ClockTime,
}

#[derive(Default)]
pub struct Costs(VecDeque<Cost>);

impl Costs {
    pub fn record(&mut self, cost: Cost) {
        self.0.truncate(REMEMBERED - 1);
        self.0.push_front(cost);
    }

    /// The usual time between results with `depth` frames in flight. One frame alone says
    /// nothing, because the first sets everything up.
    pub fn per_frame(&self, depth: u32) -> Option<ClockTime> {
        let time = |cost: &Cost| match depth {
            1 => cost.to_submit + cost.to_land,
            _ => cost.to_submit.max(cost.to_land),
        };
        let mut times: Vec<ClockTime> = self.0.iter().map(time).collect();
        times.sort_unstable();
        (times.len() > 1).then(|| times[(times.len() - 1) / 2])
    }
}
