//! A run-length encoded list. Uncompressed audio has millions of equal sample table entries.

use std::iter;

#[derive(Clone)]
pub struct Runs<T>(Vec<(u32, T)>);

impl<T> Default for Runs<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + PartialEq> Runs<T> {
    pub fn push(&mut self, count: u32, value: T) {
        match self.0.last_mut() {
            _ if count == 0 => {}
            Some((run, last)) if *last == value && run.checked_add(count).is_some() => {
                *run += count
            }
            _ => self.0.push((count, value)),
        }
    }

    pub fn pop(&mut self) -> Option<T> {
        let (count, value) = self.0.pop()?;
        self.push(count - 1, value);
        Some(value)
    }

    pub fn runs(&self) -> &[(u32, T)] {
        &self.0
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|&(count, _)| u64::from(count)).sum()
    }

    pub fn values(&self) -> impl Iterator<Item = T> + Clone {
        (self.0.iter()).flat_map(|&(count, value)| iter::repeat_n(value, count as usize))
    }
}

impl<T: Copy + PartialEq> FromIterator<T> for Runs<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut runs = Self::default();
        values.into_iter().for_each(|value| runs.push(1, value));
        runs
    }
}
