//! Reads the file of `--mask`.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use frame::time::{self, Cut, MILLISECOND, SECOND, Time};
use image::{DynamicImage, GrayImage, Luma};
use remux::Container;
use remux::file::{READING, Salvageable};

use super::videos::{Videos, decode_gray, first_video};
use crate::effect::{MaskFrames, MaskSource};
use crate::transcode::format::Reader;
use crate::transcode::video::{CodedTrack, NO_VIDEO};
use crate::transcode::{MediaFile, still};

/// How far rounding may have moved a mask's first and last times.
const TOLERANCE: Time = 2 * MILLISECOND;

struct StillMask(GrayImage);

struct VideoMask {
    file: MediaFile,
    /// `None` if it has only one frame.
    times: Option<Range<Time>>,
}

pub fn open_mask(path: &Path) -> Result<Arc<dyn MaskSource>> {
    let open = || -> Result<Arc<dyn MaskSource>> {
        ensure!(
            path.metadata().context(READING)?.is_file(),
            "It is not a file."
        );
        let file = MediaFile::open(path)?;
        if file.format.is_image() {
            return Ok(Arc::new(StillMask(to_gray(still::read(&file)?))));
        }
        let times = mask_times(first_video(&file, None)?)?;
        let mask = VideoMask { file, times };
        mask.decode_from(None).map(|_| Arc::new(mask) as _)
    };
    // `--salvage` does not apply to a mask, since the frames that it lacks could not be filtered.
    open()
        .map_err(Salvageable::without_advice)
        .with_context(|| format!("The mask {path:?} cannot be used"))
}

/// The time of each frame that is shown, in decoding order, and its duration if that is stored.
fn shown_frames(track: CodedTrack) -> impl Iterator<Item = Result<(Time, Option<Time>)>> {
    let clock = track.description.clock;
    track.packets.flat_map(move |packet| match packet {
        Ok(packet) => {
            let duration = packet
                .timing
                .duration
                .map(|units| clock.to_time(units as i64));
            let times = clock.times_of(packet.timing.time);
            times.map(|(_, time)| Ok((time, duration))).collect()
        }
        Err(error) => vec![Err(error)],
    })
}

fn mask_times(track: CodedTrack) -> Result<Option<Range<Time>>> {
    let mut frames = shown_frames(track).collect::<Result<Vec<_>>>()?;
    frames.sort_unstable();
    let [.., (before, _), (last, duration)] = frames[..] else {
        return Ok(None);
    };
    let end = last + duration.unwrap_or(last - before);
    Ok(Some(
        frames[0].0 - TOLERANCE..(end - TOLERANCE).max(last + 1),
    ))
}

/// Fails if a frame within `cut` comes after the mask's end.
pub fn check_mask_length(mask: &dyn MaskSource, file: &MediaFile, cut: Cut) -> Result<()> {
    let Some(times) = mask.times().filter(|times| !cut.has_ended_at(times.end)) else {
        return Ok(());
    };
    let videos = Videos::open(file, cut.end)?.tracks;
    // Filtering reports a damaged input.
    let frames = videos
        .into_iter()
        .flat_map(|track| shown_frames(track).map_while(Result::ok));
    let last = frames
        .map(|(time, _)| time)
        .filter(|&time| cut.contains(time))
        .max()
        .unwrap_or(0);
    ensure!(
        last < times.end,
        "The mask ends before the video: it lasts {} s, and the last frame begins at {} s. Use a longer mask, or --end.",
        time::seconds(times.end + TOLERANCE),
        time::seconds(last)
    );
    Ok(())
}

/// What is transparent counts as black.
fn to_gray(image: DynamicImage) -> GrayImage {
    if !image.has_alpha() {
        return image.into_luma8();
    }
    let image = image.into_luma_alpha8();
    GrayImage::from_fn(image.width(), image.height(), |x, y| {
        let [luma, alpha] = image[(x, y)].0;
        Luma([over_black(luma, alpha)])
    })
}

fn over_black(luma: u8, alpha: u8) -> u8 {
    ((u16::from(luma) * u16::from(alpha) + 127) / 255) as u8
}

impl MaskSource for StillMask {
    fn times(&self) -> Option<Range<Time>> {
        None
    }

    fn frames_from(&self, _: Time) -> Result<MaskFrames> {
        Ok(Box::new(std::iter::once(Ok((0, self.0.clone())))))
    }
}

impl VideoMask {
    fn decode_from(&self, start: Option<Time>) -> Result<MaskFrames> {
        let source = &self.file.source;
        let brightness = self.decode(start, || first_video(&self.file, None))?;
        let Reader::Container(kind @ (Container::Matroska | Container::WebM)) =
            self.file.format.reader
        else {
            return Ok(brightness);
        };
        if remux::alpha_track(source)?.is_none() {
            return Ok(brightness);
        }
        let opacity = self.decode(start, || {
            CodedTrack::from_container(kind, remux::alpha_track(source)?.context(NO_VIDEO)?)
        })?;
        Ok(Box::new(brightness.zip(opacity).map(|(frame, alpha)| {
            let (time, mut image) = frame?;
            let (alpha_time, alpha) = alpha?;
            ensure!(
                time == alpha_time && image.dimensions() == alpha.dimensions(),
                "The mask cannot be used: its alpha channel does not match its frames."
            );
            for (luma, &alpha) in image.iter_mut().zip(alpha.iter()) {
                *luma = over_black(*luma, alpha);
            }
            Ok((time, image))
        })))
    }

    fn decode(
        &self,
        start: Option<Time>,
        open: impl Fn() -> Result<CodedTrack>,
    ) -> Result<MaskFrames> {
        let mut frames = decode_gray(&self.file, start, open)?;
        let images = std::iter::from_fn(move || frames.next_image().transpose());
        Ok(Box::new(images.map(|frame| {
            let (times, image) = frame
                .map_err(Salvageable::without_advice)
                .context("The mask cannot be used")?;
            Ok((times.start, to_gray(image)))
        })))
    }
}

impl MaskSource for VideoMask {
    fn times(&self) -> Option<Range<Time>> {
        self.times.clone()
    }

    fn frames_from(&self, time: Time) -> Result<MaskFrames> {
        let mut nearby = self
            .decode_from(Some(time - SECOND))
            .map(Iterator::peekable);
        let is_in_time =
            |frame: &Result<(Time, _)>| frame.as_ref().is_ok_and(|(at, _)| *at <= time);
        // The mask that applies is older if the masks are slow.
        if nearby
            .as_mut()
            .is_ok_and(|frames| frames.peek().is_some_and(is_in_time))
        {
            Ok(Box::new(nearby?))
        } else {
            self.decode_from(None)
        }
    }
}
