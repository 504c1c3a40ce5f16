//! Decodes a file for a pass that only looks at its frames.

use std::ops::Range;

use anyhow::Result;
use detect::LOOK_AROUND;
use frame::Size;
use frame::time::{Cut, Time, from_seconds};
use gst_video::VideoFormat;
use image::{DynamicImage, RgbImage};

use crate::transcode::video::{Target, Task};
use crate::transcode::{MediaFile, Videos, still, video};

/// The frames to look at. By default they are all.
#[derive(Clone, Copy, Default)]
pub struct Span {
    cut: Cut,
    is_one_frame: bool,
    /// How far it reaches past `cut`.
    around: Time,
}

impl Span {
    /// Those that decide the boxes within `cut`, or only in its first frame.
    pub fn around(cut: Cut, is_one_frame: bool) -> Self {
        let around = from_seconds(LOOK_AROUND);
        Self {
            cut,
            is_one_frame,
            around,
        }
    }

    pub fn exactly(cut: Cut) -> Self {
        Self {
            cut,
            ..Self::default()
        }
    }
}

/// A video track or an image, upright.
pub struct Frames<'a> {
    pub track: u64,
    /// The size that a box file counts in, if the frames are a smaller copy of another track's.
    pub full_size: Option<Size>,
    /// The width of a pixel over its height.
    pub pixel_aspect: f32,
    /// With the times in which each is shown. Their starts never fall, and are in whole
    /// microseconds, as in a box file.
    pub images: Box<dyn Iterator<Item = Result<(Range<Time>, DynamicImage)>> + 'a>,
}

impl Frames<'_> {
    pub fn of_photo(upright: RgbImage) -> Self {
        Self {
            track: 0,
            full_size: None,
            pixel_aspect: 1.0,
            images: Box::new([Ok((0..0, upright.into()))].into_iter()),
        }
    }
}

/// Calls `visit` for an image, or for each video track. It also gets the results so far, which
/// start anew if a video turns out to grow. A video's frames come in this `format`, or in RGBA.
pub fn visit_tracks<T>(
    file: &MediaFile,
    span: Span,
    format: VideoFormat,
    visit: impl Fn(Frames, &[T]) -> Result<T>,
) -> Result<Vec<T>> {
    if file.format.is_image() {
        let image = still::read(&file.aside())?.into_rgb8();
        return Ok(vec![visit(Frames::of_photo(image), &[])?]);
    }
    let Span {
        cut,
        is_one_frame,
        around,
    } = span;
    let start = cut
        .start
        .map(|start| start - around)
        .filter(|&start| start > 0);
    let last = if is_one_frame {
        cut.start.or(Some(0))
    } else {
        cut.end
    };
    let end = last.map(|last| last + around);
    video::with_transcoders(file, &Task::decoding_from(start), |start_track| {
        let input = Videos::open(file, end)?;
        file.monitor
            .expect_search(input.frames_in(Cut { start, end }));
        let mut results = Vec::new();
        for track in input.tracks {
            let id = track.id;
            let full_size = track.full_size;
            let mut decoder = start_track(track, Target::Images(format))?;
            let ratio = decoder.video_info().par();
            let mut last = cut.end;
            let mut latest = 0;
            let next = move || {
                let Some((times, image)) = decoder.next_image()? else {
                    return Ok(None);
                };
                // At a variable rate, the one frame may come long after the start.
                if is_one_frame && cut.contains(times.start) {
                    last = Some(last.map_or(times.start, |last| last.min(times.start)));
                }
                latest = latest.max(times.start / 1000 * 1000);
                let is_needed = last.is_none_or(|last| times.start <= last + around);
                Ok(is_needed.then_some((latest..times.end, image)))
            };
            let frames = Frames {
                track: id,
                full_size,
                pixel_aspect: ratio.numer() as f32 / ratio.denom() as f32,
                images: Box::new(std::iter::repeat_with(next).map_while(Result::transpose)),
            };
            results.push(visit(frames, &results)?);
        }
        Ok(results)
    })
}
