//! A run-length encoded list. Uncompressed audio has millions of equal sample table entries.

use std::iter;

/// A list of values.
#[derive(Clone, Default)]
pub struct Runs<T> {
    pub runs: Vec<Run<T>>,
}

/// A value that is repeated at least once.
#[derive(Clone, Copy)]
pub struct Run<T> {
    pub count: u32,
    pub value: T,
}

impl<T: Copy + PartialEq> Runs<T> {
    pub fn push(&mut self, count: u32, value: T) {
        match self.runs.last_mut() {
            _ if count == 0 => {}
            Some(last) if last.value == value && last.count.checked_add(count).is_some() => {
                last.count += count
            }
            _ => self.runs.push(Run { count, value }),
        }
    }

    pub fn pop(&mut self) -> Option<T> {
        let last = self.runs.pop()?;
        self.push(last.count - 1, last.value);
        Some(last.value)
    }

    /// Returns the value if the list is one run.
    pub fn common_value(&self) -> Option<T> {
        (self.runs.len() == 1).then(|| self.runs[0].value)
    }

    pub fn any(&self, test: impl Fn(T) -> bool) -> bool {
        self.runs.iter().any(|run| test(run.value))
    }

    pub fn count(&self) -> u64 {
        self.runs.iter().map(|run| u64::from(run.count)).sum()
    }

    pub fn values(&self) -> impl Iterator<Item = T> + Clone {
        let repeat = |run: &Run<T>| iter::repeat_n(run.value, run.count as usize);
        self.runs.iter().flat_map(repeat)
    }
}
