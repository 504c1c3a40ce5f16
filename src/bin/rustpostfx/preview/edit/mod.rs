//! Changes the running effects as the keys and the mouse say.
//!
//! The [`Editor`] has [`Controls`] for each effect, and works on one effect and one of its boxes
//! at a time. `boxes` changes those, and `flags` describes the result for the other subcommands.

mod boxes;
mod controls;
mod drag;
mod flags;
mod following;

use std::io::{self, Write};
use std::mem;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use boxes::BoxId;
use controls::Controls;
use drag::{Drag, Hold};
pub use flags::SharedFlags;
use following::Following;
use frame::PerAxis;
use frame::time::{self, Time};

use super::keys::Edit;
use super::playback::SourceFrame;
use super::playhead::Playhead;
use super::print_line;
use super::scene::{Outline, clock};
use super::source::SourceKind;
use crate::effect::boxes::{Anchor, Region, TIME_TOLERANCE};
use crate::effect::{Effect, Stage};
use crate::job;

const FOLLOWING: &str = "Following the box through the video…";

pub struct Editor {
    effects: Vec<Controls>,
    /// The index of the effect that is being edited.
    current: usize,
    /// One of its boxes.
    selected: Option<BoxId>,
    drag: Option<Drag>,
    /// While this runs, nothing else may change the boxes.
    following: Option<Following>,
    shared_flags: SharedFlags,
    /// The one that is shown.
    file: Option<PathBuf>,
    /// For each effect, the box file that it has been saved in. Only those are ever replaced.
    saved_as: Vec<Option<PathBuf>>,
    has_gathered_tracks: bool,
    has_finished_change: bool,
    /// The answer to the last key, for the window.
    pub notice: Option<String>,
}

impl Editor {
    pub fn new(
        effects: Vec<Effect>,
        stages: Vec<Stage>,
        shared_flags: SharedFlags,
        file: Option<PathBuf>,
    ) -> Self {
        let pairs = effects.into_iter().zip(stages);
        let effects = Vec::from_iter(pairs.map(|(effect, stage)| Controls::new(effect, stage)));
        Self {
            saved_as: vec![None; effects.len()],
            effects,
            current: 0,
            selected: None,
            drag: None,
            following: None,
            shared_flags,
            file,
            has_gathered_tracks: false,
            has_finished_change: false,
            notice: None,
        }
    }

    pub fn current(&self) -> &Controls {
        &self.effects[self.current]
    }

    fn effect(&self) -> &Effect {
        &self.current().effect
    }

    fn change_boxes<T>(&mut self, change: impl FnOnce(&mut Effect) -> T) -> T {
        let controls = &mut self.effects[self.current];
        let result = change(&mut controls.effect);
        controls.apply_boxes();
        result
    }

    /// Does what has been waiting for a first frame, or for another thread.
    pub fn update(&mut self, playhead: &Playhead, frame: &SourceFrame) {
        if !mem::replace(&mut self.has_gathered_tracks, true) {
            for controls in &mut self.effects {
                boxes::gather_tracks(&mut controls.effect, |frame| playhead.time_of_frame(frame));
                controls.apply_boxes();
            }
        }
        if let Some(following) = self.following.take_if(|each| each.is_finished()) {
            match self.change_boxes(|effect| following.finish(effect)) {
                Ok(summary) => {
                    self.notice = Some(summary);
                    let present = boxes::all_at(self.effect(), &frame.position);
                    self.selected = present
                        .into_iter()
                        .rfind(|id| matches!(id, BoxId::Track(_)));
                    self.has_finished_change = true;
                }
                Err(error) => self.report(&error),
            }
        } else if self.following.is_some() {
            self.notice = Some(FOLLOWING.into());
        }
    }

    /// Whether the flags have changed since the last call, other than in the middle of a drag.
    pub fn take_finished_change(&mut self) -> bool {
        mem::take(&mut self.has_finished_change)
    }

    pub fn apply(&mut self, edit: Edit, frame: &SourceFrame, source: SourceKind) {
        match self.try_to_apply(edit, frame, source) {
            Ok(()) => self.has_finished_change |= !matches!(edit, Edit::Save | Edit::FollowBox),
            Err(error) => self.report(&error),
        }
    }

    fn report(&mut self, error: &anyhow::Error) {
        print_line(&format!("warning: {error:#}"));
        self.notice = Some(format!("{error:#}"));
    }

    fn try_to_apply(&mut self, edit: Edit, frame: &SourceFrame, source: SourceKind) -> Result<()> {
        // The flags and the box file need no more than milliseconds.
        let now = time::from_seconds(time::seconds(frame.position.time.max(0)));
        let controls = &mut self.effects[self.current];
        match edit {
            Edit::SwitchMode(distance) => controls.switch_mode(distance),
            Edit::Stronger => controls.change_strength(true),
            Edit::Weaker => controls.change_strength(false),
            _ if self.following.is_some() => bail!("Wait until the box has been followed."),
            Edit::NextEffect => {
                ensure!(
                    self.effects.len() > 1,
                    "There is one effect. --then adds more."
                );
                self.current = (self.current + 1) % self.effects.len();
                self.selected = None;
            }
            Edit::Save => self.save(frame)?,
            Edit::RemoveBox => {
                let id = self.chosen_box()?;
                self.change_boxes(|effect| id.remove(effect));
                self.selected = None;
            }
            _ if source != SourceKind::Video => bail!("Only the boxes of a video file have times."),
            Edit::StartBox => {
                let id = self.chosen_box()?;
                self.change_boxes(|effect| id.start_at(effect, now));
                self.notice = Some(format!("The box starts at {}.", clock(now, 3)));
            }
            Edit::EndBox => {
                let id = self.chosen_box()?;
                self.change_boxes(|effect| id.end_at(effect, now));
                self.notice = Some(format!("The box ends at {}.", clock(now, 3)));
            }
            Edit::FollowBox => self.follow(frame, now)?,
        }
        Ok(())
    }

    /// The selected box, or else the region that was added last.
    fn chosen_box(&mut self) -> Result<BoxId> {
        let last = self.effect().regions.len().checked_sub(1);
        self.selected = self.selected.or(last.map(BoxId::Region));
        self.selected.context("Draw a box first, or click on one.")
    }

    fn follow(&mut self, frame: &SourceFrame, now: Time) -> Result<()> {
        let id = self.chosen_box()?;
        let effect = self.effect();
        ensure!(
            id.stands_still(effect),
            "This box moves already. Where it has lost its subject, draw another."
        );
        let times = id.times(effect).filter(|times| is_within(times, now));
        let edges = times.and(id.edges(effect, now, frame.size));
        let anchor = Anchor {
            region: Region::new(edges.context("Go to a time at which the box exists.")?),
            time: now,
        };
        let path = self.file.as_ref().context("Only a file can be followed.")?;
        self.following = Some(Following::start(path, id, anchor)?);
        Ok(())
    }

    /// Writes each effect's boxes to a file, and prints the command that uses them.
    fn save(&mut self, frame: &SourceFrame) -> Result<()> {
        let file = self.file.as_deref();
        let mut names = Vec::new();
        for (controls, saved_as) in self.effects.iter_mut().zip(&mut self.saved_as) {
            let mut effect = controls.effect.clone();
            if effect.regions.is_empty() && effect.tracks.is_none() {
                continue;
            }
            let path = saved_as.clone().unwrap_or_else(|| unused_name(file));
            let contents = boxes::to_box_file(&mut effect, frame.size);
            job::write_atomically(&path, contents.as_bytes(), file)?;
            names.push(path.display().to_string());
            effect.box_path = Some(path.clone());
            *saved_as = Some(path);
            controls.effect = effect;
            controls.apply_boxes();
            self.selected.take_if(|id| matches!(id, BoxId::Region(_)));
        }
        let _ = writeln!(io::stdout(), "{}", flags::command(file, &self.flags()));
        let mut notice = String::from("The command is in the terminal.");
        if !names.is_empty() {
            notice = format!("The boxes are saved in {}. {notice}", names.join(" and "));
        }
        self.notice = Some(notice);
        Ok(())
    }

    /// `point` and `reach` are in pixels of the frame. Unless it `must_draw`, it takes hold of any box there.
    pub fn start_drag(
        &mut self,
        point: PerAxis<f64>,
        reach: PerAxis<f64>,
        must_draw: bool,
        frame: &SourceFrame,
    ) {
        if self.following.is_some() {
            return;
        }
        let mut holds = Vec::new();
        for (id, outline) in self.outlines(frame) {
            let hold = Hold::of(id, outline.edges, point, reach).filter(|_| !must_draw);
            holds.extend(hold.map(|hold| (outline.edges.area(), hold)));
        }
        // A box inside another could not be reached otherwise.
        let smallest = holds.into_iter().rev().min_by(|a, b| a.0.total_cmp(&b.0));
        let hold = smallest.map(|(_, hold)| hold);
        self.selected = hold.map(|hold| hold.id);
        self.drag = Some(Drag::new(point, reach, self.effect(), hold));
        self.notice = None;
    }

    /// Returns whether the boxes have changed.
    pub fn drag_to(&mut self, point: PerAxis<f64>, frame: &SourceFrame) -> bool {
        let Some((dragged, id)) = self
            .drag
            .as_mut()
            .and_then(|drag| drag.to(point, frame.size))
        else {
            return false;
        };
        self.change_boxes(|effect| *effect = dragged);
        self.selected = Some(id);
        true
    }

    pub fn end_drag(&mut self) {
        self.has_finished_change |= self.drag.take().is_some_and(|drag| drag.has_moved);
    }

    pub fn filters_whole_frame(&self) -> bool {
        !self.effect().has_regions()
    }

    pub fn is_drawing_first_box(&self) -> bool {
        let is_first = |drag: &Drag| drag.has_moved && !drag.before.has_regions();
        self.drag.as_ref().is_some_and(is_first)
    }

    /// The boxes of the current effect that can be taken hold of in this frame.
    pub fn outlines(&self, frame: &SourceFrame) -> Vec<(BoxId, Outline)> {
        let effect = self.effect();
        let time = frame.position.time;
        let mut ids = boxes::all_at(effect, &frame.position);
        ids.extend(self.selected.filter(|id| !ids.contains(id)));
        let outline = |id: BoxId| {
            let outline = Outline {
                edges: id.edges(effect, time, frame.size)?,
                is_selected: self.selected == Some(id),
                is_present: is_within(&id.times(effect)?, time),
            };
            Some((id, outline))
        };
        ids.into_iter().filter_map(outline).collect()
    }

    pub fn times_of_selection(&self) -> Option<RangeInclusive<Time>> {
        self.selected?.times(self.effect())
    }

    /// The current effect's mode and strength, for the window.
    pub fn describe_effect(&self) -> String {
        let mut text = self.current().mode();
        if let Some((name, value)) = self.current().strength_in_use() {
            text += &format!(", {name} {value}");
        }
        match self.effects.len() {
            1 => text,
            count => format!("Effect {} of {count}: {text}", self.current + 1),
        }
    }

    pub fn flags(&self) -> String {
        flags::of_stack(&self.effects, &self.shared_flags)
    }
}

/// Whether a frame's `time` counts as one of these written `times`.
fn is_within(times: &RangeInclusive<Time>, time: Time) -> bool {
    (times.start() - TIME_TOLERANCE..=times.end() + TIME_TOLERANCE).contains(&time)
}

/// A name for a box file in the current folder that nothing has yet.
fn unused_name(file: Option<&Path>) -> PathBuf {
    let mut path = flags::named_after(file, "-boxes.csv");
    let mut number = 1;
    while path.symlink_metadata().is_ok() {
        number += 1;
        path = flags::named_after(file, &format!("-boxes-{number}.csv"));
    }
    path
}
