//! Edit lists: which parts of a track's media play, and when.

use anyhow::Result;

use super::atom::Atom;
use crate::clock;
use crate::clock::Clock;
use crate::fields::Fields;

#[derive(Clone, Copy)]
struct Edit {
    /// The duration, in the movie's timescale.
    duration: u64,
    /// The start, in the media's timescale. `None` is an empty edit.
    media_time: Option<i64>,
    rate: u32,
}

#[derive(Clone)]
pub struct Edits {
    list: Vec<Edit>,
    /// The timescales of the movie and of the media.
    scales: [u64; 2],
}

impl Edits {
    const NORMAL_RATE: u32 = 1 << 16;

    pub fn read(trak: &Atom, scales: [u64; 2]) -> Result<Self> {
        let mut list = Vec::new();
        if let Ok(elst) = trak.get(&[b"edts", b"elst"]) {
            let size = elst.time_size();
            for row in elst.rows(2 * size + 4)? {
                let media_time = row.number(size, size)?;
                list.push(Edit {
                    duration: row.number(0, size)?,
                    media_time: (media_time >> (8 * size - 1) == 0).then_some(media_time as i64),
                    rate: row.number(2 * size, 4)? as u32,
                });
            }
        }
        Ok(Self { list, scales })
    }

    pub fn has_multiple_edits(&self) -> bool {
        (self.list.iter().filter_map(|edit| edit.media_time).nth(1)).is_some()
    }

    pub fn clear(&mut self) {
        self.list.clear();
    }

    fn to_movie_units(&self, span: i64) -> u64 {
        let [movie, track] = self.scales.map(u128::from);
        (span.max(0) as u128 * movie).div_ceil(track) as u64
    }

    /// Adjusts the edits after the media between `first` and `end` has moved by `shift`, so that it
    /// is still presented at the same movie time.
    pub fn shift_media(&mut self, [first, end]: [i64; 2], shift: i64) {
        if self.list.is_empty() && shift != 0 {
            self.list.push(Edit {
                duration: 0,
                media_time: Some(0),
                rate: Self::NORMAL_RATE,
            });
        }
        for mut edit in std::mem::take(&mut self.list) {
            if let Some(mut time) = edit.media_time {
                // A fragmented file writes a duration of 0, since its length is not known in
                // advance.
                if edit.duration == 0 {
                    edit.duration = self.to_movie_units(end.saturating_sub(time));
                }
                if time < first && shift != 0 {
                    let duration = self.to_movie_units(first - time).min(edit.duration);
                    self.list.push(Edit {
                        duration,
                        media_time: None,
                        ..edit
                    });
                    (time, edit.duration) = (first, edit.duration - duration);
                }
                edit.media_time = Some(time.saturating_add(shift));
            }
            self.list.push(edit);
        }
    }

    /// Moves each edit's start in the media.
    pub fn map_media_times(&mut self, moved: impl Fn(i64) -> i64) {
        for edit in &mut self.list {
            edit.media_time = edit.media_time.map(&moved);
        }
    }

    pub fn has_normal_rate(&self) -> bool {
        self.list.iter().all(|edit| edit.rate == Self::NORMAL_RATE)
    }

    /// Shortens the edits that reach past `end`, the end of the media.
    pub fn truncate(&mut self, end: i64) {
        for index in 0..self.list.len() {
            if let Some(time) = self.list[index].media_time {
                let rest = self.to_movie_units(end.saturating_sub(time));
                self.list[index].duration = self.list[index].duration.min(rest);
            }
        }
        (self.list).retain(|edit| edit.duration > 0);
    }

    /// Returns a clock with the origin at the movie's time 0. `timestamps` are those of all frames,
    /// in ascending order.
    pub fn clock(&self, timestamps: &[i64]) -> Clock {
        let [movie, mut clock] = self.scales.map(|scale| Clock::new([1, scale]));
        let (mut edits, mut start, mut frames_before) = (Vec::new(), 0i64, 0);
        for edit in &self.list {
            if let Some(first) = edit.media_time {
                let [movie_scale, scale] = self.scales.map(u128::from);
                let length = match u128::from(edit.duration) {
                    0 if self.list.len() == 1 => i64::MAX,
                    duration => (duration * scale / movie_scale.max(1)).min(1 << 62) as i64,
                };
                let shown = first..first.saturating_add(length);
                let [from, to] = [shown.start, shown.end]
                    .map(|edge| timestamps.partition_point(|&time| time < edge) as u64);
                edits.push(clock::Edit {
                    timestamps: shown,
                    offset: movie.to_time(start) - clock.to_time(first),
                    frames_before,
                });
                frames_before += to - from;
            }
            start = start.saturating_add_unsigned(edit.duration);
        }
        if !edits.is_empty() {
            clock.edits = edits;
        }
        clock
    }

    /// Returns the track's duration in the movie's timescale.
    pub fn duration(&self, media_duration: u64) -> u64 {
        let durations = self.list.iter().map(|edit| edit.duration);
        (durations.reduce(u64::saturating_add))
            .unwrap_or(self.to_movie_units(media_duration as i64))
    }

    pub fn to_atom(&self) -> Option<Atom> {
        let times = |edit: &Edit| [edit.duration as i64, edit.media_time.unwrap_or(-1)];
        let is_wide = self
            .list
            .iter()
            .flat_map(times)
            .any(|time| i32::try_from(time).is_err());
        let rows = self.list.iter().map(|edit| {
            let [duration, time] = times(edit).map(i64::to_be_bytes);
            let start = if is_wide { 0 } else { 4 };
            [&duration[start..], &time[start..], &edit.rate.to_be_bytes()].concat()
        });
        let elst = Atom::table(b"elst", is_wide.into(), rows);
        (!self.list.is_empty()).then(|| Atom::parent(b"edts", &[elst]))
    }
}
