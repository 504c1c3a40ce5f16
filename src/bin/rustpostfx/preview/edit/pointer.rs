//! Starts, continues and ends a [`Drag`] on the current effect.

use anyhow::{Result, ensure};
use frame::PerAxis;

use super::Editor;
use super::boxes::BoxId;
use super::drag::{Drag, Hold};
use crate::preview::playback::SourceFrame;
use crate::preview::scene::Outline;

impl Editor {
    /// `point` and `reach` are in pixels of the frame. Without Shift, it takes hold of any box there.
    pub fn start_drag(
        &mut self,
        point: PerAxis<f64>,
        reach: PerAxis<f64>,
        has_shift: bool,
        frame: &SourceFrame,
    ) {
        if self.following.is_some() {
            return;
        }
        let mut outlines = self.outlines(frame);
        // A box inside another could not be reached otherwise.
        outlines.sort_by(|(_, a), (_, b)| a.edges.area().total_cmp(&b.edges.area()));
        let hold_on = |(id, outline): &(BoxId, Outline)| Hold::of(*id, outline.edges, point, reach);
        // Moving a box that is absent would uncover frames that the user does not see.
        let mut movable = outlines
            .iter()
            .filter(|(_, outline)| outline.is_present && !has_shift);
        let hold = movable.find_map(hold_on);
        self.selected = hold
            .or(outlines.iter().find_map(hold_on))
            .map(|hold| hold.id);
        self.drag = Some(Drag::new(point, reach, self.effect(), hold));
        self.may_uncover = has_shift || !self.feeds_camera;
        self.notice = None;
    }

    /// Returns whether the boxes have changed.
    pub fn drag_to(&mut self, point: PerAxis<f64>, frame: &SourceFrame) -> bool {
        let Some(drag) = &mut self.drag else {
            return false;
        };
        let is_first_move = !drag.has_moved;
        let Some((dragged, id)) = drag.to(point, frame.size) else {
            return false;
        };
        let is_new = drag.draws_new_box();
        if is_new && let Err(error) = self.check_new_box() {
            self.drag = None;
            self.report(&error);
            return false;
        }
        if self.current().is_inverted() {
            self.notice = Some("With --invert-regions, boxes stay sharp.".into());
        }
        if !id.stands_still(&dragged) {
            self.notice = Some("This changes the box at all its times. U undoes it.".into());
        }
        let controls = &mut self.effects[self.current];
        if is_first_move {
            controls.remember_boxes();
        }
        controls.effect = dragged;
        controls.apply_boxes();
        self.selected = Some(id);
        true
    }

    /// Refuses a box that would show others more than its user expects.
    fn check_new_box(&self) -> Result<()> {
        ensure!(
            !self.effect().refuses_boxes(),
            "With --blur-background, a box would stay sharp. To hide something, add an effect with --then."
        );
        ensure!(
            self.may_uncover || !self.filters_whole_frame(),
            "A first box uncovers the rest of the picture for the virtual camera. Hold Shift to draw it."
        );
        Ok(())
    }

    pub fn end_drag(&mut self) {
        self.has_finished_change |= self.drag.take().is_some_and(|drag| drag.has_moved);
    }

    pub fn is_drawing_first_box(&self) -> bool {
        let is_first = |drag: &Drag| drag.has_moved && !drag.before.has_regions();
        self.drag.as_ref().is_some_and(is_first)
    }
}
