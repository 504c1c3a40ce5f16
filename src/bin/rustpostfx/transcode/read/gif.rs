//! Animated GIF, for which GStreamer has no encoder.

use std::fs::File;
use std::io::{BufReader, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use frame::time::{MILLISECOND, Time};
use gst_video::{VideoCapsBuilder, VideoFormat};
use image::codecs::gif::{GifDecoder, GifEncoder, Repeat};
use image::metadata::LoopCount;
use image::{AnimationDecoder, Delay, ImageDecoder};
use remux::file::{READING, Salvageable, WRITING};
use remux::still::GIF_SPEED;
use remux::{Clock, Description, Frame, Timing};

use super::input;
use crate::monitor::Monitor;
use crate::transcode::MediaFile;
use crate::transcode::video::{Track, Transcoder};

/// GIF counts time in hundredths of a second.
const TICK: Time = 10 * MILLISECOND;
/// Browsers show a frame with a shorter delay than this for ten ticks.
const MIN_TICKS: i64 = 2;

pub fn read(source: &MediaFile, repeat: &mut Repeat) -> Result<Track> {
    let file = BufReader::new(File::open(&source.path).context(READING)?);
    let decoder = GifDecoder::new(file).context("The GIF is damaged")?;
    let (width, height) = decoder.dimensions();
    frame::check_size([width, height])?;
    anyhow::ensure!(
        width > 0 && height > 0,
        "The GIF is damaged: it has no size."
    );
    if let LoopCount::Finite(count) = decoder.loop_count() {
        *repeat = Repeat::Finite(count.get().try_into().unwrap_or(u16::MAX));
    }
    // The decoder's iterator cannot move to the pipeline's thread, so it has a thread of its own.
    let ((sender, receiver), source) = (mpsc::sync_channel(1), source.clone());
    thread::Builder::new().spawn(move || {
        let mut time = 0;
        for frame in decoder.into_frames() {
            let frame = match frame {
                Ok(frame) => frame,
                Err(error) => {
                    let cause = Salvageable(format!("The GIF is truncated or damaged: {error}."));
                    let _ = source
                        .tolerate(anyhow!(cause))
                        .map_err(|error| sender.send(Err(error)));
                    return;
                }
            };
            let ticks = Duration::from(frame.delay()).as_nanos() as Time / TICK;
            let ticks = if ticks < MIN_TICKS { 10 } else { ticks };
            let timing = Timing {
                time,
                duration: Some(ticks as u64),
            };
            let data = frame.into_buffer().into_raw().into();
            if sender
                .send(Ok(Frame {
                    timing,
                    is_key: true,
                    data,
                }))
                .is_err()
            {
                return;
            }
            time += ticks;
        }
    })?;
    let first: Frame = receiver.recv().ok().context("The GIF has no frames.")??;
    // An alpha channel would rule out the usual codecs.
    let is_opaque = first.data.chunks(4).all(|pixel| pixel[3] == u8::MAX);
    let caps = VideoCapsBuilder::new()
        .format(if is_opaque {
            VideoFormat::Rgbx
        } else {
            VideoFormat::Rgba
        })
        .width(width as i32)
        .height(height as i32)
        .framerate((100, first.timing.duration.unwrap_or(1) as i32).into());
    Ok(Track {
        full_size: None,
        id: 0,
        frames: 0,
        caps: caps.build(),
        description: Description {
            clock: Clock::new([1, 100]),
            ..Description::default()
        },
        packets: Box::new([Ok(first)].into_iter().chain(receiver)),
    })
}

pub fn write(
    frames: Transcoder,
    repeat: Repeat,
    output: &mut impl Write,
    monitor: &Monitor,
) -> Result<()> {
    let (info, first_time) = (frames.video_info()?, frames.first_time());
    let tick_at = |time: Time| (time - first_time + TICK / 2) / TICK;
    let mut encoder = GifEncoder::new_with_speed(output, GIF_SPEED);
    encoder.set_repeat(repeat).context(WRITING)?;
    let (mut frames, mut now) = (frames.peekable(), 0);
    while let Some(encoded) = frames.next().transpose()? {
        let end = match frames.peek() {
            Some(Ok(next)) => tick_at(next.time),
            _ => tick_at(encoded.time + encoded.duration).max(now + MIN_TICKS),
        };
        if end - now < MIN_TICKS {
            monitor.warn_dropped("some frames, since GIF has at most 50 a second");
            continue;
        }
        let ticks = (end - std::mem::replace(&mut now, end)).min(u16::MAX.into());
        let delay = Delay::from_numer_denom_ms(10 * ticks as u32, 1);
        let image = input::to_image(&info, encoded)?.into_rgba8();
        (encoder.encode_frame(image::Frame::from_parts(image, 0, 0, delay))).context(WRITING)?;
        monitor.heartbeat();
    }
    Ok(())
}
