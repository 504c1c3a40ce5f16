//! `--faces` in the preview: a file is searched first, and a camera while it plays.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;
use gstrustpostfx::detection::{EXTENSION, Edges, MARGIN};
use parking_lot::Mutex;

use super::controls::{self, print_line};
use crate::effect::{Effect, ROI_TYPE};
use crate::face_search::{self, Found, Search, Strength};
use crate::file::Source;
use crate::pipeline;

pub struct Faces {
    /// The flags that ask for this search.
    pub flags: Vec<String>,
    /// The effect as it was given.
    effect: Effect,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The width of the largest face so far.
    largest: f32,
    /// The mode that was last warned about.
    warned: Option<String>,
    /// A camera's boxes by their id, and when each was last seen.
    held: HashMap<i32, (Edges, Instant)>,
}

impl Faces {
    /// Adds the faces of `file` to `effect`. A camera has none yet.
    pub fn find(
        search: &Search,
        flags: Vec<String>,
        file: Option<&Path>,
        effect: &mut Effect,
    ) -> Result<Arc<Self>> {
        let source = Source {
            path: file.unwrap_or(Path::new("")).into(),
            ..Source::default()
        };
        let (monitor, mut found) = (&*source.monitor, Found::default());
        if file.is_some() {
            let search = || search.in_file(&source, &|_, _, _| ());
            found = face_search::with_progress_bar(monitor, search)?.remove(0);
            monitor.found_faces(found.faces.len());
            print_line(&format!(
                "Found {}.",
                face_search::describe_count(found.faces.len())
            ));
        }
        let with_faces = found.hidden_by(effect, monitor);
        (monitor.warnings().iter()).for_each(|warning| print_line(&format!("warning: {warning}")));
        let warned = matches!(Strength::to_hide(found.largest, effect), Strength::Warn(_));
        let state = State {
            largest: found.largest,
            warned: warned.then(|| effect.mode().into()),
            ..State::default()
        };
        Ok(Arc::new(Self {
            flags,
            effect: std::mem::replace(effect, with_faces),
            state: Mutex::new(state),
        }))
    }

    /// Makes the filter's current mode strong enough for the largest face. It never weakens it.
    pub fn raise_strength(&self, filter: &gst::Element) {
        let (mut state, mut effect, mode) = (
            self.state.lock(),
            self.effect.clone(),
            controls::mode(filter),
        );
        effect.properties.insert(0, ("mode", mode.clone()));
        match Strength::to_hide(state.largest, &effect) {
            Strength::Set(name, value)
                if pipeline::number_property(filter, name) < Some(value.into()) =>
            {
                filter.set_property_from_str(name, &value.to_string())
            }
            Strength::Warn(warning) if state.warned.replace(mode.clone()) != Some(mode) => {
                print_line(&format!("warning: {warning}"))
            }
            _ => {}
        }
    }

    /// Returns a detector whose faces `filter` takes as boxes.
    pub fn detector(
        self: Arc<Self>,
        search: &Search,
        filter: gst::Element,
    ) -> Result<gst::Element> {
        let detector = search.element()?;
        pipeline::pad(&detector, "src")?.add_probe(gst::PadProbeType::BUFFER, move |_, info| {
            if info
                .buffer_mut()
                .is_some_and(|buffer| self.add_boxes(buffer))
            {
                self.raise_strength(&filter);
            }
            gst::PadProbeReturn::Ok
        });
        Ok(detector)
    }

    /// Widens and holds the faces, since `roi-margin` and `roi-hold` would apply to the boxes of
    /// `--region` too. Returns whether one is larger than all before it.
    fn add_boxes(&self, buffer: &mut gst::Buffer) -> bool {
        let State { largest, held, .. } = &mut *self.state.lock();
        let before = *largest;
        for meta in buffer.iter_meta::<VideoRegionOfInterestMeta>() {
            let (x, y, width, height) = meta.rect();
            let edges = Edges([x, y, x + width, y + height].map(|edge| edge as f32));
            held.insert(meta.id(), (edges.grown(MARGIN), Instant::now()));
            *largest = largest.max(width as f32);
        }
        held.retain(|_, (_, seen)| seen.elapsed() <= Duration::from_secs_f64(EXTENSION));
        for pixels in (held.values()).filter_map(|(edges, _)| edges.pixels([u32::MAX; 2])) {
            VideoRegionOfInterestMeta::add(buffer.make_mut(), ROI_TYPE, pixels.into());
        }
        *largest > before
    }
}
