//! Filters a photo, after any search for its faces.

use std::fs::File;
use std::io::Write;
use std::slice;

use anyhow::{Context, Result};
use frame::Orientation;
use frame::time::Cut;
use image::{DynamicImage, RgbImage};
use remux::file::WRITING;
use remux::still::{Filter, Planes, upright};

use crate::detection::{self, Search};
use crate::effect::Stack;
use crate::monitor::Warning;
use crate::transcode::format::FileFormat;
use crate::transcode::video::Task;
use crate::transcode::{MediaFile, Outline, still};

pub fn write(
    input: &MediaFile,
    to: &FileFormat,
    task: &Task,
    search: Option<&Search>,
    mut output: &File,
) -> Result<Outline> {
    let monitor = &input.monitor;
    if task.cut != Cut::default() {
        monitor.warn(Warning::CutOfImage);
    }
    monitor.expect_frames(1);
    let filter = PhotoFilter {
        input,
        stack: &task.stack,
        search,
    };
    let image = still::rewrite(input, to, task.encoding.quality, &filter)?;
    monitor.count_frame();
    output.write_all(&image).context(WRITING)?;
    Ok(Outline::of_frames(1))
}

struct PhotoFilter<'a> {
    input: &'a MediaFile,
    stack: &'a Stack,
    search: Option<&'a Search>,
}

impl PhotoFilter<'_> {
    /// Calls `shown` only if there is a search.
    fn stack_for(&self, shown: impl FnOnce() -> Result<RgbImage>) -> Result<Stack> {
        let mut stack = self.stack.clone();
        if let Some(search) = self.search {
            let monitor = &self.input.monitor;
            let found = search.in_image(shown()?, monitor)?;
            detection::report(slice::from_ref(&found), &stack, monitor)?;
            stack.faces = Some(found.to_source());
        }
        Ok(stack)
    }
}

impl Filter for PhotoFilter<'_> {
    fn apply(&self, image: DynamicImage, orientation: Orientation) -> Result<DynamicImage> {
        let shown = || Ok(upright(image.to_rgb8().into(), orientation).into_rgb8());
        self.stack_for(shown)?
            .apply(image, orientation, &self.input.monitor)
    }

    fn apply_to_planes(&self, planes: Planes, orientation: Orientation) -> Result<Planes> {
        // The search needs RGB, and must see the same pixels as `rustpostfx faces`.
        let shown = || Ok(still::read(&self.input.aside())?.into_rgb8());
        self.stack_for(shown)?
            .apply_to_planes(planes, orientation, &self.input.monitor)
    }
}
