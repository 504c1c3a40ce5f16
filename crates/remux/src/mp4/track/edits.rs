//! Edit lists: which parts of a track's media play, and when.

use std::ops::Range;

use anyhow::Result;

use crate::fields::Fields;
use crate::mp4::atom::Atom;
use crate::track::clock::{Clock, Edit};

#[derive(Clone, Copy)]
struct EditRow {
    /// The duration, in the movie's timescale.
    duration: u64,
    /// The start, in the media's timescale. `None` is an empty edit.
    media_time: Option<i64>,
    rate: u32,
}

/// An `elst` box. Without any edits, the whole media plays once.
#[derive(Clone)]
pub struct EditList {
    list: Vec<EditRow>,
    movie_scale: u64,
    pub media_scale: u64,
}

impl EditList {
    const NORMAL_RATE: u32 = 1 << 16;

    pub fn read(trak: &Atom, movie_scale: u64, media_scale: u64) -> Result<Self> {
        let mut list = Vec::new();
        if let Ok(elst) = trak.get(&[b"edts", b"elst"]) {
            let size = elst.time_size();
            for row in elst.rows(2 * size + 4)? {
                let media_time = row.number(size, size)?;
                list.push(EditRow {
                    duration: row.number(0, size)?,
                    media_time: (media_time >> (8 * size - 1) == 0).then_some(media_time as i64),
                    rate: row.number(2 * size, 4)? as u32,
                });
            }
        }
        Ok(Self {
            list,
            movie_scale,
            media_scale,
        })
    }

    pub fn has_multiple_edits(&self) -> bool {
        let shown = self.list.iter().filter(|edit| edit.media_time.is_some());
        shown.count() > 1
    }

    pub fn clear(&mut self) {
        self.list.clear();
    }

    fn to_movie_units(&self, span: i64) -> u64 {
        let scaled = span.max(0) as u128 * u128::from(self.movie_scale);
        scaled.div_ceil(self.media_scale.into()) as u64
    }

    /// Adjusts the edits after the media in `span` has moved by `shift`, so that it is still
    /// presented at the same movie time.
    pub fn shift_media(&mut self, span: Range<i64>, shift: i64) {
        if self.list.is_empty() && shift != 0 {
            self.list.push(EditRow {
                duration: 0,
                media_time: Some(0),
                rate: Self::NORMAL_RATE,
            });
        }
        for mut edit in std::mem::take(&mut self.list) {
            if let Some(mut time) = edit.media_time {
                // A fragmented file writes a duration of 0, since its length is not yet known.
                if edit.duration == 0 {
                    edit.duration = self.to_movie_units(span.end.saturating_sub(time));
                }
                if time < span.start && shift != 0 {
                    let duration = self.to_movie_units(span.start - time).min(edit.duration);
                    self.list.push(EditRow {
                        duration,
                        media_time: None,
                        ..edit
                    });
                    time = span.start;
                    edit.duration -= duration;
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
        self.list.retain(|edit| edit.duration > 0);
    }

    /// Returns a clock with the origin at the movie's time 0. `timestamps` are those of all frames,
    /// in ascending order.
    pub fn clock(&self, timestamps: &[i64]) -> Clock {
        let count_before = |edge| timestamps.partition_point(|&time| time < edge) as u64;
        let movie = Clock::new([1, self.movie_scale]);
        let mut clock = Clock::new([1, self.media_scale]);
        let mut edits = Vec::new();
        let mut start = 0i64;
        let mut frames_before = 0;
        for edit in &self.list {
            if let Some(first) = edit.media_time {
                let scaled = u128::from(edit.duration) * u128::from(self.media_scale);
                let length = match edit.duration {
                    0 if self.list.len() == 1 => i64::MAX,
                    _ => (scaled / u128::from(self.movie_scale.max(1))).min(1 << 62) as i64,
                };
                let end = first.saturating_add(length);
                edits.push(Edit {
                    timestamps: first..end,
                    offset: movie.to_time(start) - clock.to_time(first),
                    frames_before,
                });
                frames_before += count_before(end) - count_before(first);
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
        let total = durations.reduce(u64::saturating_add);
        total.unwrap_or(self.to_movie_units(media_duration as i64))
    }

    pub fn to_atom(&self) -> Option<Atom> {
        let times = |edit: &EditRow| [edit.duration as i64, edit.media_time.unwrap_or(-1)];
        let mut all_times = self.list.iter().flat_map(times);
        let is_wide = all_times.any(|time| i32::try_from(time).is_err());
        let rows = self.list.iter().map(|edit| {
            let [duration, time] = times(edit).map(i64::to_be_bytes);
            let start = if is_wide { 0 } else { 4 };
            [&duration[start..], &time[start..], &edit.rate.to_be_bytes()].concat()
        });
        let elst = Atom::table(b"elst", is_wide.into(), rows);
        (!self.list.is_empty()).then(|| Atom::parent(b"edts", &[elst]))
    }
}
