//! Searches the frames of a file, where later frames can tell where to look in earlier ones.
//!
//! Most of a search's time goes into the first scale, which only small faces need. So only some
//! frames get it in full. Those between get it around the small faces of the two nearest.

use frame::{Edges, Layout, Size};

use crate::decode::Face;
use crate::detector::{Detector, SearchSettings};
use crate::model::Error;
use crate::sample::SearchedFrame;
use crate::tiles::SECOND_SCALE;

/// The most seconds from one full search to the next: 0.2, with room for rounded timestamps.
const INTERVAL: f64 = 0.201;
/// A window reaches this many times the face's size on each side, which is as far as the tracker
/// lets it move in half the interval.
const WINDOW_MARGIN: f64 = 2.0;

/// The search of one video's frames, in their order.
pub struct Sequence<'a> {
    detector: &'a Detector,
    settings: SearchSettings,
    pixel_aspect: f32,
    /// Of the last frame, which had a full search.
    previous_time: f64,
    previous_faces: Vec<Face>,
}

impl<'a> Sequence<'a> {
    pub fn new(detector: &'a Detector, settings: SearchSettings, pixel_aspect: f32) -> Self {
        Self {
            detector,
            settings,
            pixel_aspect,
            previous_time: f64::NEG_INFINITY,
            previous_faces: Vec::new(),
        }
    }

    /// Returns the candidates of the next frames. Each has its time in seconds, and is upright RGB of
    /// this `size` with no padding.
    pub fn detect(
        &mut self,
        images: &[(f64, &[u8])],
        size: Size,
        on_progress: &(dyn Fn() + Sync),
    ) -> Result<Vec<Vec<Face>>, Error> {
        let mut layout = Layout::named("RGB", size);
        layout.planes[0].stride = 3 * size[0] as isize;
        let pixel_aspect = self.pixel_aspect;
        let frame = |index: usize, windows| SearchedFrame {
            layout: &layout,
            planes: &layout.planes,
            bytes: images[index].1,
            orientation: Default::default(),
            pixel_aspect,
            windows,
        };
        let mut full = Vec::new();
        for (index, &(time, _)) in images.iter().enumerate() {
            let next = images.get(index + 1);
            if next.is_none_or(|(next, _)| next - self.previous_time > INTERVAL) {
                self.previous_time = time;
                full.push(index);
            }
        }
        let frames = Vec::from_iter(full.iter().map(|&index| frame(index, None)));
        let of_full = self.detector.detect(&frames, self.settings, on_progress)?;

        let mut frames = Vec::new();
        let mut start = 0;
        for (&end, faces) in full.iter().zip(&of_full) {
            let before = std::mem::replace(&mut self.previous_faces, faces.clone());
            let windows = self.windows(before.iter().chain(faces));
            frames.extend((start..end).map(|index| frame(index, Some(windows.clone()))));
            start = end + 1;
        }
        let mut found = self.detector.detect(&frames, self.settings, on_progress)?;
        for (index, faces) in full.into_iter().zip(of_full) {
            found.insert(index, faces);
        }
        Ok(found)
    }

    /// Returns windows that do not overlap, around the faces that the second scale may miss.
    fn windows<'f>(&self, faces: impl Iterator<Item = &'f Face>) -> Vec<Edges> {
        let limit = f64::from(self.settings.min_size) / f64::from(SECOND_SCALE);
        let mut windows = Vec::<Edges>::new();
        for face in faces.filter(|face| face.edges.size()[1] < limit) {
            let mut window = face.edges.grown(WINDOW_MARGIN);
            while let Some(index) = windows.iter().position(|other| other.overlaps(window)) {
                window = window.union(windows.swap_remove(index));
            }
            windows.push(window);
        }
        windows
    }
}
