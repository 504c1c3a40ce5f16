//! Animated GIF, for which GStreamer has no encoder.

use std::fs::File;
use std::io::{BufReader, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use frame::time::{MILLISECOND, Time};
use gst_video::{VideoCapsBuilder, VideoFormat};
use image::codecs::gif::{GifDecoder, GifEncoder, Repeat};
use image::metadata::LoopCount;
use image::{AnimationDecoder, Delay, ImageDecoder};
use remux::file::{READING, Salvageable, WRITING};
use remux::still::GIF_SPEED;
use remux::{Clock, Description, Frame, Timing};

use super::video::{CodedTrack, Transcoder};
use super::{MediaFile, still};
use crate::monitor::{Monitor, VideoLoss};

/// GIF counts time in hundredths of a second.
const TICK: Time = 10 * MILLISECOND;
/// Browsers show a frame with a shorter delay than this for ten ticks.
const MIN_TICKS: i64 = 2;

/// Returns the frames, and how often they play.
pub fn read(file: &MediaFile) -> Result<(CodedTrack, Repeat)> {
    let source = file.source.clone();
    let input = BufReader::new(File::open(&source.path).context(READING)?);
    let decoder = GifDecoder::new(input).context("The GIF is damaged")?;
    let (width, height) = decoder.dimensions();
    frame::check_size([width, height])?;
    ensure!(
        width > 0 && height > 0,
        "The GIF is damaged: it has no size."
    );
    let repeat = match decoder.loop_count() {
        LoopCount::Finite(count) => Repeat::Finite(count.get().try_into().unwrap_or(u16::MAX)),
        LoopCount::Infinite => Repeat::Infinite,
    };
    // The decoder's iterator cannot move to the pipeline's thread, so it has a thread of its own.
    let (sender, receiver) = mpsc::sync_channel(1);
    thread::Builder::new().spawn(move || {
        let mut time = 0;
        for frame in decoder.into_frames() {
            source.observer.heartbeat();
            let frame = match frame {
                Ok(frame) => frame,
                Err(error) => {
                    let fault = Salvageable(format!("The GIF is truncated or damaged: {error}."));
                    if let Err(error) = source.tolerate(fault.into()) {
                        let _ = sender.send(Err(error));
                    }
                    return;
                }
            };
            let ticks = Duration::from(frame.delay()).as_nanos() as Time / TICK;
            let ticks = if ticks < MIN_TICKS { 10 } else { ticks };
            let timing = Timing {
                time,
                duration: Some(ticks as u64),
            };
            let frame = Frame {
                timing,
                is_key: true,
                data: frame.into_buffer().into_raw().into(),
            };
            if sender.send(Ok(frame)).is_err() {
                return;
            }
            time += ticks;
        }
    })?;
    let first: Frame = receiver.recv().ok().context("The GIF has no frames.")??;
    // An alpha channel would rule out the usual codecs.
    let is_opaque = first.data.chunks(4).all(|pixel| pixel[3] == u8::MAX);
    let format = if is_opaque {
        VideoFormat::Rgbx
    } else {
        VideoFormat::Rgba
    };
    let caps = VideoCapsBuilder::new()
        .format(format)
        .width(width as i32)
        .height(height as i32)
        .framerate((100, first.timing.duration.unwrap_or(1) as i32).into());
    let track = CodedTrack {
        full_size: None,
        id: 0,
        frames: 0,
        caps: caps.build(),
        description: Description {
            clock: Clock::new([1, 100]),
            ..Description::default()
        },
        packets: Box::new([Ok(first)].into_iter().chain(receiver)),
    };
    Ok((track, repeat))
}

/// Returns the number of frames that it has written.
pub fn write(
    mut frames: Transcoder,
    repeat: Repeat,
    mut output: impl Write,
    monitor: &Monitor,
) -> Result<u64> {
    let first_time = frames.first_time();
    let tick_at = |time: Time| (time - first_time + TICK / 2) / TICK;
    let mut encoder = GifEncoder::new_with_speed(&mut output, GIF_SPEED);
    encoder.set_repeat(repeat).context(WRITING)?;
    let mut now = 0;
    let mut count = 0;
    let mut next = frames.next_image()?;
    while let Some((times, image)) = next {
        next = frames.next_image()?;
        let end = match &next {
            Some((next_times, _)) => tick_at(next_times.start),
            None => tick_at(times.end).max(now + MIN_TICKS),
        };
        if end - now < MIN_TICKS {
            monitor.warn(VideoLoss::GifRate);
            continue;
        }
        let ticks = (end - now).min(u16::MAX.into());
        let delay = Delay::from_numer_denom_ms(10 * ticks as u32, 1);
        let image = still::as_displayed(frames.to_picture(image)).into_rgba8();
        encoder
            .encode_frame(image::Frame::from_parts(image, 0, 0, delay))
            .context(WRITING)?;
        now = end;
        count += 1;
    }
    drop(encoder);
    output.flush().context(WRITING)?;
    Ok(count)
}
