//! A few rows that a stage keeps from one batch to the next.

use std::collections::VecDeque;

/// Rows that a stage has prepared for its own use, with the most recently used last.
#[derive(Default)]
pub struct RowCache(VecDeque<(usize, Vec<i16>)>);

impl RowCache {
    /// Two rows of the mask image for each of two readers, which may be at different rows.
    const CAPACITY: usize = 4;

    /// `prepare` appends the values of a row that is missing.
    #[inline(always)]
    pub fn get(&mut self, rows: [usize; 2], prepare: impl Fn(usize, &mut Vec<i16>)) -> [&[i16]; 2] {
        for row in rows {
            let found = self.0.iter().position(|&(cached, _)| cached == row);
            let evicted = (self.0.len() == Self::CAPACITY).then_some(0);
            let entry = found.or(evicted).and_then(|index| self.0.remove(index));
            let (_, mut values) = entry.unwrap_or_default();
            if found.is_none() {
                values.clear();
                prepare(row, &mut values);
            }
            self.0.push_back((row, values));
        }
        let last = self.0.len() - 1;
        [last - usize::from(rows[0] != rows[1]), last].map(|index| &self.0[index].1[..])
    }
}
