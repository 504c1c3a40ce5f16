//! How long frames have recently taken to filter.

use std::collections::VecDeque;

use gst::ClockTime;

const HISTORY_LENGTH: usize = 5;

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub submit: ClockTime,
    pub wait: ClockTime,
}

#[derive(Default)]
pub struct Costs(VecDeque<Cost>);

impl Costs {
    pub fn record(&mut self, cost: Cost) {
        self.0.truncate(HISTORY_LENGTH - 1);
        self.0.push_front(cost);
    }

    pub fn is_full(&self) -> bool {
        self.0.len() == HISTORY_LENGTH
    }

    /// The median time between results with `depth` frames in flight. It needs two frames,
    /// because the first includes one-time setup.
    pub fn per_frame(&self, depth: u32) -> Option<ClockTime> {
        let time = |cost: &Cost| match depth {
            1 => cost.submit + cost.wait,
            _ => cost.submit.max(cost.wait),
        };
        let mut times: Vec<ClockTime> = self.0.iter().map(time).collect();
        times.sort_unstable();
        (times.len() > 1).then(|| times[(times.len() - 1) / 2])
    }
}
