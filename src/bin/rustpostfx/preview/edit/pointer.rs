//! Starts, continues and ends a [`Drag`] on the current effect.

use anyhow::{Result, ensure};
use frame::PerAxis;

use super::Editor;
use super::drag::{Drag, Hold};
use crate::preview::playback::SourceFrame;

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
        outlines.sort_by(|(_, a), (_, b)| b.edges.area().total_cmp(&a.edges.area()));
        let mut holds = outlines
            .iter()
            .filter_map(|(id, outline)| Hold::of(*id, outline.edges, point, reach));
        let hold = holds.next_back().filter(|_| !has_shift);
        self.selected = hold.map(|hold| hold.id);
        self.drag = Some(Drag::new(point, reach, self.effect(), hold));
        self.may_uncover = has_shift || !self.feeds_camera;
        self.notice = None;
    }

    /// Returns whether the boxes have changed.
    pub fn drag_to(&mut self, point: PerAxis<f64>, frame: &SourceFrame) -> bool {
        let Some(drag) = &mut self.drag else {
            return false;
        };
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
        self.change_boxes(|effect| *effect = dragged);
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
