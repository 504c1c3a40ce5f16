//! Hides what a detector of your own finds: here, a white ball.
//!
//! ```sh
//! cargo run --release --example redact
//! ```

mod player;

use gst::prelude::*;
use gst_video::prelude::*;
use gst_video::{VideoFrameRef, VideoInfo, VideoRegionOfInterestMeta};

const PIPELINE: &str = "videotestsrc pattern=ball background-color=0xff204060 num-buffers=300 \
    ! video/x-raw,format=I420,width=640,height=360 \
    ! rustpostfx name=fx mode=pixelate roi-type=ball roi-margin=0.5 \
    ! autovideosink";

const MIN_WHITE_LUMA: u8 = 200;

fn main() -> player::Outcome {
    gst::init()?;
    gstrustpostfx::plugin_register_static()?;
    let (pipeline, filter) = player::launch(PIPELINE)?;

    let input = filter
        .static_pad("sink")
        .ok_or("The filter has no sink pad")?;
    input.add_probe(gst::PadProbeType::BUFFER, |pad, probe| {
        // A frame that the detector could not read must not be shown.
        match probe
            .buffer_mut()
            .and_then(|buffer| attach_box(pad, buffer))
        {
            Some(()) => gst::PadProbeReturn::Ok,
            // `Drop` would do the same, but GStreamer 1.22 prints a critical for it.
            None => gst::PadProbeReturn::Handled,
        }
    });

    player::play(&pipeline)?;
    println!("{}", filter.property::<gst::Structure>("stats"));
    Ok(())
}

/// Attaches the ball's box, if there is a ball. `None` if the frame cannot be read.
fn attach_box(pad: &gst::Pad, buffer: &mut gst::Buffer) -> Option<()> {
    let info = VideoInfo::from_caps(pad.current_caps()?.as_ref()).ok()?;
    let frame = VideoFrameRef::from_buffer_ref_readable(buffer, &info).ok()?;
    let luma = frame.plane_data(0).ok()?;
    let rows = luma.chunks(frame.plane_stride()[0] as usize);
    let ball = find_ball(rows.map(|row| &row[..info.width() as usize]));
    drop(frame);

    if let Some(rect) = ball {
        VideoRegionOfInterestMeta::add(buffer.make_mut(), "ball", rect);
    }
    Some(())
}

/// The x, y, width and height of the box around all white pixels.
fn find_ball<'a>(rows: impl Iterator<Item = &'a [u8]>) -> Option<(u32, u32, u32, u32)> {
    let is_white = |&luma: &u8| luma >= MIN_WHITE_LUMA;
    let runs = (0..).zip(rows).filter_map(|(y, row)| {
        let (first, last) = (
            row.iter().position(is_white)?,
            row.iter().rposition(is_white)?,
        );
        Some([first as u32, y, last as u32, y])
    });
    let [left, top, right, bottom] =
        runs.reduce(|all, run| [all[0].min(run[0]), all[1], all[2].max(run[2]), run[3]])?;
    Some((left, top, right - left + 1, bottom - top + 1))
}
