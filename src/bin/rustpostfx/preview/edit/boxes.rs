//! Changes an effect's boxes: its regions, which flags can describe, and its tracks, which only a
//! box file can.

use std::ops::RangeInclusive;
use std::sync::Arc;

use frame::time::{SECOND, Time};
use frame::{Edges, Size};

use crate::effect::Effect;
use crate::effect::boxes::{BoxTracks, KeyFrame, MAX_ID, Position, Region, TIME_TOLERANCE};
use crate::parse::MAX_SECONDS;

/// The end of a box that has none. A file's stated length could be too short.
const FOREVER: Time = MAX_SECONDS as Time * SECOND;

#[derive(Clone, Copy, PartialEq)]
pub enum BoxId {
    /// An index into the effect's regions.
    Region(usize),
    Track(u32),
}

/// Prepares the boxes for editing. A preset's become the effect's own regions, which a new one would
/// otherwise replace. All moving boxes become tracks that count time and have an id.
pub fn gather(effect: &mut Effect, size: Size, time_of_frame: impl Fn(i64) -> Time) {
    if let Some(preset) = &effect.preset
        && !effect.has_given_boxes()
    {
        effect.regions = preset.regions_for(size[1]).map(Region::new).collect();
    }
    let from_file = effect.tracks.take();
    let mut keys = Vec::from_iter(from_file.iter().flat_map(|all| all.key_frames()).cloned());
    if from_file.as_deref().is_some_and(BoxTracks::counts_frames) {
        keys.iter_mut()
            .for_each(|key| key.at = time_of_frame(key.at).min(FOREVER));
    }
    let lone = keys.partition_point(|key| key.id.is_none());
    for key in Vec::from_iter(keys.drain(..lone)) {
        add_track(&mut keys, [key]);
    }
    if let Some(followed) = effect.followed.take() {
        for track in followed.tracks.key_frames().chunk_by(|a, b| a.id == b.id) {
            add_track(&mut keys, track.iter().cloned());
        }
    }
    if from_file.is_some() || !keys.is_empty() {
        effect.tracks = Some(Arc::new(BoxTracks::in_time(keys)));
    }
}

/// Appends a track, and returns its new id, which no `--keep-face` can name.
fn add_track(keys: &mut Vec<KeyFrame>, track: impl IntoIterator<Item = KeyFrame>) -> u32 {
    let last_id = keys.last().and_then(|key| key.id).unwrap_or(0);
    let id = last_id.max(MAX_ID) + 1;
    for mut key in track {
        key.id = Some(id);
        keys.push(key);
    }
    id
}

/// The flags that gave the tracks no longer describe them after this.
fn edit_tracks(effect: &mut Effect, edit: impl FnOnce(&mut Vec<KeyFrame>)) {
    let mut keys = Vec::from_iter(
        effect
            .tracks
            .iter()
            .flat_map(|all| all.key_frames())
            .cloned(),
    );
    edit(&mut keys);
    let tracks = BoxTracks::in_time(keys);
    if !effect.hides_faces {
        effect.kept_faces.retain(|&id| tracks.has_id(id));
    }
    effect.tracks = (!tracks.key_frames().is_empty()).then(|| Arc::new(tracks));
    effect.box_path = None;
    effect.anchors.clear();
}

fn edit_track(effect: &mut Effect, id: u32, edit: impl FnOnce(&mut Vec<KeyFrame>)) {
    edit_tracks(effect, |keys| {
        let start = keys.partition_point(|key| key.id < Some(id));
        let mut track = Vec::from_iter(keys.extract_if(start.., |key| key.id == Some(id)));
        edit(&mut track);
        keys.splice(start..start, track);
    });
}

/// The regions, and the tracks that exist at `position`. Later ones are newer.
pub fn all_at(effect: &Effect, position: &Position) -> Vec<BoxId> {
    let tracks = effect
        .tracks
        .iter()
        .flat_map(|tracks| tracks.boxes_at(position));
    let mut ids = Vec::from_iter(tracks.filter_map(|each| each.id));
    ids.sort_unstable();
    let regions = (0..effect.regions.len()).map(BoxId::Region);
    ids.into_iter().map(BoxId::Track).chain(regions).collect()
}

/// Whether it has tracks that no flag describes.
pub fn has_unsaved_tracks(effect: &Effect) -> bool {
    effect.tracks.is_some() && effect.box_path.is_none() && effect.anchors.is_empty()
}

/// Whether a frame's `time` counts as one of these written `times`.
pub fn is_within(times: &RangeInclusive<Time>, time: Time) -> bool {
    (times.start() - TIME_TOLERANCE..=times.end() + TIME_TOLERANCE).contains(&time)
}

impl BoxId {
    /// Where the box is at `time`, or would be if it existed then.
    pub fn edges(self, effect: &Effect, time: Time, size: Size) -> Option<Edges> {
        match self {
            Self::Region(index) => Some(effect.regions.get(index)?.edges(size)),
            Self::Track(id) => Some(effect.tracks.as_ref()?.nearest_box(id, time)?.edges),
        }
    }

    pub fn times(self, effect: &Effect) -> Option<RangeInclusive<Time>> {
        match self {
            Self::Region(index) => Some(times_of(effect.regions.get(index)?)),
            Self::Track(id) => {
                let track = effect.tracks.as_ref()?.track(id);
                Some(track.first()?.at..=track.last()?.at)
            }
        }
    }

    pub fn stands_still(self, effect: &Effect) -> bool {
        let (Self::Track(id), Some(tracks)) = (self, &effect.tracks) else {
            return true;
        };
        tracks
            .track(id)
            .windows(2)
            .all(|pair| pair[0].edges == pair[1].edges)
    }

    /// Changes its edges at all times.
    pub fn reshape(self, effect: &mut Effect, size: Size, change: impl Fn(Edges) -> Edges) {
        match self {
            Self::Region(index) => {
                let region = &mut effect.regions[index];
                region.move_to(change(region.edges(size)));
            }
            Self::Track(id) => edit_track(effect, id, |track| {
                track
                    .iter_mut()
                    .for_each(|key| key.edges = change(key.edges));
            }),
        }
    }

    pub fn remove(self, effect: &mut Effect) {
        match self {
            Self::Region(index) => drop(effect.regions.remove(index)),
            Self::Track(id) => edit_track(effect, id, Vec::clear),
        }
    }

    /// An end before this start is dropped.
    pub fn start_at(self, effect: &mut Effect, time: Time) {
        if let Some(times) = self.times(effect) {
            let end = Some(*times.end()).filter(|&end| end >= time);
            self.set_times(effect, time..=end.unwrap_or(FOREVER));
        }
    }

    /// A start after this end is dropped.
    pub fn end_at(self, effect: &mut Effect, time: Time) {
        if let Some(times) = self.times(effect) {
            let start = Some(*times.start()).filter(|&start| start <= time);
            self.set_times(effect, start.unwrap_or(0)..=time);
        }
    }

    /// Beyond its old times, a moving box stands where it began or ended.
    fn set_times(self, effect: &mut Effect, times: RangeInclusive<Time>) {
        let (start, end) = times.into_inner();
        match (self, effect.tracks.clone()) {
            (Self::Region(index), _) => {
                let region = &mut effect.regions[index];
                region.first = (start > 0).then_some(start);
                region.last = (end < FOREVER).then_some(end);
            }
            (Self::Track(id), Some(tracks)) => edit_track(effect, id, |track| {
                let key_at = |time| {
                    let nearest = tracks.nearest_box(id, time)?;
                    Some(KeyFrame {
                        face_size: nearest.face_size,
                        ..KeyFrame::given(id, time, nearest.edges)
                    })
                };
                track.retain(|key| (start..=end).contains(&key.at));
                track.extend([start, end].into_iter().filter_map(key_at));
                track.sort_by_key(|key| key.at);
                track.dedup_by_key(|key| key.at);
            }),
            (Self::Track(_), None) => {}
        }
    }

    /// Puts the part of `followed` that lies within this box's times in its place. That may be several
    /// tracks, of which it returns the one that exists at `time`.
    pub fn replace_with(
        self,
        effect: &mut Effect,
        followed: &BoxTracks,
        time: Time,
    ) -> Option<Self> {
        let times = self.times(effect)?;
        let mut within = followed.key_frames().to_vec();
        within.retain(|key| is_within(&times, key.at));
        let nearest = within.iter().min_by_key(|key| key.at.abs_diff(time))?.id;
        self.remove(effect);
        let mut chosen = None;
        edit_tracks(effect, |keys| {
            for track in within.chunk_by(|a, b| a.id == b.id) {
                let id = add_track(keys, track.iter().cloned());
                if track[0].id == nearest {
                    chosen = Some(Self::Track(id));
                }
            }
        });
        chosen
    }
}

fn times_of(region: &Region) -> RangeInclusive<Time> {
    region.first.unwrap_or(0)..=region.last.unwrap_or(FOREVER)
}

/// Makes all boxes tracks of whole pixels, as a box file holds them. Returns the new id of `selected`.
pub fn turn_into_tracks(
    effect: &mut Effect,
    size: Size,
    mut selected: Option<BoxId>,
) -> Option<BoxId> {
    let regions = std::mem::take(&mut effect.regions);
    edit_tracks(effect, |keys| {
        for (index, region) in regions.iter().enumerate() {
            let (start, end) = times_of(region).into_inner();
            let mut times = vec![start, end];
            times.dedup();
            let key_at = |&time: &Time| KeyFrame::given(0, time, region.edges(size));
            let id = add_track(keys, times.iter().map(key_at));
            if selected == Some(BoxId::Region(index)) {
                selected = Some(BoxId::Track(id));
            }
        }
        keys.iter_mut()
            .for_each(|key| key.edges = key.edges.rounded_out());
    });
    selected
}
