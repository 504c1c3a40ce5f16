//! Changes the running effects as the keys and the mouse say.
//!
//! The [`Editor`] has [`Controls`] for each effect, and works on one effect and one of its boxes
//! at a time. `boxes` changes those, and `flags` describes the result for the other subcommands.

mod boxes;
mod controls;
mod drag;
mod flags;
mod following;
mod pointer;
mod saving;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::mem;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use boxes::{BoxId, is_within};
use controls::Controls;
use drag::Drag;
pub use flags::SharedFlags;
use following::Following;
use frame::time::{self, Time, clock};

use super::keys::Edit;
use super::playback::SourceFrame;
use super::playhead::Playhead;
use super::print_line;
use super::scene::Outline;
use super::source::SourceKind;
use crate::effect::boxes::{Anchor, Region};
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
    /// Whether a virtual camera gets the result.
    pub feeds_camera: bool,
    /// Whether the present drag may take the effect from the whole frame.
    may_uncover: bool,
    has_gathered_boxes: bool,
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
            feeds_camera: false,
            may_uncover: false,
            has_gathered_boxes: false,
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

    /// Makes a change that can be undone.
    fn change_boxes<T>(&mut self, change: impl FnOnce(&mut Effect) -> T) -> T {
        let controls = &mut self.effects[self.current];
        controls.remember_boxes();
        let result = change(&mut controls.effect);
        controls.apply_boxes();
        result
    }

    /// Does what has been waiting for a first frame, or for another thread.
    pub fn update(&mut self, playhead: &Playhead, frame: &SourceFrame) {
        if !mem::replace(&mut self.has_gathered_boxes, true) {
            for controls in &mut self.effects {
                let time_of_frame = |number| playhead.time_of_frame(number);
                boxes::gather(&mut controls.effect, frame.size, time_of_frame);
                controls.apply_boxes();
            }
        }
        if let Some(following) = self.following.take_if(|each| each.is_finished()) {
            match self.change_boxes(|effect| following.finish(effect)) {
                Ok((id, summary)) => {
                    self.selected = id;
                    self.notice = Some(summary);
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
        self.warn(format!("{error:#}"));
    }

    pub fn warn(&mut self, text: String) {
        print_line(&format!("warning: {text}"));
        self.notice = Some(text);
    }

    fn try_to_apply(&mut self, edit: Edit, frame: &SourceFrame, source: SourceKind) -> Result<()> {
        // The flags and the box file need no more than milliseconds.
        let rounded = |time: Time| time::from_seconds(time::seconds(time.max(0)));
        let now = frame.position.time;
        let controls = &mut self.effects[self.current];
        match edit {
            Edit::SwitchMode(distance) => controls.switch_mode(distance)?,
            Edit::Stronger => controls.change_strength(true)?,
            Edit::Weaker => controls.change_strength(false)?,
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
            Edit::Undo => {
                ensure!(
                    controls.undo_boxes(),
                    "There is nothing to undo in this effect."
                );
                self.selected = None;
            }
            Edit::RemoveBox => {
                let id = self.chosen_box()?;
                self.change_boxes(|effect| id.remove(effect));
                self.selected = None;
            }
            _ if source != SourceKind::Video => bail!("Only the boxes of a video file have times."),
            Edit::StartBox => {
                let id = self.chosen_box()?;
                let start = rounded(now - frame.uncertainty);
                self.change_boxes(|effect| id.start_at(effect, start));
                self.notice = Some(format!("The box starts at {}.", clock(start, 3)));
            }
            Edit::EndBox => {
                let id = self.chosen_box()?;
                let end = rounded(now + frame.uncertainty);
                self.change_boxes(|effect| id.end_at(effect, end));
                self.notice = Some(format!("The box ends at {}.", clock(end, 3)));
            }
            Edit::FollowBox => self.follow(frame, rounded(now))?,
        }
        Ok(())
    }

    /// The selected box, or else the region that was added last.
    fn chosen_box(&mut self) -> Result<BoxId> {
        self.selected = self.selected.or(last_region(self.effect()));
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
        let is_stack = self.effects.len() > 1;
        let mut names = Vec::new();
        for (index, controls) in self.effects.iter_mut().enumerate() {
            // If the file cannot be written, the effect stays as it is.
            let mut effect = controls.effect.clone();
            let selected = self.selected.or(last_region(&effect));
            let selected = boxes::turn_into_tracks(&mut effect, frame.size, selected);
            let Some(tracks) = &effect.tracks else {
                continue;
            };
            let path = self.saved_as[index].clone();
            let suffix = if is_stack {
                format!("-effect{}-boxes", index + 1)
            } else {
                "-boxes".into()
            };
            let path = path.unwrap_or_else(|| flags::unused_name(file, &suffix, "csv".as_ref()));
            job::write_atomically(&path, saving::box_file(tracks).as_bytes(), file)?;
            names.push(path.display().to_string());
            self.saved_as[index] = Some(path.clone());
            effect.box_path = Some(path);
            controls.effect = effect;
            controls.apply_boxes();
            if index == self.current {
                self.selected = selected;
            }
        }
        let _ = writeln!(io::stdout(), "{}", flags::command(file, &self.flags()));
        let mut notice = String::from("The command is in the terminal.");
        if !names.is_empty() {
            let saved = format!("The boxes are saved in {}.", names.join(" and "));
            print_line(&saved);
            notice = format!("{saved} {notice}");
        }
        self.notice = Some(notice);
        Ok(())
    }

    /// At the end, saves any boxes that the printed flags do not describe. They get new files,
    /// since the user may have quit to keep the last ones as they are.
    pub fn save_what_would_be_lost(&mut self, frame: &SourceFrame) {
        if self
            .effects
            .iter()
            .any(|each| boxes::has_unsaved_tracks(&each.effect))
        {
            self.saved_as.fill(None);
            if let Err(error) = self.save(frame) {
                self.report(&error.context("The boxes cannot be saved, and are printed instead"));
                for tracks in self.effects.iter().flat_map(|each| &each.effect.tracks) {
                    let _ = write!(io::stdout(), "{}", saving::box_file(tracks));
                }
            }
        }
    }

    pub fn filters_whole_frame(&self) -> bool {
        !self.effect().has_regions()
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
            count => format!("Effect {} of {count} (Tab): {text}", self.current + 1),
        }
    }

    pub fn flags(&self) -> String {
        flags::of_stack(&self.effects, &self.shared_flags)
    }
}

fn last_region(effect: &Effect) -> Option<BoxId> {
    effect.regions.len().checked_sub(1).map(BoxId::Region)
}
